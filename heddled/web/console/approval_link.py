"""The page behind the link in a notice. It needs no account: the token is its only credential."""

from litestar import HttpMethod, post, route
from litestar.params import FromPath

from heddled.turns.approvals.deciding import Ruling, decide_request, holder_of_link
from heddled.turns.approvals.pending import pending
from heddled.web.access import UNCHECKED
from heddled.web.rendering import Page, bare_page
from heddled.web.visit import Visit

_LINK = "/approve/{token:str}"


# Mail scanners and chat apps open every link that they see, so opening one never decides.
@route(_LINK, http_method=[HttpMethod.GET, HttpMethod.HEAD], access=UNCHECKED)
async def show_request(request: Visit, token: FromPath[str]) -> Page:
    engine = request.services.engine
    approval_id, decider = await engine.store.read(holder_of_link, token)
    found = await engine.store.read(pending, engine, approval_id, decider)
    if found.closed:
        return bare_page(request, "approvals/link.html", 410, words=found.closed)
    return bare_page(request, "approvals/link.html", 200, words=found.request.asked.reason)


@post(_LINK, access=UNCHECKED, status_code=200)
async def decide_by_link(request: Visit, token: FromPath[str]) -> Page:
    engine = request.services.engine
    approval_id, decider = await engine.store.read(holder_of_link, token)
    ruling = Ruling(await request.field("decision"), await request.field("note"))
    decided = await engine.store.write(decide_request, engine, approval_id, decider, ruling)
    return bare_page(request, "approvals/link.html", 200, words=decided.status)


ROUTES = [show_request, decide_by_link]
