"""A conversation as its asker reads it, built up from its events and the words being written."""

from collections.abc import Collection
from dataclasses import dataclass, field, replace
from typing import Literal

from msgspec import structs
from sqlalchemy import Connection

from heddled.record import events
from heddled.record.account import Line
from heddled.record.events import Event
from heddled.record.plans import Checklist, checklist_in
from heddled.record.step_account import Narrator
from heddled.store import log, turns
from heddled.store.feed import Draft
from heddled.turns.answers import for_the_asker
from heddled.turns.engine import Engine
from heddled.turns.files import written_by
from heddled.web.console.citations import Citation, cited_by
from heddled.web.console.questions import Question
from heddled.web.console.workflows.diagram import Diagram
from heddled.workspace.attachments import words_and_files

TURNS_PER_PAGE = 20

# What the chat shows too, because the reply would be misread without it.
_REMARKABLE = ("action", "refused", "failed", "unknown", "note", "stopped", "approved")
_IN_THE_DIAGRAM = (
    events.StepStarted,
    events.StepRouted,
    events.StepEnded,
    events.ToolCalled,
    events.ToolResult,
)
# What passes between the asker and the assistant in the middle of a turn.
Talk = Question | Checklist | events.TurnSteered


@dataclass(frozen=True)
class Step:
    event: Event
    line: Line


@dataclass(frozen=True)
class Download:
    """A file that the assistant wrote."""

    seq: int  # of the event that says so
    path: str
    size: int
    address: str = ""


@dataclass
class Turn:
    id: str
    question: str
    state: Literal["queued", "working", "waiting", "done"]
    # In order: what the assistant said, and remarks on what happened in between.
    parts: list[str | Line | Talk] = field(default_factory=list)
    draft: str = ""
    steps: list[Step] = field(default_factory=list)
    requests: set[str] = field(default_factory=set)  # those for approval that are still open
    told_to_wait: bool = False
    error: events.ErrorKind | None = None
    downloads: tuple[Download, ...] = ()
    citations: tuple[Citation, ...] = ()
    not_right: str = ""  # where its reply can be reported
    retry: str = ""  # where a run that failed can be tried again
    workflow: bool = False
    diagram: Diagram | None = None

    @property
    def words_and_files(self) -> tuple[str, list[str]]:
        return words_and_files(self.question)

    @property
    def asks(self) -> bool:
        return any(isinstance(part, Question) and not part.answered for part in self.parts)

    def snapshot(self) -> "Turn":
        return replace(self, parts=[*self.parts], steps=[*self.steps], requests={*self.requests})


class Transcript:
    """The turns that began after the event `since`."""

    def __init__(self, since: int = 0) -> None:
        self.turns: dict[str, Turn] = {}
        self.since = self.seq = since
        self._narrator = Narrator()

    @property
    def busy(self) -> bool:
        return self.current is not None

    @property
    def current(self) -> Turn | None:
        return next((turn for turn in self.turns.values() if turn.state != "done"), None)

    def take(self, item: Event | Draft) -> None:
        if isinstance(item, Event):
            self._record(item)
        elif turn := self.turns.get(item.turn_id):
            turn.draft = item.text if item.replaces else turn.draft + item.text

    def _record(self, event: Event) -> None:
        self.seq = event.seq
        if isinstance(event.payload, events.MessageReceived):
            state: Literal["queued", "working"] = "queued" if self.busy else "working"
            self.turns[event.turn_id] = Turn(event.turn_id, event.payload.text, state)
        if (turn := self.turns.get(event.turn_id)) is None:
            return
        _advance(turn, event.payload)
        if file := written_by(event.payload):
            others = (each for each in turn.downloads if each.path != file.path)
            turn.downloads = (*others, Download(event.seq, file.path, file.size))
        if cited := cited_by(event.payload):
            turn.citations = tuple(dict.fromkeys((*turn.citations, *cited)))
        is_talk = _take_talk(turn, event)
        if line := self._narrator.tell(event):
            turn.steps.append(Step(event, line))
            is_shown = is_talk or (turn.workflow and isinstance(event.payload, _IN_THE_DIAGRAM))
            if line.kind in _REMARKABLE and not (is_shown or _is_for_the_panel(event.payload)):
                turn.parts.append(line)


