"""What someone had typed into a form that could not be taken, so that the refusal can show it."""

from heddled.record.labels import in_words
from heddled.record.limits import storable
from heddled.web.visit import COOKIE, CSRF_FIELD, CSRF_HEADER, Visit

# No form in these parts of the console takes a password or a key.
_SECTIONS = ("agents", "tools", "chat", "activity", "approvals", "tests")
_NOT_TYPED = (CSRF_FIELD, "seen", "shown", "do", "only", "drawn_for", "used_by", "remove")
_NOTE = "typed_form"


async def remember_form(request: Visit) -> None:
    """Before anything can fail, since a failure's page cannot wait for the request's body."""
    is_form = request.method == "POST" and "form" in request.content_type[0]
    wanted = CSRF_HEADER not in request.headers and place_of(request)[0] in _SECTIONS
    if is_form and wanted and _from_own_page(request):
        request.scope["state"][_NOTE] = await request.form()


def typed_in(request: Visit) -> list[tuple[str, str]]:
    """Each field that holds something, as a label and its text."""
    form = request.scope.get("state", {}).get(_NOTE)
    texts: dict[str, list[str]] = {}
    for name, value in form.items() if form else ():
        if name not in _NOT_TYPED and isinstance(value, str) and value.strip():
            texts.setdefault(storable(name), []).append(storable(value).replace("\r\n", "\n"))
    return [(_label(name), ", ".join(values)) for name, values in texts.items()]


def place_of(request: Visit) -> list[str]:
    """The section and the thing in it, such as `agents` and its name."""
    return request.arrival.path.strip("/").split("/")[:2]


def _label(name: str) -> str:
    return name.removeprefix("file:") if name.startswith("file:") else in_words(name)


def _from_own_page(request: Visit) -> bool:
    """Another site's form comes without the cookie, and must not put its words on a page here."""
    host = request.headers.get("origin", "").partition("://")[2]
    return (
        COOKIE in request.cookies
        or request.headers.get("sec-fetch-site") == "same-origin"
        or host == request.headers.get("host")
    )
