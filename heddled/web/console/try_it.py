"""Try it: a builder's own conversation with an assistant's working files."""

import asyncio
import secrets
from contextlib import suppress
from functools import partial
from typing import NamedTuple

from litestar import Response, get, post
from litestar.params import FromPath
from litestar.response import Stream

from heddled.authoring.create import STARTER_AGENT
from heddled.policies.signing import Decider
from heddled.record.errors import Conflict, HeddledError, NotFound
from heddled.record.sealing import hash_token
from heddled.store import log, sessions, turns
from heddled.store.turns import Turn
from heddled.turns.answers import wait_for_answer
from heddled.turns.approvals.pending import pending
from heddled.turns.inbox import Incoming
from heddled.web.access import BUILDERS
from heddled.web.console.agents import assistant_named
from heddled.web.console.approvals.attempt import attempt_decision
from heddled.web.console.approvals.card import Card, Place, cards_in, place_for
from heddled.web.console.live import live_fragments
from heddled.web.console.transcript import Transcript, as_the_asker_sees
from heddled.web.failures import status_of
from heddled.web.rendering import Page, from_script, page, redirect, redrawn, url
from heddled.web.sse import event_stream, resume_after
from heddled.web.visit import Visit

_CHANNEL = "webchat"
_STARTER_OPENERS = ("Is invoice F-2231 paid?", "Refund €40 on F-2231")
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
    turn_id = await request.field("turn_id") or None
    with suppress(Conflict):  # it finished by itself a moment before the click
        await request.services.inbox.cancel(session_id, request.who.name, turn_id)
    if from_script(request):
        return Response({"ok": True})
    return redirect(_addresses(request, name, session_id).page)


@get(f"{_BEGUN}/stream", access=BUILDERS)
async def follow(request: Visit, name: FromPath[str], session_id: FromPath[str]) -> Stream:
    await _check_own(request, name, session_id)
    engine, place = request.services.engine, await _place(request, name, session_id)
    return event_stream(request, live_fragments(engine, session_id, place, resume_after(request)))


@post(f"{_BEGUN}/approvals/{{approval_id:str}}", access=BUILDERS, status_code=200)
async def decide_in_place(
    request: Visit, name: FromPath[str], session_id: FromPath[str], approval_id: FromPath[str]
) -> Page:
    await _check_own(request, name, session_id)
    engine, place = request.services.engine, await _place(request, name, session_id)
    before = await engine.store.read(pending, engine, approval_id, place.decider)
    # Try it lets a member approve their own request, which must not reach any other conversation.
    if before.session.id != session_id:
        raise NotFound("That request is not part of this conversation.")
    attempt = await attempt_decision(request, before, place.decider)
    card = Card(attempt.pending, place, attempt)
    if from_script(request):
        return redrawn("macros/chat.html", "request_in_place", card)
    if attempt.error:
        error = attempt.error if card.ending else ""
        return await _page(request, name, session_id, attempt.status, error=error, refused=card)
    return await _once_settled(request, name, await engine.store.read(turns.get, before.turn_id))


async def _send(request: Visit, name: str, session_id: str | None) -> Page:
    text = await request.field("text")
    try:
        turn = await _accept(request, name, session_id, text)
    except HeddledError as error:
        if from_script(request):
            raise
        return await _page(request, name, session_id, status_of(error), text, str(error))
    if from_script(request):
        return Response({**_addresses(request, name, turn.session_id)._asdict(), "key": _new_key()})
    return await _once_settled(request, name, turn)


async def _once_settled(request: Visit, name: str, turn: Turn) -> Page:
    with suppress(TimeoutError):
        await asyncio.wait_for(wait_for_answer(request.services.engine, turn), _PLAIN_WAIT_S)
    return redirect(f"{_addresses(request, name, turn.session_id).page}#turn-{turn.id}")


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
    refused: Card | None = None,
) -> Page:
    engine, transcript = request.services.engine, Transcript()
    shown, cards = [], []
    if session_id:
        for event in await engine.store.read(log.read, session_id):
            transcript.take(event)
        shown = await as_the_asker_sees(engine, session_id, transcript.turns.values())
        cards = await cards_in(engine, session_id, await _place(request, name, session_id))
    return await page(
        request,
        "try_it/page.html",
        status,
        assistant=await assistant_named(request, name),
        transcript=transcript,
        turns=shown,
        cards=[refused if refused and refused.id == card.id else card for card in cards],
        addresses=_addresses(request, name, session_id),
        openers=_STARTER_OPENERS if name == STARTER_AGENT else (),
        key=_new_key(),
        typed=typed,
        error=error,
    )


async def _check_own(request: Visit, name: str, session_id: str) -> None:
    session = await request.services.store.read(sessions.get, session_id)
    if (session.agent, session.channel, session.caller) != (name, _CHANNEL, request.who.name):
        raise sessions.missing(session_id)


async def _place(request: Visit, name: str, session_id: str) -> Place:
    decider = Decider(request.who.name, "try_it", request.who.role)
    here = ("agents", name, "try", session_id)
    return await place_for(request, decider, partial(url, request, *here, "approvals"))


def _addresses(request: Visit, name: str, session_id: str | None) -> _Addresses:
    if session_id is None:
        return _Addresses(url(request, "agents", name, "try"))
    here = ("agents", name, "try", session_id)
    return _Addresses(
        url(request, *here), url(request, *here, "stream"), url(request, *here, "stop")
    )


def _new_key() -> str:
    return secrets.token_urlsafe(16)


ROUTES = [
    show_new_conversation,
    show_conversation,
    begin_conversation,
    carry_on,
    stop,
    follow,
    decide_in_place,
]
