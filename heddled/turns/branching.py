"""A new conversation that remembers another up to one of its turns."""

from msgspec import structs
from sqlalchemy import Connection

from heddled.record import events
from heddled.record.calls import Usage
from heddled.record.errors import Conflict, NotFound
from heddled.record.events import (
    ENDED,
    MessageReceived,
    Payload,
)
from heddled.record.ids import new_id
from heddled.store import log, sealed, sessions, turns
from heddled.store.journal import Journal
from heddled.store.sessions import Session
from heddled.store.turns import Turn
from heddled.turns.engine import Engine
from heddled.turns.erasure import schedule_erasure

# What a branch needs of its past: what the model remembers, and what a reader sees.
_INHERITED = (
    *(events.MessageReceived, events.TurnStarted, events.ModelInvoked, events.ModelResponded),
    *(events.HistorySummarised, events.ToolCalled, events.ToolResult, events.OperatorInjected),
    *(events.MessageSent, events.ErrorRaised, events.TurnCompleted, events.OutcomeSettled),
    *(events.QuestionAsked, events.QuestionAnswered, events.TurnSteered),
    *(events.StepStarted, events.StepRouted, events.StepCalled, events.StepEnded),
)


def branch(
    conn: Connection, engine: Engine, session_id: str, turn_id: str, by: str, *, practice: bool
) -> Session:
    """A Try it conversation of `by`'s own that remembers everything before the turn `turn_id`.

    Hidden values come along only for the person whose they were.
    """
    source, now = engine.journal(conn, session_id), engine.clock.now()
    earlier = _turns_before(conn, session_id, turn_id)
    past = source.read() if source.session.caller == by else log.read(conn, session_id)
    origin = (source.session.agent, "webchat", by, "dev")
    fresh = Session(new_id("s"), *origin, created_at=now, practice=practice, source=session_id)
    session = sessions.add(conn, structs.replace(fresh, private=source.session.private))
    journal = Journal(conn, engine.vault.key, session, now)
    journal.hide_also(sealed.hiding_of(source.session))
    copies = {turn.id: new_id("t") for turn in earlier}
    for event in past:
        if event.turn_id in copies and isinstance(event.payload, _INHERITED):
            copy = journal.add(copies[event.turn_id], _free_of_charge(event.payload))
            if isinstance(copy.payload, MessageReceived):
                turns.add(conn, Turn(copy.turn_id, session.id, copy.seq))
    journal.add(copies[earlier[-1].id], events.SessionBranched(session_id, by))
    journal.close("completed")
    if journal.redactor.hiding:
        schedule_erasure(conn, session.id, now, engine.vault.load(conn))
    return session


def _turns_before(conn: Connection, session_id: str, turn_id: str) -> list[Turn]:
    every = turns.of_session(conn, session_id)
    place = next((index for index, turn in enumerate(every) if turn.id == turn_id), None)
    if place is None:
        raise NotFound("That message is not part of this conversation.")
    if place == 0 or every[place - 1].status not in ENDED:
        raise Conflict("There is no finished turn before that message to branch from.")
    return every[:place]


def _free_of_charge(payload: Payload) -> Payload:
    match payload:
        case events.ModelInvoked():
            return events.ModelInvoked(payload.model, payload.purpose)
        case events.ModelResponded(reply=reply):
            free = structs.replace(reply, cost=0, usage=Usage(), native=None)
            return structs.replace(payload, reply=free)
        case events.ToolCalled():
            free_call = structs.replace(payload, cost=0, most_cost=0, most_tokens=0)
            return structs.replace(free_call, moved=0, reserved=(), rate_marked_at=None)
        case events.ToolResult():
            return structs.replace(payload, cost=0, child_cost=0, child_tokens=0, model_use=None)
    return payload
