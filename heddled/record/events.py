"""The events of a conversation. They are its only state: everything else is derived from them."""

from collections.abc import Mapping
from types import MappingProxyType
from typing import ClassVar, Literal, get_args

from msgspec import Struct

from heddled.record.calls import Arguments, Outcome, Reply
from heddled.record.clock import Millis
from heddled.record.money import Micros

Status = Literal["queued", "running", "waiting-approval", "waiting-answer", "completed", "error"]
Purpose = Literal["reply", "summary"]


class _Payload(Struct, frozen=True, omit_defaults=True):
    type: ClassVar[str]


class MessageReceived(_Payload, frozen=True):
    """Written when a message is accepted, which may be long before its turn starts."""

    type = "message.received"
    text: str


class TurnStarted(_Payload, frozen=True):
    """Holds what the turn takes from outside the log, so that the log alone explains it."""

    type = "turn.started"
    version: str
    today: str
    window: int  # how many tokens the model can read


class ContextBuilt(_Payload, frozen=True):
    """What the model is about to be sent, as references from which it can be made again."""

    type = "context.built"
    first: int  # the seq of the first and the last event that it was made from
    last: int
    digest: str
    summary: int | None = None  # the seq of the summary that stands for what came before `first`
    summarise_before: int | None = None  # set when the model is asked for a new summary


class ModelInvoked(_Payload, frozen=True):
    type = "model.invoked"
    model: str
    purpose: Purpose = "reply"


class ModelResponded(_Payload, frozen=True):
    type = "model.responded"
    model: str
    reply: Reply
    duration_ms: int
    purpose: Purpose = "reply"


class ModelFailed(_Payload, frozen=True):
    type = "model.failed"
    model: str
    error: str
    too_long: bool = False


class HistorySummarised(_Payload, frozen=True):
    """From here on, `text` stands for every message before the event `before`."""

    type = "history.summarised"
    text: str
    before: int


class ToolCalled(_Payload, frozen=True):
    """The intent: it is on disk before the action starts."""

    type = "tool.called"
    call_id: str
    tool: str
    arguments: Arguments
    read_only: bool = False


class ToolResult(_Payload, frozen=True):
    type = "tool.result"
    call_id: str
    tool: str
    outcome: Outcome
    cost: Micros = 0


class OperatorInjected(_Payload, frozen=True):
    type = "operator.injected"
    text: str
    by: str


class CancelRequested(_Payload, frozen=True):
    type = "cancel.requested"
    by: str


class MessageSent(_Payload, frozen=True):
    type = "message.sent"
    text: str


ErrorKind = Literal["definition", "model", "step_limit", "repeating", "cancelled", "internal"]


class ErrorRaised(_Payload, frozen=True):
    type = "error.raised"
    kind: ErrorKind
    message: str


class TurnCompleted(_Payload, frozen=True):
    """The last event of every turn, however it went."""

    type = "turn.completed"
    status: Literal["completed", "error"]


Payload = (
    MessageReceived
    | TurnStarted
    | ContextBuilt
    | ModelInvoked
    | ModelResponded
    | ModelFailed
    | HistorySummarised
    | ToolCalled
    | ToolResult
    | OperatorInjected
    | CancelRequested
    | MessageSent
    | ErrorRaised
    | TurnCompleted
)

PAYLOADS: Mapping[str, type[Payload]] = MappingProxyType({p.type: p for p in get_args(Payload)})


class Event(Struct, frozen=True):
    session_id: str
    seq: int  # counts from 1 within the session, with no gaps
    turn_id: str
    ts: Millis
    payload: Payload
