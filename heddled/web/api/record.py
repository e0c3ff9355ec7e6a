"""Proving the record, and erasing from it."""

from litestar import post
from litestar.params import FromPath

from heddled.operations import erasing, verifying
from heddled.record.calls import Json
from heddled.record.errors import BadInput
from heddled.web.access import ADMINS
from heddled.web.visit import Visit


@post("/api/verify", access=ADMINS, status_code=200)
async def verify_record(request: Visit) -> dict[str, Json]:
    engine = request.services.engine
    return (await verifying.verify(engine.store, engine.vault.key)).view()


@post("/api/sessions/{session_id:str}/erase", access=ADMINS, status_code=200)
async def erase_session(request: Visit, session_id: FromPath[str]) -> dict[str, Json]:
    engine = request.services.engine
    plan = await engine.store.read(erasing.plan_for_conversation, engine, session_id)
    return await _erase(request, plan)


@post("/api/erasures", access=ADMINS, status_code=200)
async def erase_caller(request: Visit) -> dict[str, Json]:
    engine, caller = request.services.engine, (await request.json_object()).get("caller")
    if not isinstance(caller, str):
        raise BadInput('Say whose conversations to erase, as {"caller": "..."}.')
    return await _erase(request, await engine.store.read(erasing.plan_for_person, engine, caller))


async def _erase(request: Visit, plan: erasing.Plan) -> dict[str, Json]:
    services, tests_too = request.services, (await request.json_object()).get("with_tests", False)
    if not isinstance(tests_too, bool):
        raise BadInput("'with_tests' must be true or false.")
    by = request.who.name
    done = await erasing.erase(services.engine, services.home, plan, by, tests_too=tests_too)
    return {
        "erased": [session.id for session in plan.sessions],
        "tests_kept": [test.id for test in done.tests_kept],
        "left_to_do": done.left_to_do,
    }


ROUTES = [verify_record, erase_session, erase_caller]
