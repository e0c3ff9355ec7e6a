"""Where a conversation stands. Only `fold` changes it, and only from events."""

from dataclasses import dataclass, field

import msgspec

from heddled.models.protocol import ToolMessage, UserMessage
from heddled.record.calls import Arguments, Call, Reply
from heddled.record.clock import Millis
from heddled.record.events import (
    ModelFailed,
    ModelInvoked,
    QuestionAnswered,
    QuestionAsked,
    Status,
    ToolCalled,
)
from heddled.record.money import Micros
from heddled.turns.approvals.requests import Requests
from heddled.turns.history import History
from heddled.turns.workflows.progress import Run, Runs


def signature(tool: str, arguments: Arguments) -> str:
    """Equal for calls that ask for the same thing: key order and 249 or 249.0 do not matter."""
    whole = msgspec.json.Decoder(float_hook=_whole_if_possible).decode(
        msgspec.json.encode(arguments)
    )
    return tool + msgspec.json.encode(whole, order="sorted").decode()


def _whole_if_possible(text: str) -> float:
    number = float(text)
    return int(number) if number.is_integer() else number


@dataclass
class Repeats:
    """How many model messages in a row have got the same from one call."""

    count: int = 0
    step: int = 0
    result: str | None = None


@dataclass
class OpenTurn:
    id: str
    question: str
    question_seq: int
    version: str
    window: int
    listing: str | None = None
    steps: int = 0
    failures: list[ModelFailed] = field(default_factory=list)  # since the model last replied
    summary_failures: list[ModelFailed] = field(default_factory=list)
    shortened: bool = False  # whether the history has been cut since the last failure
    # The calls of the model's latest message, in its order, until every one has a result.
    calls: dict[str, Call] = field(default_factory=dict)
    started: dict[str, ToolCalled] = field(default_factory=dict)
    results: dict[str, ToolMessage] = field(default_factory=dict)
    repeats: dict[str, Repeats] = field(default_factory=dict)
    requests: Requests = field(default_factory=Requests)
    asking: ModelInvoked | None = None
    used: list[str] = field(default_factory=list)  # the tool of each call that has a result
    last_words: str = ""
    closing: str | None = None  # what a tool has asked it to end with
    answer: Reply | None = None
    # The question that is with the person, and how it went, until its call has a result.
    asked: QuestionAsked | None = None
    answered: QuestionAnswered | None = None
    held_since: Millis | None = None  # while its agent is paused
    held_for: Millis = 0
    assumed: list[str] = field(default_factory=list)  # what the reply must say of defaults
    steered: bool = False  # by words that the model has not read yet
    questioned: bool = False  # it has waited for an answer
    run: Run | None = None  # of a workflow

    @property
    def question_ends_at(self) -> Millis | None:
        """None while there is no question, or its time stands still."""
        if self.asked is None or self.held_since is not None:
            return None
        return self.asked.expires_at + self.held_for

    def children(self) -> dict[str, str]:
        """The session of each agent that has been asked and has not answered, by call."""
        return {call: started.child for call, started in self.started.items() if started.child}

    def open_calls(self) -> list[Call]:
        return [call for call in self.calls.values() if call.id not in self.results]


@dataclass
class State:
    seq: int = 0
    began_on: str | None = None
    remembered: str | None = None  # the list of notes that its prompt holds
    history: History = field(default_factory=History)
    queue: dict[str, str] = field(default_factory=dict)  # the text of each turn not yet started
    turn: OpenTurn | None = None
    notes: list[UserMessage] = field(default_factory=list)  # from Step in, for the next step
    cancelled: dict[str, str] = field(default_factory=dict)  # who stopped which turn
    long_results: dict[str, str] = field(default_factory=dict)
    # The signature of each call that may have happened, by its id.
    unknown: dict[str, str] = field(default_factory=dict)
    # For a call that failed but may have acted, by signature: the id whose key a retry must carry.
    retry_ids: dict[str, str] = field(default_factory=dict)
    untrusted: bool = False
    listed: tuple[str, str] | None = None  # the latest turn's version, and its listing
    found: list[str] = field(default_factory=list)  # the tools that the model has searched out
    # Running costs and tokens so far, with what is reserved for calls that have no outcome.
    cost: Micros = 0
    tokens: int = 0
    waiting: set[str] = field(default_factory=set)  # the turns that have been told so
    # Learned when a service says that the conversation is too long for it.
    ceiling: int | None = None
    last_status: Status = "queued"
    runs: Runs = field(default_factory=Runs)

    @property
    def status(self) -> Status:
        if self.turn and self.turn.id in self.waiting:
            return "waiting-answer" if self.turn.asked else "waiting-approval"
        if self.turn:
            return "running"
        return "queued" if self.queue else self.last_status

    @property
    def open_turn(self) -> OpenTurn:
        assert self.turn is not None
        return self.turn

    @property
    def window(self) -> int:
        return min(self.open_turn.window, self.ceiling or self.open_turn.window)
