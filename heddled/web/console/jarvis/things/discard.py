"""Discard: the list of what a conversation would take with it, and then its end."""

import asyncio
from contextlib import suppress

from litestar import get, post
from litestar.params import FromPath

from heddled.authoring.author import Actor
from heddled.definitions.realm import BUILDER
from heddled.jarvis.discarding import Leftovers, leftovers
from heddled.record.errors import Conflict, NotFound
from heddled.store import jarvis_made, sessions, turns
from heddled.store.sessions import Session
from heddled.web.access import ADMINS
from heddled.web.console.files import actor
from heddled.web.console.jarvis.things import moves
from heddled.web.jarvis_gate import require_on
from heddled.web.rendering import Page, done, page, url
from heddled.web.services import Services
from heddled.web.visit import Visit

_DISCARD = "/jarvis/{session_id:str}/discard"
_ENDED = ("completed", "error")
_LOOKS, _LOOK_EVERY_S = 100, 0.1
_STILL_WORKING = "Jarvis has been told to stop, but has not yet. Nothing was deleted. Try again."
_CHANGED = "This list has changed since you saw it, so nothing was deleted. Jarvis has stopped."


@get(_DISCARD, access=ADMINS)
async def ask_first(request: Visit, session_id: FromPath[str]) -> Page:
    session = await _conversation(request, session_id)
    return await _list(request, session, await _leftovers(request.services, session))


@post(_DISCARD, access=ADMINS)
async def discard(request: Visit, session_id: FromPath[str]) -> Page:
    session, services = await _conversation(request, session_id), request.services
    stopped = await _stop(services, session, request.who.name)
    found = await _leftovers(services, session)
    if not stopped or found.digest != await request.field("seen"):
        return await _list(request, session, found, _CHANGED if stopped else _STILL_WORKING)
    await asyncio.shield(_delete(services, actor(request), found))
    count = "1 thing" if len(found) == 1 else f"{len(found)} things"
    said = f"Discarded {count}." if found else "It has stopped. There was nothing to delete."
    return done(request, url(request, "jarvis"), said)


async def _conversation(request: Visit, session_id: str) -> Session:
    await require_on(request)
    session = await request.services.store.read(sessions.get, session_id)
    if session.agent != BUILDER:
        raise NotFound("That is not a conversation with Jarvis.")
    return session


async def _leftovers(services: Services, session: Session) -> Leftovers:
    made, jarvis = await services.store.read(jarvis_made.made_by, session.id), services.jarvis
    return await asyncio.to_thread(
        lambda: leftovers(made, jarvis.shelf, jarvis.notes, jarvis.bench)
    )


async def _stop(services: Services, session: Session, by: str) -> bool:
    """Waits for it, since a step that is under way could still make something."""

    async def unfinished() -> list[str]:
        found = await services.store.read(turns.of_session, session.id)
        return [turn.id for turn in found if turn.status not in _ENDED]

    for turn_id in reversed(await unfinished()):  # the last first, so that none starts meanwhile
        with suppress(Conflict):  # it has just ended
            await services.inbox.cancel(session.id, by, turn_id)
    for _ in range(_LOOKS):
        if not await unfinished():
            return True
        await asyncio.sleep(_LOOK_EVERY_S)
    return False


async def _delete(services: Services, by: Actor, found: Leftovers) -> None:
    for thing in found.things:
        with suppress(NotFound):  # a second click got there first
            await moves.throw_away(services, by, thing)
    for name in found.notes:
        with suppress(NotFound):
            await moves.delete_note(services, name)
    for path in found.files:
        with suppress(NotFound):
            await asyncio.to_thread(services.jarvis.bench.delete, path)
        await services.store.write(jarvis_made.forget, "file", path)


async def _list(request: Visit, session: Session, found: Leftovers, error: str = "") -> Page:
    status = 409 if error else 200
    template = "jarvis/things/discard.html"
    return await page(request, template, status, session=session, found=found, error=error)


ROUTES = [ask_first, discard]
