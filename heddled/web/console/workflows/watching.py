"""How each step of a run stands, from the record alone."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

from sqlalchemy import Connection

from heddled.definitions.workflows.values import Step
from heddled.record import events
from heddled.record.events import Event
from heddled.record.step_account import lost_a_race
from heddled.store import excerpts, sessions
from heddled.store.turns import Turn
from heddled.turns.engine import Engine
from heddled.turns.versions import VersionUnusable
from heddled.turns.workflows.progress import Made, Progress, Run, StepEvent

State = Literal[
    "waiting", "running", "approval", "question", "done", "failed", "skipped", "blocked", "stopped"
]
_HELD: dict[str, State] = {"waiting-approval": "approval", "waiting-answer": "question"}


@dataclass
class Watched:
    """One turn of a workflow, with all that it took over from earlier tries."""

    turn: Turn
    steps: Sequence[Step]
    run: Run = field(default_factory=lambda: Run(""))
    held: dict[str, State] = field(default_factory=dict)  # the calls that wait for a person
    seqs: dict[str, int] = field(default_factory=dict)  # each call's latest event
    ending: State | None = None

    def take(self, event: Event) -> None:
        payload, calls = event.payload, self.run.calls
        match payload:
            case events.MessageReceived(retried_by=str(by)):
                self.run.try_again(by)
                self.ending, self.held = None, {}
            case _ if isinstance(payload, StepEvent):
                self.run.take(payload)
            case events.ToolCalled(call_id=call) if call in calls:
                calls[call].child, self.seqs[call] = payload.child, event.seq
                self.held.pop(call, None)
            case events.ToolResult(call_id=call) if call in calls:
                calls[call].outcome, self.seqs[call] = payload.outcome, event.seq
            case events.ApprovalRequested(call_id=call):
                self.held[call], self.seqs[call] = "approval", event.seq
            case events.QuestionAsked(call_id=call):
                self.held[call] = "question"
            case events.ErrorRaised(kind=kind):
                self.ending = "stopped" if kind == "cancelled" else "failed"
            case events.MessageSent():
                self.ending = "done"

    def of_step(self, step: str) -> State:
        progress = self.run.of(step)
        if progress.ended:
            return progress.ended.status
        if progress.started is None or progress.restart:
            return self._not_begun
        return self._of_work([made for work in progress.open.values() for made in work])

    def of_item(self, progress: Progress, item: int | None) -> State:
        if ended := progress.over.get(item):
            return ended.status
        return self._of_work(progress.open[item]) if item in progress.open else self._not_begun

    def of_call(self, made: Made) -> State:
        if made.outcome is None:
            return "stopped" if made.earlier else self._of_work([made])
        if made.outcome.status == "ok":
            return "done"
        return "stopped" if self.ending == "stopped" or lost_a_race(made.outcome) else "failed"

    def calls_of(self, step: str, item: int | None = None) -> list[Made]:
        return self._by_work.get((step, item), [])

    @cached_property
    def _by_work(self) -> dict[tuple[str, int | None], list[Made]]:
        found: dict[tuple[str, int | None], list[Made]] = {}
        for made in self.run.calls.values():
            found.setdefault((made.asked.step, made.asked.item), []).append(made)
        return found

    @property
    def _not_begun(self) -> State:
        return "blocked" if self.ending else "waiting"

    def _of_work(self, work: list[Made]) -> State:
        """It counts as waiting for a person once nothing else of it is under way."""
        if self.ending:
            return "stopped"
        held = [self.held.get(m.asked.call.id) for m in work if not (m.outcome or m.earlier)]
        return held[0] if held and held[0] and all(held) else "running"


def watch(conn: Connection, engine: Engine, some: Collection[Turn]) -> dict[str, Watched]:
    """By turn, for those that a workflow has begun and whose version is still there."""
    found = {}
    for turn in some:
        try:
            steps = engine.versions.load(conn, turn.version).agent.steps if turn.version else ()
        except VersionUnusable:
            continue
        if steps:
            found[turn.id] = _watched(conn, turn, steps)
    return found


def _watched(conn: Connection, turn: Turn, steps: Sequence[Step]) -> Watched:
    watched = Watched(turn, steps)
    for record in reversed(list(_tries(conn, turn))):
        for event in record:
            watched.take(event)
    asked = {m.child: call for call, m in watched.run.calls.items() if m.child and not m.outcome}
    for child in sessions.by_id(conn, asked).values():
        if child.status in _HELD:
            watched.held[asked[child.id]] = _HELD[child.status]
    return watched


def _tries(conn: Connection, turn: Turn) -> Iterator[list[Event]]:
    """The record of this turn, then of each earlier try of its message."""
    while True:
        yield (record := excerpts.of_turns(conn, [turn]))
        if not getattr(record[0].payload, "retried_by", None):
            return
        place = excerpts.count_turns(conn, turn.session_id, turn.first_seq)
        [turn] = excerpts.turns_from(conn, turn.session_id, place - 2, 1)
