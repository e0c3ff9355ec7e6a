"""Sessions: finding them, reading and following their events, stepping in and stopping."""

from collections.abc import AsyncGenerator
from contextlib import aclosing
from typing import get_args

import msgspec
from litestar import get, post
from litestar.params import FromPath
from litestar.response import Stream

from heddled.record.calls import Json
from heddled.record.errors import BadInput, Forbidden
from heddled.record.events import Status, TurnStarted
from heddled.store import log, sessions, turns
from heddled.store.database import Store
from heddled.store.feed import Draft
from heddled.store.sessions import Search, Session
from heddled.store.views import event_view, session_view
from heddled.turns import operating
from heddled.turns.answers import answers_of, for_the_asker
from heddled.turns.context import recall
from heddled.web.access import ACCOUNTS, BUILDERS, PEOPLE, SENDERS
from heddled.web.api.paging import Page, page, page_size
from heddled.web.sse import event_stream, frame, resume_after
from heddled.web.visit import Visit


@get("/api/sessions", access=ACCOUNTS)
async def list_sessions(request: Visit) -> Page:
    query = request.query_params
    if query.get("status") not in (None, "", *get_args(Status)):
        raise BadInput(f"'status' must be one of {', '.join(get_args(Status))}.")
    search = Search(
        agent=query.get("agent"),
        status=query.get("status"),
        channel=query.get("channel"),
        words=query.get("q"),
        before=query.get("before"),
        limit=page_size(request) + 1,
        reader=request.who,
    )
    found = await request.services.store.read(sessions.find, search)
    return page(request, [session_view(session) for session in found], "before", "id")


@get("/api/sessions/{session_id:str}", access=ACCOUNTS)
async def show_session(request: Visit, session_id: FromPath[str]) -> dict[str, Json]:
    session = await request.services.store.read(sessions.get, session_id)
    events = await request.services.store.read(log.read, session_id, 0, session.last_seq)
    answers = tuple(answers_of(events))
    if request.flag("reveal"):
        if session.caller != request.who.name:
            raise Forbidden("Only whoever began a conversation sees its hidden values.")
        answers = await for_the_asker(request.services.engine, session_id, answers)
    return {**session_view(session), "turns": answers}


@get("/api/sessions/{session_id:str}/events", access=ACCOUNTS)
async def list_events(request: Visit, session_id: FromPath[str]) -> Page:
    store = request.services.store
    session = await store.read(sessions.get, session_id)
    after = request.number("after", 0)
    events = await store.read(log.read, session_id, after, page_size(request) + 1)
    versions = await store.read(turns.versions_of, session_id)
    rows = [event_view(event, session.agent, versions[event.turn_id]) for event in events]
    return page(request, rows, "after", "seq")


@get("/api/sessions/{session_id:str}/events/{seq:int}/context", access=PEOPLE)
async def show_context(request: Visit, session_id: FromPath[str], seq: FromPath[int]) -> Json:
    engine = request.services.engine
    return msgspec.to_builtins(await engine.store.read(recall, engine, session_id, seq))


@get("/api/sessions/{session_id:str}/stream", access=ACCOUNTS)
async def stream_events(request: Visit, session_id: FromPath[str]) -> Stream:
    session = await request.services.store.read(sessions.get, session_id)
    return event_stream(request, _frames(request.services.store, session, resume_after(request)))


@post("/api/sessions/{session_id:str}/inject", access=BUILDERS, status_code=200)
async def inject(request: Visit, session_id: FromPath[str]) -> dict[str, bool]:
    text = (await request.json_object()).get("text")
    if not isinstance(text, str):
        raise BadInput('Send the note as {"text": "..."}.')
    await request.services.inbox.inject(session_id, text, request.who.name)
    return {"ok": True}


@post("/api/sessions/{session_id:str}/cancel", access=SENDERS, status_code=200)
async def cancel(request: Visit, session_id: FromPath[str]) -> dict[str, bool]:
    turn_id = (await request.json_object()).get("turn_id")
    if not isinstance(turn_id, str | None):
        raise BadInput("'turn_id' must be text in quotes.")
    await request.services.inbox.cancel(session_id, request.who.name, turn_id)
    return {"ok": True}


@post("/api/sessions/{session_id:str}/retry", access=BUILDERS, status_code=202)
async def retry(request: Visit, session_id: FromPath[str]) -> dict[str, str]:
    engine, turn_id = request.services.engine, (await request.json_object()).get("turn_id")
    if not isinstance(turn_id, str | None):
        raise BadInput("'turn_id' must be text in quotes.")
    turn = await engine.store.write(operating.retry, engine, session_id, turn_id, request.who.name)
    return {"session_id": session_id, "turn_id": turn.id}


async def _frames(store: Store, session: Session, after: int) -> AsyncGenerator[str, None]:
    versions = await store.read(turns.versions_of, session.id)
    async with aclosing(store.feed.follow(session.id, after, drafts=True)) as news:
        async for item in news:
            if isinstance(item, Draft):
                payload = {"text": item.text, "replaces": item.replaces}
                delta = {"type": "message.delta", "turn_id": item.turn_id, "payload": payload}
                if not item.private:
                    yield frame("message.delta", msgspec.json.encode(delta).decode())
                continue
            if isinstance(item.payload, TurnStarted):
                versions[item.turn_id] = item.payload.version
            view = event_view(item, session.agent, versions.get(item.turn_id))
            yield frame(item.payload.type, msgspec.json.encode(view).decode(), item.seq)


ROUTES = [
    list_sessions,
    show_session,
    list_events,
    show_context,
    stream_events,
    inject,
    cancel,
    retry,
]
