"""The Record tab: checking the record, and erasing conversations from it."""

from litestar import get, post
from litestar.params import FromPath

from heddled.operations import erasing, verifying
from heddled.operations.erasing import Plan
from heddled.record.errors import Conflict, NotFound
from heddled.web.access import ADMINS
from heddled.web.console.activity.reading import CONVERSATION, account_page
from heddled.web.failures import status_of
from heddled.web.rendering import Page, page, url
from heddled.web.visit import Visit


@get("/settings/record", access=ADMINS)
async def show_record(request: Visit) -> Page:
    return await _tab(request)


@post("/settings/record", access=ADMINS)
async def check_record(request: Visit) -> Page:
    engine = request.services.engine
    return await _tab(request, verdict=await verifying.verify(engine.store, engine.vault.key))


@get("/settings/record/erase", access=ADMINS)
async def ask_to_erase_person(request: Visit) -> Page:
    return await _for_person(request, request.query_params.get("person", ""))


@post("/settings/record/erase", access=ADMINS)
async def erase_person(request: Visit) -> Page:
    return await _for_person(request, await request.field("person"))


@get(f"{CONVERSATION}/erase", access=ADMINS)
async def ask_to_erase_conversation(request: Visit, session_id: FromPath[str]) -> Page:
    return await _for_conversation(request, session_id)


@post(f"{CONVERSATION}/erase", access=ADMINS)
async def erase_conversation(request: Visit, session_id: FromPath[str]) -> Page:
    return await _for_conversation(request, session_id)


async def _for_person(request: Visit, name: str) -> Page:
    engine, back = request.services.engine, url(request, "settings", "record")
    try:
        plan = await engine.store.read(erasing.plan_for_person, engine, name)
        return await _ask_or_erase(request, plan, back)
    except (NotFound, Conflict) as error:
        return await _tab(request, status_of(error), person=name, error=str(error))


async def _for_conversation(request: Visit, session_id: str) -> Page:
    engine, back = request.services.engine, url(request, "activity", session_id)
    try:
        plan = await engine.store.read(erasing.plan_for_conversation, engine, session_id)
        return await _ask_or_erase(request, plan, back)
    except Conflict as error:
        return await account_page(request, session_id, status_of(error), str(error))


async def _ask_or_erase(request: Visit, plan: Plan, back: str) -> Page:
    services, done = request.services, None
    if request.method == "POST":
        by, tests_too = request.who.name, bool(await request.field("with_tests"))
        done = await erasing.erase(services.engine, services.home, plan, by, tests_too=tests_too)
    return await page(request, "settings/erase.html", plan=plan, back=back, erased=done)


async def _tab(request: Visit, status: int = 200, **shown: object) -> Page:
    values = {"verdict": None, "person": "", "error": None, **shown}
    return await page(request, "settings/record.html", status, **values)


ROUTES = [
    *(show_record, check_record, ask_to_erase_person, erase_person),
    *(ask_to_erase_conversation, erase_conversation),
]
