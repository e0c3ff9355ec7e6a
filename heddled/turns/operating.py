"""What an operator can do from outside a conversation: pause, retry, branch and settle.

Each is a function for `Store.write`.
"""

from msgspec import structs
from sqlalchemy import Connection

from heddled.record import events
from heddled.record.calls import Usage
from heddled.record.clock import Millis
from heddled.record.errors import Conflict, NotFound
from heddled.record.events import (
    ENDED,
    Event,
    MessageReceived,
    OutcomeSettled,
    Payload,
)
from heddled.record.ids import new_id
from heddled.record.limits import storable
from heddled.store import audit, jobs, log, pauses, sealed, sessions, spending, totals, turns
from heddled.store.journal import Journal
from heddled.store.sessions import Session
from heddled.store.spending import Spent
from heddled.store.turns import Turn
from heddled.turns import stopping
from heddled.turns.engine import TURN_JOB, Engine
from heddled.turns.erasure import schedule_erasure
from heddled.turns.inbox import queue_message
from heddled.turns.scene import day_of

# What a branch needs of its past: what the model remembers, and what a reader sees.
_INHERITED = (
    *(events.MessageReceived, events.TurnStarted, events.ModelInvoked, events.ModelResponded),
    *(events.HistorySummarised, events.ToolCalled, events.ToolResult, events.OperatorInjected),
    *(events.MessageSent, events.ErrorRaised, events.TurnCompleted, events.OutcomeSettled),
    *(events.QuestionAsked, events.QuestionAnswered, events.TurnSteered),
    *(events.StepStarted, events.StepRouted, events.StepCalled, events.StepEnded),
)


def pause(conn: Connection, engine: Engine, agent: str, by: str) -> None:
    """Stops what is running. Requests and questions wait on, but get no yes or answer."""
    now = engine.clock.now()
    pauses.add(conn, agent, by, now)
    audit.add(conn, now, by, "agent", agent, "Paused the assistant.")
    for session in sessions.with_status(conn, ("running", "queued"), agent):
        stopping.stop_all(engine.journal(conn, session.id), by)
    _tell_questions(conn, engine, agent, events.QuestionHeld(by))


def resume(conn: Connection, engine: Engine, agent: str, by: str) -> None:
    if agent in pauses.every(conn):
        _tell_questions(conn, engine, agent, events.QuestionReleased(by))
    pauses.remove(conn, agent)
    audit.add(conn, engine.clock.now(), by, "agent", agent, "Resumed the assistant.")


def retry(conn: Connection, engine: Engine, session_id: str, turn_id: str | None, by: str) -> Turn:
    """Sends the last turn's message again, if it failed. Rules still judge by the first caller.

    A workflow goes on from what failed.
    """
    journal = engine.journal(conn, session_id)
    last = turns.of_session(conn, session_id)[-1]
    if turn_id not in (None, last.id) or last.status != "error":
        raise Conflict(
            "Only a conversation's last message can be tried again, and only if it failed."
        )
    received, *since = (event.payload for event in journal.read(after=last.first_seq - 1))
    assert isinstance(received, MessageReceived)
    if journal.session.pruned_to and any(isinstance(each, events.StepEnded) for each in since):
        raise Conflict("This run is too old to carry on: its long results have been cleared.")
    return queue_message(journal, MessageReceived(received.text, retried_by=by))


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


def settle(
    conn: Connection,
    engine: Engine,
    session_id: str,
    call_id: str,
    by: str,
    *,
    happened: bool,
    note: str = "",
) -> None:
    """A person's word on an unknown outcome. A call that did not happen gives back what it took."""
    journal = engine.journal(conn, session_id)
    called, result = _unsettled(log.read(conn, session_id), call_id)
    assert isinstance(called.payload, events.ToolCalled)
    if not happened:
        _give_back(conn, engine, journal.session.agent, called.payload, result.ts)
    said = storable(note).strip()[:2000] or None
    journal.add(called.turn_id, OutcomeSettled(call_id, called.payload.tool, happened, by, said))
    journal.close(journal.session.status)


def _tell_questions(conn: Connection, engine: Engine, agent: str, news: Payload) -> None:
    """The loop then works out anew when each one's time is up."""
    for session in sessions.with_status(conn, ["waiting-answer"], agent):
        journal = engine.journal(conn, session.id)
        journal.add(turns.current(conn, session.id).id, news)
        journal.close(session.status)
        jobs.add(conn, TURN_JOB, session.id, journal.now)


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


def _unsettled(record: list[Event], call_id: str) -> tuple[Event, Event]:
    """The call's intent and its unknown outcome."""
    about = [event for event in record if getattr(event.payload, "call_id", None) == call_id]
    last = about[-1].payload if about else None
    if isinstance(last, OutcomeSettled):
        raise Conflict(f"{last.by} has already settled this.")
    if not (isinstance(last, events.ToolResult) and last.outcome.status == "unknown"):
        raise NotFound("This conversation has no such call with an unknown outcome.")
    return about[-2], about[-1]


def _give_back(
    conn: Connection, engine: Engine, agent: str, called: events.ToolCalled, ended: Millis
) -> None:
    for each in called.reserved:
        totals.add(conn, each.books or agent, each.tool, each.total, -each.amount)
    if called.moved or called.cost:
        day = day_of(ended, engine.vault.load(conn))
        spending.add(conn, Spent(day, agent, "tool", called.tool, -1, -called.cost, -called.moved))
