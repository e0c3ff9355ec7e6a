"""Messages that join the turn under way and begin none: an answer to its question, and /steer.

Each comes back as that turn, seen from the message on, so its sender gets the turn's reply.
"""

import re

from msgspec import structs
from sqlalchemy import Connection

from heddled.record import questions
from heddled.record.errors import BadInput, Conflict
from heddled.record.events import (
    CancelRequested,
    MessageReceived,
    QuestionAnswered,
    QuestionAsked,
    TurnSteered,
    TurnWaiting,
)
from heddled.store import excerpts, jobs, pauses, turns
from heddled.store.journal import Journal
from heddled.store.turns import Turn
from heddled.turns.engine import TURN_JOB

_STEER = re.compile(r"\s*/steer(\s+|$)", re.IGNORECASE)


class QuestionClosed(Conflict):
    """A choice was pressed on a card that is out of date."""


def check_open(journal: Journal, seq: int) -> None:
    """Or the choice would begin a turn, or answer a later question."""
    last = excerpts.of_kinds(journal.conn, journal.session.id, QuestionAsked, QuestionAnswered)[-1:]
    if [event.seq for event in last if isinstance(event.payload, QuestionAsked)] != [seq]:
        raise QuestionClosed("That question is no longer open.")


def without_steer(text: str) -> tuple[str, bool]:
    """The words, and whether they were meant for the running turn."""
    command = _STEER.match(text)
    if command and command.end() == len(text):
        raise BadInput("Say what to change after /steer, like: /steer only this year's invoices")
    return (text[command.end() :], True) if command else (text, False)


def join(
    journal: Journal,
    message: MessageReceived,
    key: str | None,
    request: str | None,
    *,
    steers: bool,
    awaited: bool,
) -> Turn | None:
    """Closes the journal, unless the message needs a turn of its own: then None."""
    conn, session = journal.conn, journal.session
    wanted = steers or session.status == "waiting-answer"
    turn = excerpts.open_turn(conn, session.id) if wanted and not session.parent else None
    if turn is None:
        return None
    past = [e.payload for e in journal.read(after=turn.first_seq) if e.turn_id == turn.id]
    if any(isinstance(each, CancelRequested) for each in past):
        return None
    pauses.check_not_paused(conn, session.agent)
    receipt = f"{key} {request}" if key else None
    if steers:
        event = journal.add(turn.id, TurnSteered(message.text, message.untrusted, receipt))
        if session.status.startswith("waiting"):  # or its sender would wait for days
            journal.add(turn.id, [each for each in past if isinstance(each, TurnWaiting)][-1])
        journal.close(session.status)
    else:
        asked = [each for each in past if isinstance(each, QuestionAsked)][-1]
        answer = questions.meant(message.text, asked.choices)
        answered = QuestionAnswered(asked.call_id, "person", answer, message.untrusted, receipt)
        event = journal.add(turn.id, answered)
        journal.close("running")
        jobs.add(conn, TURN_JOB, session.id, journal.now)
    if not (steers and awaited):  # whoever steers takes no callback away from the first sender
        turns.change(conn, turn.id, awaited=awaited)
    return structs.replace(turn, first_seq=event.seq, status="running")


def joined_before(conn: Connection, session_id: str, key: str) -> Turn | None:
    """What `join` gave for this idempotency key."""
    for event in excerpts.of_kinds(conn, session_id, QuestionAnswered, TurnSteered):
        assert isinstance(event.payload, QuestionAnswered | TurnSteered)
        known, _, request = (event.payload.receipt or "").partition(" ")
        if known == key:
            return Turn(event.turn_id, session_id, event.seq, "running", None, key, request)
    return None
