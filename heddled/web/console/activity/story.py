"""What happened: a stretch of a conversation's turns, each as lines of the plain-words account."""

from dataclasses import dataclass

from sqlalchemy import Connection

from heddled.record.account import Line
from heddled.record.events import (
    Event,
    MessageReceived,
    SessionBranched,
    StepEnded,
    ToolCalled,
    TriggerFired,
)
from heddled.record.fencing import unfenced
from heddled.record.labels import in_words
from heddled.record.step_account import Narrator
from heddled.store import excerpts, sessions, turns
from heddled.store.sessions import Session
from heddled.store.turns import Turn
from heddled.web.console.activity.caps import capped_in
from heddled.web.console.workflows.diagram import Diagram, diagrams_of
from heddled.web.visit import Visit

TURNS_PER_PAGE = 25
# Of a turn with more lines than this, the middle is left to Every step.
_MOST_LINES = 60
_LONGEST_WORDS = 20_000
_WORDS_PER_PAGE = 150_000
_LONGEST_ON_A_FULL_PAGE = 2500


@dataclass(frozen=True)
class Told:
    event: Event
    line: Line

    @property
    def words(self) -> str:
        """What someone wrote, if that is what this line is about."""
        if isinstance(self.event.payload, TriggerFired | StepEnded):
            return ""
        is_words = self.line.kind in ("question", "reply", "note") and self.line.details
        return self.line.details[0].value if is_words else ""

    def apart(self, words: str) -> tuple[str, str]:
        """A watcher's instruction, and what it brought. Anyone else's message stays whole."""
        payload = self.event.payload
        brought = isinstance(payload, MessageReceived) and payload.untrusted
        return unfenced(words) if brought else (words, "")

    @property
    def child(self) -> str | None:
        payload = self.event.payload
        return payload.child if isinstance(payload, ToolCalled) else None

    @property
    def branched_from(self) -> str | None:
        payload = self.event.payload
        return payload.source if isinstance(payload, SessionBranched) else None


@dataclass(frozen=True)
class Chapter:
    turn: Turn
    number: int
    lines: list[Told]
    left_out: list[Told]  # they belong in the middle of `lines`
    room: int  # how many characters of one message are shown
    diagram: Diagram | None


def chapters_from(conn: Connection, request: Visit, session: Session, first: int) -> list[Chapter]:
    found = excerpts.turns_from(conn, session.id, first - 1, TURNS_PER_PAGE)
    return _chapters(conn, request, session, dict(enumerate(found, first)))


def chapters_touched(
    conn: Connection, request: Visit, session: Session, news: list[Event]
) -> list[Chapter]:
    touched = [turns.get(conn, turn_id) for turn_id in {event.turn_id for event in news}]
    numbered = {excerpts.count_turns(conn, session.id, turn.first_seq): turn for turn in touched}
    return _chapters(conn, request, session, numbered)


def _chapters(
    conn: Connection, request: Visit, session: Session, numbered: dict[int, Turn]
) -> list[Chapter]:
    told: dict[str, list[Told]] = {turn.id: [] for turn in numbered.values()}
    asker = in_words(sessions.get(conn, session.parent).agent) if session.parent else session.caller
    narrator, record = Narrator(), excerpts.of_turns(conn, numbered.values())
    capped = capped_in(conn, request.services.engine, record)
    for event in record:
        lines = narrator.tell_in_full(event, asker, capped.get(event.seq, ()))
        told[event.turn_id] += [Told(event, line) for line in lines]
    runs = [turn for turn in numbered.values() if turn.id in narrator.workflows]
    diagrams = diagrams_of(conn, request, runs)
    total = sum(min(len(each.words), _LONGEST_WORDS) for lines in told.values() for each in lines)
    room = _LONGEST_WORDS if total <= _WORDS_PER_PAGE else _LONGEST_ON_A_FULL_PAGE
    return [
        Chapter(turn, number, *_without_the_middle(told[turn.id]), room, diagrams.get(turn.id))
        for number, turn in sorted(numbered.items())
    ]


def _without_the_middle(lines: list[Told]) -> tuple[list[Told], list[Told]]:
    if len(lines) <= _MOST_LINES:
        return lines, []
    half = _MOST_LINES // 2
    return lines[:half] + lines[-half:], lines[half:-half]