def read_page(conn: Connection, session_id: str, before: int | None = None) -> Transcript:
    """The newest turns, which include every unfinished one, or the last up to event `before`."""
    every = turns.of_session(conn, session_id)
    wanted = [turn for turn in every if before is None or turn.first_seq <= before]
    unfinished = [turn for turn in wanted if turn.status not in ("completed", "error")]
    first = min((turn.first_seq for turn in [*wanted[-TURNS_PER_PAGE:], *unfinished]), default=1)
    transcript = Transcript(first - 1)
    later = {turn.id for turn in every[len(wanted) :]}
    for event in log.read(conn, session_id, transcript.since):
        if event.turn_id not in later:
            transcript.take(event)
    return transcript


async def as_the_asker_sees(engine: Engine, session_id: str, shown: Collection[Turn]) -> list[Turn]:
    """With real values in their own words and in the assistant's. The steps keep their markers."""
    every = (part for turn in shown for part in (turn.question, *turn.parts))
    said = tuple(part for part in every if not isinstance(part, Line))
    said += tuple(each.path for turn in shown for each in turn.downloads)
    real = dict(zip(said, await for_the_asker(engine, session_id, said), strict=True))
    return [
        replace(
            turn,
            question=str(real[turn.question]),
            parts=[part if isinstance(part, Line) else real[part] for part in turn.parts],
            downloads=tuple(replace(each, path=str(real[each.path])) for each in turn.downloads),
        )
        for turn in shown
    ]


def _take_talk(turn: Turn, event: Event) -> bool:
    match event.payload:
        case events.QuestionAsked() as asked:
            turn.parts.append(Question(event.seq, event.ts, asked))
        case events.QuestionAnswered() as answered:
            turn.parts = [
                structs.replace(part, answered=answered)
                if isinstance(part, Question) and not part.answered
                else part
                for part in turn.parts
            ]
        case events.TurnSteered() as steered:
            turn.parts.append(steered)
        case payload if plan := checklist_in(payload):  # it moves down, to stay in sight
            turn.parts = [*(part for part in turn.parts if not isinstance(part, Checklist)), plan]
        case _:
            return False
    return True


def _is_for_the_panel(payload: events.Payload) -> bool:
    """Each is followed by its own end, such as a reply or an error, which the chat does show."""
    if isinstance(payload, events.ApprovalResolved):
        return payload.decision != "approved"
    return isinstance(
        payload,
        events.ModelFailed
        | events.CancelRequested
        | events.HistorySummarised
        | events.ApprovalSigned
        | events.ApprovalReminded
        | events.ApprovalUndelivered
        | events.ServerDown,
    )


def _advance(turn: Turn, payload: events.Payload) -> None:  # noqa: C901 - a line for each event
    match payload:
        case events.TurnStarted(workflow=workflow):
            turn.state, turn.workflow = "working", workflow
        case events.ModelInvoked() | events.ModelFailed():
            turn.draft = ""
        case events.ModelResponded(purpose="reply", reply=reply) if reply.calls and reply.text:
            turn.parts.append(reply.text)
            turn.draft = ""
        case events.MessageSent(text=text):
            # A model that ends in silence has its earlier words sent as the reply.
            turn.parts = [*(part for part in turn.parts if part != text), text]
            turn.draft = ""
        case events.ApprovalRequested(approval_id=approval_id):
            turn.requests.add(approval_id)
            turn.state = "waiting"
        case events.ApprovalResolved(approval_id=approval_id):
            turn.requests.discard(approval_id)
            turn.state = "waiting" if turn.requests else "working"
        case events.TurnWaiting():
            turn.told_to_wait = True
            turn.state = "queued" if turn.state == "queued" else "waiting"
        case events.TurnResumed() | events.QuestionAnswered():
            turn.state = "waiting" if turn.requests else "working"
        case events.ErrorRaised(kind=kind):
            turn.error = kind
        case events.TurnCompleted():
            turn.state = "done"
