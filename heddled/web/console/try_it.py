"""Try it: a builder's own conversation with an assistant's working files."""

import asyncio
import secrets
from contextlib import suppress
from typing import NamedTuple

from litestar import Response, get, post
from litestar.params import FromPath
from litestar.response import Stream

from heddled.authoring.create import STARTER_AGENT
from heddled.record.errors import Conflict, HeddledError
from heddled.record.sealing import hash_token
from heddled.store import log, sessions
from heddled.store.turns import Turn
from heddled.turns.answers import wait_for_answer
from heddled.turns.inbox import Incoming
from heddled.web.access import BUILDERS
from heddled.web.console.agents import assistant_named
from heddled.web.console.live import live_fragments
from heddled.web.console.transcript import Transcript
from heddled.web.failures import status_of
from heddled.web.rendering import Page, from_script, page, redirect, url
from heddled.web.sse import event_stream, resume_after
from heddled.web.visit import Visit

_CHANNEL = "webchat"
_STARTER_QUESTION = "Is invoice F-2231 paid?"
_NEW = "/agents/{name:str}/try"
_BEGUN = "/agents/{name:str}/try/{session_id:str}"
# How long a form sent without JavaScript waits, in the hope of coming back with the answer.
_PLAIN_WAIT_S = 10


class _Addresses(NamedTuple):
    page: str
    stream: str = ""
    stop: str = ""


@get(_NEW, access=BUILDERS)
async def show_new_conversation(request: Visit, name: FromPath[str]) -> Page:
    return await _page(request, name, None)


@get(_BEGUN, access=BUILDERS)
async def show_conversation(request: Visit, name: FromPath[str], session_id: FromPath[str]) -> Page:
    await _check_own(request, name, session_id)
    return await _page(request, name, session_id)


@post(_NEW, access=BUILDERS, status_code=200)
async def begin_conversation(request: Visit, name: FromPath[str]) -> Page:
    return await _send(request, name, None)


@post(_BEGUN, access=BUILDERS, status_code=200)
async def carry_on(request: Visit, name: FromPath[str], session_id: FromPath[str]) -> Page:
    await _check_own(request, name, session_id)
    return await _send(request, name, session_id)


@post(f"{_BEGUN}/stop", access=BUILDERS, status_code=200)
async def stop(request: Visit, name: FromPath[str], session_id: FromPath[str]) -> Page:
    await _check_own(request, name, session_id)
    with suppress(Conflict):  # it finished by itself a moment before the click
        await request.services.inbox.cancel(session_id, request.who.name)
    if from_script(request):
        return Response({"ok": True})
    return redirect(_addresses(request, name, session_id).page)


@get(f"{_BEGUN}/stream", access=BUILDERS)
async def follow(request: Visit, name: FromPath[str], session_id: FromPath[str]) -> Stream:
    await _check_own(request, name, session_id)
    feed = request.services.store.feed
    return event_stream(live_fragments(feed, session_id, resume_after(request)))


async def _send(request: Visit, name: str, session_id: str | None) -> Page:
    text = await request.field("text")
    try:
        turn = await _accept(request, name, session_id, text)
    except HeddledError as error:
        if from_script(request):
            raise
        return await _page(request, name, session_id, status_of(error), text, str(error))
    addresses = _addresses(request, name, turn.session_id)
    if from_script(request):
        return Response({**addresses._asdict(), "key": _new_key()})
    with suppress(TimeoutError):
        await asyncio.wait_for(wait_for_answer(request.services.store, turn), _PLAIN_WAIT_S)
    return redirect(f"{addresses.page}#turn-{turn.id}")


async def _accept(request: Visit, name: str, session_id: str | None, text: str) -> Turn:
    # The same form with the same words is a double submit. With other words it is a new message.
    form_key = await request.field("key")
    key = hash_token(f"{form_key}\n{text}") if form_key else None
    incoming = Incoming(name, text, _CHANNEL, request.who.name, "dev", session_id, key)
    return await request.services.inbox.accept(incoming)


async def _page(
    request: Visit,
    name: str,
    session_id: str | None,
    status: int = 200,
    typed: str = "",
    error: str = "",
) -> Page:
    transcript = Transcript()
    for event in await request.services.store.read(log.read, session_id) if session_id else ():
        transcript.take(event)
    return page(
        request,
        "try_it/page.html",
        status,
        assistant=await assistant_named(request, name),
        transcript=transcript,
        addresses=_addresses(request, name, session_id),
        opener=_STARTER_QUESTION if name == STARTER_AGENT else None,
        key=_new_key(),
        typed=typed,
        error=error,
    )


async def _check_own(request: Visit, name: str, session_id: str) -> None:
    session = await request.services.store.read(sessions.get, session_id)
    if (session.agent, session.channel, session.caller) != (name, _CHANNEL, request.who.name):
        raise sessions.missing(session_id)


def _addresses(request: Visit, name: str, session_id: str | None) -> _Addresses:
    if session_id is None:
        return _Addresses(url(request, "agents", name, "try"))
    here = ("agents", name, "try", session_id)
    return _Addresses(
        url(request, *here), url(request, *here, "stream"), url(request, *here, "stop")
    )


def _new_key() -> str:
    return secrets.token_urlsafe(16)


ROUTES = [show_new_conversation, show_conversation, begin_conversation, carry_on, stop, follow]
