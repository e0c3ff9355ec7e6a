"""Which redirects are followed, and what goes along."""

from dataclasses import replace

from httpx2 import URL, InvalidURL

from heddled.net.messages import Answer, Request

# Any other header may be a credential, whatever it is called.
_HARMLESS = ("accept", "accept-language", "user-agent")


def follow(request: Request, answer: Answer, from_public: bool) -> Request | None:
    """The request that the answer asks for next, or None when the answer is the last word."""
    if answer.status not in (301, 302, 303, 307, 308) or "location" not in answer.headers:
        return None
    here = URL(request.url)
    try:
        there = here.join(answer.headers["location"])
    except (InvalidURL, ValueError):
        return None
    trusted = _same_site(here, there)
    if request.changes or request.method not in ("GET", "HEAD"):
        if _points_to_result(answer.status, here, there):
            kept = {n: v for n, v in request.headers.items() if not n.startswith("content-")}
            kept.pop("idempotency-key", None)
            request = replace(request, method="GET", headers=kept, body=None, changes=False)
        elif request.changes or not trusted:
            return None
    return replace(
        request,
        url=str(there.copy_with(userinfo=here.userinfo) if trusted else there),
        headers={n: v for n, v in request.headers.items() if trusted or n in _HARMLESS},
        # The owner vouched for one host. That gives a public site no say over the private network.
        public_only=request.public_only or (from_public and not trusted),
    )


def _points_to_result(status: int, here: URL, there: URL) -> bool:
    """Whether the request was carried out, as opposed to being wanted at another address."""
    return status == 303 or (status == 302 and here.path.rstrip("/") != there.path.rstrip("/"))


def _same_site(here: URL, there: URL) -> bool:
    upgrade = (here.scheme, there.scheme, here.port) == ("http", "https", None)
    return (here.host, here.port) == (there.host, there.port) and (
        upgrade or here.scheme == there.scheme
    )
