"""Turning templates into pages and fragments."""

from collections.abc import Iterable
from functools import cache, partial
from http import HTTPStatus
from pathlib import Path
from typing import Any
from urllib.parse import quote, urlencode

from jinja2 import Environment, FileSystemLoader, StrictUndefined, pass_environment
from litestar import MediaType, Response
from litestar.response import Redirect

from heddled.definitions.realm import is_jarvis
from heddled.policies.words import channel_in_words
from heddled.record.labels import file_size, in_words, input_label
from heddled.record.money import EURO, Micros, format_euros
from heddled.record.walking import as_text
from heddled.store import approvals
from heddled.web.exact_text import chips, exact
from heddled.web.markdown import markdown
from heddled.web.stylesheet import stylesheet
from heddled.web.times import when
from heddled.web.visit import CSRF_HEADER, Visit

Page = Response[Any]

# The heading and the icon of an error page.
_ERRORS: dict[int, tuple[str, str]] = {
    HTTPStatus.UNAUTHORIZED: ("Sign in first", "lock"),
    HTTPStatus.FORBIDDEN: ("That is not allowed", "lock"),
    HTTPStatus.NOT_FOUND: ("Nothing here", "search"),
    HTTPStatus.REQUEST_ENTITY_TOO_LARGE: ("That is too large", "file"),
    HTTPStatus.TOO_MANY_REQUESTS: ("Wait a moment", "clock"),
    HTTPStatus.INTERNAL_SERVER_ERROR: ("Something went wrong", "alert"),
}


def url(visit: Visit, *segments: str, **query: str | int | None) -> str:
    """Every address in the console is made here. Each segment is escaped, slashes included."""
    root = visit.scope.get("root_path", "").rstrip("/")
    path = "/".join(quote(segment, safe="") for segment in segments)
    given = urlencode({name: value for name, value in query.items() if value is not None})
    return f"{root}/{path}?{given}" if given else f"{root}/{path}"


async def page(visit: Visit, template: str, status: int = 200, **values: object) -> Page:
    """Templates also get `who`, `csrf`, `url(...)`, `when(moment)` and `settings`."""
    engine = visit.services.engine
    settings, (waiting, *_) = await engine.store.read(
        lambda conn: (engine.vault.load(conn), approvals.pulse(conn))
    )
    values = {
        "who": visit.account,
        "csrf": visit.csrf_token,
        "waiting": waiting,
        "said": visit.take_said(),
        "settings": settings,
        "when": partial(when, now=engine.clock.now(), zone=settings.timezone()),
        **values,
    }
    return bare_page(visit, template, status, **values)


def redirect(address: str) -> Page:
    return Redirect(address, status_code=303)


def done(visit: Visit, address: str, said: str) -> Page:
    """After a change: goes on to `address`, where `said` is shown once."""
    visit.say(said)
    return redirect(address)


def fragment(template: str, macro: str, *arguments: object) -> str:
    """One macro's HTML, so that a live change is drawn by the same code as the page."""
    return str(getattr(_templates().get_template(template).module, macro)(*arguments))


def redrawn(template: str, macro: str, *arguments: object) -> Page:
    """The answer to a script that has sent a form: the piece of the page that the form was in."""
    return Response({"html": fragment(template, macro, *arguments)})


def from_script(visit: Visit) -> bool:
    """Whether a form was sent by the page's script, which wants JSON and not a new page."""
    return CSRF_HEADER in visit.headers


def error_page(visit: Visit, status: int, message: str) -> Page:
    title, icon = _ERRORS.get(status, ("That did not work", "alert"))
    return bare_page(visit, "error.html", status, title=title, icon=icon, message=message)


def bare_page(visit: Visit, template: str, status: int, **values: object) -> Page:
    """A page that is the same whoever is signed in, and so sets no cookie."""
    html = _templates().get_template(template).render(url=partial(url, visit), **values)
    return Response(html, status_code=status, media_type=MediaType.HTML)


@pass_environment
def _pairs(environment: Environment, values: Iterable[str], by: str = "") -> list[tuple[str, str]]:
    """Choices for a list or a group of ticks: each value, labelled by the filter `by`."""
    labels = ((v, environment.call_filter(by, v) if by else v) for v in values)
    return [(value, label[:1].upper() + label[1:] if by else label) for value, label in labels]


def _whole_cents(amount: Micros) -> str:
    """For a figure that is only glanced at."""
    return "< €0.01" if 0 < amount < EURO // 100 else format_euros(amount)


@cache
def _templates() -> Environment:
    environment = Environment(
        loader=FileSystemLoader(Path(__file__).parent / "templates"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    environment.filters.update(markdown=markdown, in_words=in_words, chips=chips, exact=exact)
    environment.filters.update(whole_cents=_whole_cents)
    environment.filters.update(euros=format_euros, way_in=channel_in_words, as_text=as_text)
    environment.filters.update(pairs=_pairs, input_label=input_label, file_size=file_size)
    environment.tests.update(of_jarvis=is_jarvis)
    environment.globals.update(stylesheet_version=stylesheet().version)
    return environment
