"""The page behind the link in a notice. It needs no account: the token is its only credential."""

from litestar import HttpMethod, post, route
from litestar.params import FromPath

from heddled.record.errors import NotFound
from heddled.turns.approvals.deciding import holder_of_link
from heddled.turns.approvals.pending import pending
from heddled.web.access import UNCHECKED
from heddled.web.console.approvals.attempt import attempt_decision
from heddled.web.console.approvals.card import Card, place_for
from heddled.web.rendering import Page, bare_page, url
from heddled.web.visit import Visit

_LINK = "/approve/{token:str}"


# Mail scanners and chat apps open every link that they see, so opening one never decides.
@route(_LINK, http_method=[HttpMethod.GET, HttpMethod.HEAD], access=UNCHECKED)
async def show_request(request: Visit, token: FromPath[str]) -> Page:
    try:
        card = await _card_behind(request, token)
    except NotFound as error:
        return _page(request, "unknown", 404, message=str(error))
    return _page(request, *(("dead", 410) if card.ending else ("open", 200)), card=card)


@post(_LINK, access=UNCHECKED, status_code=200)
async def decide_by_link(request: Visit, token: FromPath[str]) -> Page:
    try:
        card = await _card_behind(request, token)
    except NotFound as error:
        return _page(request, "unknown", 404, message=str(error))
    attempt = await attempt_decision(request, card.pending, card.place.decider)
    card = Card(attempt.pending, card.place, attempt)
    if attempt.status == 200:
        return _page(request, "done", 200, card=card)
    return _page(request, "dead" if card.ending else "open", attempt.status, card=card)


async def _card_behind(request: Visit, token: str) -> Card:
    engine = request.services.engine
    approval_id, decider = await engine.store.read(holder_of_link, token)
    place = await place_for(request, decider, lambda _: url(request, "approve", token))
    return Card(await engine.store.read(pending, engine, approval_id, decider), place)


def _page(request: Visit, state: str, status: int, **values: object) -> Page:
    response = bare_page(request, "approvals/link.html", status, state=state, **values)
    response.headers["X-Robots-Tag"] = "noindex, nofollow"
    return response


ROUTES = [show_request, decide_by_link]
