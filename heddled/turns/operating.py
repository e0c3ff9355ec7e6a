"""What an operator can do from outside a conversation: pause, retry and settle.

Each is a function for `Store.write`.
"""

from sqlalchemy import Connection

from heddled.record import events
from heddled.record.clock import Millis
from heddled.record.errors import Conflict, NotFound
from heddled.record.events import (
    Event,
    MessageReceived,
    OutcomeSettled,
    Payload,
)
from heddled.record.limits import storable
from heddled.store import audit, jobs, log, pauses, sessions, spending, totals, turns
from heddled.store.spending import Spent
from heddled.store.turns import Turn
from heddled.turns import stopping
from heddled.turns.engine import TURN_JOB, Engine
from heddled.turns.inbox import queue_message
from heddled.turns.scene import day_of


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
