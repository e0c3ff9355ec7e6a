"""Requests for approval."""

import msgspec
from litestar import get, post
from litestar.params import FromPath

from heddled.policies.signing import Decider
from heddled.record.calls import Json
from heddled.record.errors import BadInput
from heddled.turns.approvals.deciding import Ruling, decide_request
from heddled.turns.approvals.pending import waiting_for
from heddled.web.access import PEOPLE
from heddled.web.api.paging import Page, page, page_size
from heddled.web.api.shapes import Decision, read_as
from heddled.web.visit import Visit


@get("/api/approvals", access=PEOPLE)
async def list_approvals(request: Visit) -> Page:
    engine, after = request.services.engine, request.query_params.get("after", "")
    size = page_size(request) + 1
    found = await engine.store.read(waiting_for, engine, _decider(request), after, size)
    return page(request, [each.as_json() for each in found], "after", "id")


@post("/api/approvals/{approval_id:str}", access=PEOPLE, status_code=200)
async def decide(request: Visit, approval_id: FromPath[str]) -> dict[str, Json]:
    try:
        sent = read_as(await request.json_object(), Decision)
    except msgspec.ValidationError as error:
        raise BadInput(
            f"{error}. Send 'decision' (approved or denied), and if needed 'note' and 'arguments'."
        ) from None
    engine = request.services.engine
    ruling = Ruling(sent.decision, sent.note or "", sent.arguments, sent.corrections)
    decided = await engine.store.write(
        decide_request, engine, approval_id, _decider(request), ruling
    )
    return {
        "id": decided.approval_id,
        "session_id": decided.session_id,
        "status": decided.status,
        "still_needed": decided.still_needed,
    }


def _decider(request: Visit) -> Decider:
    return Decider(request.who.name, "api", request.who.role)


ROUTES = [list_approvals, decide]
