"""What a member or an admin can do to a conversation from its page."""

from collections.abc import Awaitable
from urllib.parse import quote_plus

from litestar import post
from litestar.params import FromPath
from sqlalchemy import Connection

from heddled.definitions.realm import is_jarvis
from heddled.record.errors import BadInput, Conflict, HeddledError, NotFound
from heddled.record.events import MessageReceived
from heddled.store import log, sessions, turns
from heddled.turns import branching, operating
from heddled.web.access import BUILDERS
from heddled.web.console.activity.reading import CONVERSATION, account_page
from heddled.web.console.activity.steps import start_of
from heddled.web.failures import status_of
from heddled.web.rendering import Page, done, redirect, url
from heddled.web.visit import Visit

# A message travels to Try it in an address, and proxies allow an answer 4 kB of headers.
_LONGEST_CARRIED = 3000


@post(f"{CONVERSATION}/note", access=BUILDERS)
async def step_in(request: Visit, session_id: FromPath[str]) -> Page:
    text = await request.field("text")
    adding = request.services.inbox.inject(session_id, text, request.who.name)
    said = "Your note is in. The assistant reads it at its next step."
    return await _attempt(request, session_id, adding, said, text)


@post(f"{CONVERSATION}/stop", access=BUILDERS)
async def stop(request: Visit, session_id: FromPath[str]) -> Page:
    # The turn that was on screen, so that a late click cannot stop the one after it.
    turn_id = await request.field("turn_id")
    stopping = request.services.inbox.cancel(session_id, request.who.name, turn_id)
    return await _attempt(request, session_id, stopping, "It has been told to stop.")


@post(f"{CONVERSATION}/retry", access=BUILDERS)
async def try_again(request: Visit, session_id: FromPath[str]) -> Page:
    engine, turn_id = request.services.engine, await request.field("turn_id")
    retrying = engine.store.write(operating.retry, engine, session_id, turn_id, request.who.name)
    return await _attempt(request, session_id, retrying, "The message has been sent again.")


@post(f"{CONVERSATION}/settle", access=BUILDERS)
async def settle(request: Visit, session_id: FromPath[str]) -> Page:
    note = await request.field("note")
    settling = _settle(request, session_id, note)
    return await _attempt(request, session_id, settling, "That is on the record.", note)


@post(f"{CONVERSATION}/branch", access=BUILDERS)
async def branch(request: Visit, session_id: FromPath[str]) -> Page:
    try:
        return await _branch(request, session_id)
    except HeddledError as error:
        return await account_page(request, session_id, status_of(error), str(error))


async def _attempt(
    request: Visit, session_id: str, verb: Awaitable[object], said: str, typed: str = ""
) -> Page:
    try:
        await verb
    except HeddledError as error:
        return await account_page(request, session_id, status_of(error), str(error), typed)
    tab = ["steps"] if await request.field("tab") == "steps" else []
    return done(request, url(request, "activity", session_id, *tab), said)


async def _settle(request: Visit, session_id: str, note: str) -> None:
    engine, answer = request.services.engine, await request.field("happened")
    if answer not in ("yes", "no"):
        raise BadInput("Say whether it happened or not.")
    which = (session_id, await request.field("call_id"), request.who.name)
    await engine.store.write(operating.settle, engine, *which, happened=answer == "yes", note=note)


async def _branch(request: Visit, session_id: str) -> Page:
    engine, turn_id = request.services.engine, await request.field("turn_id")
    practice = await request.field("practice") == "yes"
    agent = (await engine.store.read(sessions.get, session_id)).agent
    if is_jarvis(agent):
        raise Conflict("A conversation of Jarvis's cannot be branched.")
    await engine.versions.current(agent, "dev")  # says so if it is gone or broken
    is_first, message = await engine.store.read(_message_of, session_id, turn_id)
    text = _carried(message)
    if is_first:
        mode = "yes" if practice else "no"
        address = url(request, "agents", agent, "try", text=text, practice=mode)
    else:
        which = (session_id, turn_id, request.who.name)
        copy = await engine.store.write(branching.branch, engine, *which, practice=practice)
        address = url(request, "agents", agent, "try", copy.id, text=text)
    if text == message:
        return redirect(address)
    return done(request, address, "That message is long, so only its start is in the box.")


def _message_of(conn: Connection, session_id: str, turn_id: str) -> tuple[bool, str]:
    """Whether it is the conversation's first, and its words as they are stored."""
    for place, turn in enumerate(turns.of_session(conn, session_id)):
        if turn.id == turn_id:
            received = log.read(conn, session_id, turn.first_seq - 1, 1)[0].payload
            assert isinstance(received, MessageReceived)
            return place == 0, received.text
    raise NotFound("That message is not part of this conversation.")


def _carried(message: str) -> str:
    room = _LONGEST_CARRIED
    while len(quote_plus(start_of(message, room))) > _LONGEST_CARRIED:
        room = room * 9 // 10
    return start_of(message, room)


ROUTES = [step_in, stop, try_again, settle, branch]
