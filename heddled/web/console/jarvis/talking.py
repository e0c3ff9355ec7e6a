"""The Jarvis screen, and the conversation in the middle of it."""

from litestar import Response, get, post
from litestar.params import FromPath
from litestar.response import Stream

from heddled.record.errors import HeddledError
from heddled.record.money import format_euros, to_micros
from heddled.turns import purse
from heddled.web.access import ADMINS
from heddled.web.console.jarvis.screen import Screen
from heddled.web.console.numbers import read_number
from heddled.web.failures import status_of
from heddled.web.jarvis_gate import is_on
from heddled.web.rendering import Page, done, from_script, page
from heddled.web.visit import Visit

_BEGUN = "/jarvis/{session_id:str}"


@get("/jarvis", access=ADMINS)
async def show_new_conversation(request: Visit) -> Page:
    return await _show(request, None)


@get(_BEGUN, access=ADMINS)
async def show_conversation(request: Visit, session_id: FromPath[str]) -> Page:
    return await _show(request, session_id)


@post("/jarvis", access=ADMINS, status_code=200)
async def begin_conversation(request: Visit) -> Page:
    return await (await Screen.at(request)).send()


@post(_BEGUN, access=ADMINS, status_code=200)
async def carry_on(request: Visit, session_id: FromPath[str]) -> Page:
    return await (await Screen.at(request, session_id)).send()


@post(f"{_BEGUN}/stop", access=ADMINS, status_code=200)
async def stop(request: Visit, session_id: FromPath[str]) -> Page:
    return await (await Screen.at(request, session_id)).stop()


@get(f"{_BEGUN}/stream", access=ADMINS)
async def follow(request: Visit, session_id: FromPath[str]) -> Stream:
    return (await Screen.at(request, session_id)).follow()


@get(f"{_BEGUN}/files/{{step:str}}", access=ADMINS)
async def download_written(
    request: Visit, session_id: FromPath[str], step: FromPath[str]
) -> Stream:
    return await (await Screen.at(request, session_id)).hand_over(step)


@post(f"{_BEGUN}/budget", access=ADMINS, status_code=200)
async def add_to_budget(request: Visit, session_id: FromPath[str]) -> Page:
    screen, engine = await Screen.at(request, session_id), request.services.engine
    try:
        amount = to_micros(read_number(await request.field("amount"), euros=True))
        await engine.store.write(purse.top_up, engine, session_id, amount, request.who.name)
    except HeddledError as error:
        if from_script(request):
            raise
        return await screen.show(status_of(error), error=f"Nothing was added. {error}")
    said = f"Added {format_euros(amount)} to the budget."
    return (
        Response({"said": said}) if from_script(request) else done(request, screen.address(), said)
    )


async def _show(request: Visit, session_id: str | None) -> Page:
    if not await is_on(request):
        return await page(request, "jarvis/closed.html")
    screen = await Screen.at(request, session_id)
    return await screen.show(typed=request.query_params.get("text", ""))


ROUTES = [
    show_new_conversation,
    show_conversation,
    begin_conversation,
    carry_on,
    stop,
    follow,
    download_written,
    add_to_budget,
]
