"""A conversation, or one step, as a file. Like the record, it holds markers for hidden values."""

import textwrap
from collections.abc import AsyncIterator

import msgspec
from litestar import MediaType, Response, get
from litestar.params import FromPath
from litestar.response import Stream

from heddled.policies.words import channel_in_words
from heddled.record.account import Line, tell_in_full
from heddled.record.calls import Json
from heddled.record.errors import HeddledError, NotFound
from heddled.record.events import ContextBuilt, Event
from heddled.record.labels import in_words
from heddled.record.money import format_euros
from heddled.record.step_account import Narrator
from heddled.store import log, sessions, turns
from heddled.store.database import Store
from heddled.store.sessions import Session
from heddled.store.views import event_view, session_view
from heddled.turns.context import recall
from heddled.web.access import PEOPLE
from heddled.web.console.activity.caps import capped_in
from heddled.web.console.activity.inside import step_at
from heddled.web.console.activity.reading import CONVERSATION, STEP
from heddled.web.console.activity.story import Told
from heddled.web.console.activity.view import View, view_of
from heddled.web.rendering import Page
from heddled.web.visit import Visit

_BATCH = 200


@get(f"{CONVERSATION}/account.txt", access=PEOPLE)
async def export_account(request: Visit, session_id: FromPath[str]) -> Stream:
    # Not Markdown: a viewer of that would load any picture that a message links to.
    session = await request.services.store.read(sessions.get, session_id)
    pieces = _account(await view_of(request, session_id), session)
    return Stream(pieces, media_type=MediaType.TEXT, headers=_saved_as(f"{session.id}.txt"))


@get(f"{CONVERSATION}/events.json", access=PEOPLE)
async def export_events(request: Visit, session_id: FromPath[str]) -> Stream:
    session = await request.services.store.read(sessions.get, session_id)
    pieces = _events(request.services.store, session)
    return Stream(pieces, media_type=MediaType.JSON, headers=_saved_as(f"{session.id}.json"))


@get(f"{STEP}/json", access=PEOPLE)
async def step_as_json(request: Visit, session_id: FromPath[str], seq: FromPath[int]) -> Page:
    engine = request.services.engine
    session, event = await engine.store.read(step_at, session_id, seq)
    turn = await engine.store.read(turns.get, event.turn_id)
    record = event_view(event, session.agent, turn.version)
    if isinstance(event.payload, ContextBuilt):
        try:
            record["context"] = await engine.store.read(recall, engine, session_id, seq)
        except HeddledError as error:
            record["context"] = {"error": str(error)}
    return Response(_readable(record), media_type=MediaType.JSON)


@get(f"{STEP}/text", access=PEOPLE)
async def step_as_text(request: Visit, session_id: FromPath[str], seq: FromPath[int]) -> Page:
    """The whole of a message that is too long for a page."""
    _, event = await request.services.store.read(step_at, session_id, seq)
    for line in tell_in_full(event, None):
        if words := Told(event, line).words:
            return Response(words, media_type=MediaType.TEXT)
    raise NotFound("Nothing was said in that step.")


async def _account(view: View, session: Session) -> AsyncIterator[str]:
    asker = f"{session.caller}, by " if session.caller else ""
    yield (
        f"{session.title}\n\n"
        f"Assistant: {in_words(session.agent)}{' (practice)' if session.practice else ''}\n"
        f"Asked by: {asker}{channel_in_words(session.channel)}\n"
        f"Cost: {format_euros(session.cost)} and {session.tokens:,} tokens\n"
        f"Conversation: {session.id}\n"
    )
    narrator = Narrator()
    async for batch in _batches(view.request.services.store, session):
        capped = await view.request.services.store.read(
            capped_in, view.request.services.engine, batch
        )
        lines = (
            (event, line)
            for event in batch
            for line in narrator.tell_in_full(event, session.caller, capped.get(event.seq, ()))
        )
        yield "".join(_paragraph(view.moment(event.ts), line) for event, line in lines)


def _paragraph(moment: str, line: Line) -> str:
    """Whatever someone wrote is indented, so that it cannot pass for a line of the account."""
    details = "".join(f"{each.label}: {each.value}\n" for each in line.details)
    return f"\n{moment}  {' '.join(line.sentence.split())}\n{textwrap.indent(details, '    ')}"


async def _events(store: Store, session: Session) -> AsyncIterator[bytes]:
    versions = await store.read(turns.versions_of, session.id)
    yield b'{"session": ' + _readable(session_view(session)) + b', "events": ['
    async for batch in _batches(store, session):
        views = (event_view(event, session.agent, versions[event.turn_id]) for event in batch)
        yield (b"\n" if batch[0].seq == 1 else b",\n") + b",\n".join(map(_readable, views))
    yield b"\n]}\n"


async def _batches(store: Store, session: Session) -> AsyncIterator[list[Event]]:
    for after in range(0, session.last_seq, _BATCH):
        yield await store.read(log.read, session.id, after, min(_BATCH, session.last_seq - after))


def _readable(value: Json) -> bytes:
    return msgspec.json.format(msgspec.json.encode(value))


def _saved_as(name: str) -> dict[str, str]:
    return {"content-disposition": f'attachment; filename="{name}"'}


ROUTES = [export_account, export_events, step_as_json, step_as_text]
