"""Where a conversation stands: its totals, and whatever in it needs a person."""

from dataclasses import dataclass

from sqlalchemy import Connection

from heddled.record import events
from heddled.record.calls import Outcome
from heddled.record.events import Event
from heddled.record.labels import Detail, details, in_words
from heddled.store import approvals, excerpts, sessions
from heddled.store.sessions import Session
from heddled.store.turns import Turn
from heddled.turns.state import signature
from heddled.web.console.questions import Question

MOST_LISTED = 10
# How far back to look for earlier tries of a message that has failed.
_MOST_TRIES = 10


@dataclass(frozen=True)
class Change:
    """A call that changed something, or may have."""

    event: Event
    called: events.ToolCalled
    outcome: Outcome
    key: str = ""  # the Idempotency-Key that it carried

    @property
    def action(self) -> str:
        return in_words(self.called.tool)

    @property
    def details(self) -> tuple[Detail, ...]:
        return details(self.called.arguments)


@dataclass(frozen=True)
class Failure:
    turn_id: str
    reason: str
    stopped: bool
    changes: list[Change]  # in this try of the message and those before it
    of_a_workflow: bool
    steps: list[str]  # those of a workflow that failed


@dataclass(frozen=True)
class Standing:
    session: Session
    turns: int
    version: str | None  # of the latest turn that has started
    open_turn: Turn | None
    requests: list[events.ApprovalRequested]
    failure: Failure | None
    unsettled: list[Change]
    askers: list[Session]  # from the top of its chain down to the one that asked it
    waiting_below: list[Session]  # those that it has asked, which wait for approval
    question: Question | None  # the one that it waits for


def standing_of(conn: Connection, session_id: str) -> Standing:
    session, count = sessions.get(conn, session_id), excerpts.count_turns(conn, session_id)
    latest = excerpts.turns_from(conn, session_id, max(0, count - _MOST_TRIES), _MOST_TRIES)
    open_turn = excerpts.open_turn(conn, session_id)
    waits = open_turn and session.status == "waiting-approval"
    versions = [turn.version for turn in (open_turn, *latest) if turn and turn.version]
    return Standing(
        session,
        count,
        versions[-1] if versions else None,
        open_turn,
        _undecided(excerpts.of_turns(conn, [open_turn])) if open_turn and waits else [],
        _failure(conn, latest) if session.status == "error" and latest else None,
        _unsettled(conn, session_id)[:MOST_LISTED] if session.unsure else [],
        sessions.chain(conn, session)[:-1],
        _waiting_below(conn, session) if waits else [],
        _question(conn, session_id) if session.status == "waiting-answer" else None,
    )


def _question(conn: Connection, session_id: str) -> Question:
    last = excerpts.of_kinds(conn, session_id, events.QuestionAsked)[-1]
    assert isinstance(last.payload, events.QuestionAsked)
    return Question(last.seq, last.ts, last.payload)


def _waiting_below(conn: Connection, session: Session) -> list[Session]:
    rows = approvals.waiting(conn, session_id=session.root or session.id)
    waiting = sessions.by_id(conn, {row.session_id for row in rows} - {session.id}).values()
    return [each for each in waiting if session in sessions.chain(conn, each)][:MOST_LISTED]


def _undecided(record: list[Event]) -> list[events.ApprovalRequested]:
    payloads = [event.payload for event in record]
    decided = {p.approval_id for p in payloads if isinstance(p, events.ApprovalResolved)}
    asked = (p for p in payloads if isinstance(p, events.ApprovalRequested))
    return [request for request in asked if request.approval_id not in decided]


def _failure(conn: Connection, latest: list[Turn]) -> Failure | None:
    record: list[Event] = []
    for turn in reversed(latest):
        record = [*excerpts.of_turns(conn, [turn]), *record]
        if not getattr(record[0].payload, "retried_by", None):
            break
    errors = [e for e in record if isinstance(e.payload, events.ErrorRaised)]
    if not errors or errors[-1].turn_id != latest[-1].id:
        return None
    error = errors[-1].payload
    assert isinstance(error, events.ErrorRaised)
    settled = (e.payload for e in record if isinstance(e.payload, events.OutcomeSettled))
    undone = {each.call_id for each in settled if not each.happened}
    changes = [each for each in _changes(record) if each.called.call_id not in undone]
    last = [e.payload for e in record if e.turn_id == latest[-1].id]
    return Failure(
        latest[-1].id,
        error.message,
        error.kind == "cancelled",
        changes,
        any(isinstance(each, events.TurnStarted) and each.workflow for each in last),
        [
            e.step
            for e in last
            if isinstance(e, events.StepEnded) and e.item is None and e.status == "failed"
        ],
    )


def _unsettled(conn: Connection, session_id: str) -> list[Change]:
    kinds = (events.ToolCalled, events.ToolResult, events.OutcomeSettled, events.SessionBranched)
    record = excerpts.of_kinds(conn, session_id, *kinds)
    settled = {e.payload.call_id for e in record if isinstance(e.payload, events.OutcomeSettled)}
    # What a branch has copied is the original's to settle.
    own = max((e.seq for e in record if isinstance(e.payload, events.SessionBranched)), default=0)
    unknown = (each for each in _changes(record) if each.outcome.status == "unknown")
    return [each for each in unknown if each.event.seq > own and each.called.call_id not in settled]


def _changes(record: list[Event]) -> list[Change]:
    intents: dict[str, tuple[Event, events.ToolCalled]] = {}
    failed_first: dict[str, str] = {}  # a repeat of a failed call carries that call's key
    changes = []
    for event in record:
        match event.payload:
            case events.ToolCalled(read_only=False, simulated=False) as called:
                intents[called.call_id] = (event, called)
            case events.ToolResult(call_id=call_id, outcome=outcome) if call_id in intents:
                if outcome.surely_not_done or outcome.status == "refused":
                    continue
                intent, called = intents[call_id]
                same = signature(called.tool, called.arguments)
                key = f"{event.session_id}-{failed_first.get(same, call_id)}"
                changes.append(Change(intent, called, outcome, key))
                if outcome.status == "failed":
                    failed_first.setdefault(same, call_id)
                elif outcome.status == "ok":
                    failed_first.pop(same, None)
    return changes
