"""The events of a conversation. They are its only state: everything else is derived from them."""

from collections.abc import Mapping
from types import MappingProxyType
from typing import ClassVar, Literal, get_args

from msgspec import Struct

from heddled.record.approvals import Decision, Demand, Via
from heddled.record.calls import Arguments, Call, Outcome, Reply
from heddled.record.clock import Millis
from heddled.record.money import Micros

Status = Literal["queued", "running", "waiting-approval", "waiting-answer", "completed", "error"]
ENDED: tuple[Status, ...] = ("completed", "error")
UNFINISHED: tuple[Status, ...] = ("queued", "running", "waiting-approval", "waiting-answer")
Purpose = Literal["reply", "summary", "route"]


class Reservation(Struct, frozen=True, omit_defaults=True):
    """What an intent added to a total, so that its outcome can settle or give back exactly that."""

    tool: str
    total: str
    amount: int
    books: str | None = None  # whose total it is, if not the agent's own


class Used(Struct, frozen=True):
    """How much of a limit had been used when it refused a call. A replay starts from there."""

    kind: Literal["day", "session", "once", "cost", "rate"]
    amount: int


class ModelUse(Struct, frozen=True, omit_defaults=True):
    """An action asked a model, and the action's cost is that answer's."""

    model: str
    tokens: int
    unpriced: bool = False


class _Payload(Struct, frozen=True, omit_defaults=True):
    type: ClassVar[str]


class TriggerFired(_Payload, frozen=True):
    """What set off a conversation that nobody began. It comes before the message."""

    type = "trigger.fired"
    kind: Literal["schedule", "folder", "mailbox"]
    trigger_id: str
    about: str  # the schedule in words, the file's name, or the mail's subject
    due: str | None = None  # a schedule's tick, on its own clock
    late: bool = False
    by: str | None = None  # whoever pressed Run now


class MessageReceived(_Payload, frozen=True):
    """Written when a message is accepted, which may be long before its turn starts."""

    type = "message.received"
    text: str
    retried_by: str | None = None  # an operator who had the message before it sent again
    untrusted: bool = False  # whether it holds outside words


class Command(Struct, frozen=True):
    """The skill that a message started with `/name`, before its arguments are filled in."""

    skill: str
    instructions: str


class TurnStarted(_Payload, frozen=True):
    """Holds what the turn takes from outside the log, so that the log alone explains it."""

    type = "turn.started"
    version: str
    today: str
    window: int  # how many tokens the model can read
    listing: str | None = None  # the digest of what its MCP servers listed
    untrusted: bool = False  # its instructions hold someone else's words
    remembered: str | None = None  # a line for each note; only once in a conversation
    command: Command | None = None
    workflow: bool = False


class ServerDown(_Payload, frozen=True):
    """The turn runs without this MCP server's tools."""

    type = "server.down"
    server: str
    error: str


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
    # Under a cap, the most that the call can cost and use. It counts until the outcome is known.
    reserved: tuple[Reservation, ...] = ()
    most_cost: Micros = 0
    most_tokens: int = 0


class ModelResponded(_Payload, frozen=True):
    type = "model.responded"
    model: str
    reply: Reply
    duration_ms: int
    purpose: Purpose = "reply"
    pruned: bool = False  # retention has cleared its reasoning, and a summary's text


class ModelFailed(_Payload, frozen=True):
    type = "model.failed"
    model: str
    error: str
    purpose: Purpose = "reply"
    too_long: bool = False
    refused: bool = False  # by a cap: the model was not asked
    maybe_billed: bool = False
    retry: bool = False  # worth another attempt, which needs a reservation of its own


class HistorySummarised(_Payload, frozen=True):
    """From here on, `text` stands for every message before the event `before`."""

    type = "history.summarised"
    text: str
    before: int
    pruned: bool = False  # retention has cleared the text, so it stands for nothing


class ToolCalled(_Payload, frozen=True):
    """The intent: it is on disk before the action starts."""

    type = "tool.called"
    call_id: str
    tool: str
    arguments: Arguments
    read_only: bool = False
    cost: Micros = 0
    reserved: tuple[Reservation, ...] = ()
    rate_marked_at: Millis | None = None  # when it was counted against a rate limit
    moved: Micros = 0
    simulated: bool = False  # in practice: the action is not run
    child: str | None = None  # the session of the agent that it asks
    # Under a cap, the most that a model that it asks can cost and use.
    most_cost: Micros = 0
    most_tokens: int = 0


class ToolResult(_Payload, frozen=True):
    type = "tool.result"
    call_id: str
    tool: str
    outcome: Outcome
    cost: Micros = 0
    untrusted: bool = False
    by_rule: bool = False  # refused by a rule, and not for being malformed
    used: Used | None = None
    # What the agent that it asked has spent. That is on the other's books, not on this one's.
    child_cost: Micros = 0
    child_tokens: int = 0
    pruned: bool = False  # retention has kept only the start of the result
    model_use: ModelUse | None = None


class StepStarted(_Payload, frozen=True):
    """All that a workflow's step waits for is over."""

    type = "step.started"
    step: str
    needs: tuple[str, ...] = ()
    over: str | None = None  # with `for_each`: the reference to its list, and that list's length
    items: int | None = None


class StepRouted(_Payload, frozen=True):
    type = "step.routed"
    step: str
    goes_to: str
    why: Literal["command", "keywords", "model", "as_before", "otherwise"]
    words: tuple[str, ...] = ()  # the command, or the keywords that matched


class StepCalled(_Payload, frozen=True):
    """A step wants a call made, as a model's reply would. The rules have yet to judge it."""

    type = "step.called"
    step: str
    call: Call
    item: int | None = None  # its place in the list of `for_each`, from 0
    worker: str | None = None  # the assistant whose answer this call asks for, or has checked
    part: Literal["work", "redo", "reword", "check", "recheck"] = "work"
    child: str | None = None  # a conversation of the assistant that is asked, to carry on
    retried_by: str | None = None  # its last turn there failed, and this person tries it again


class StepEnded(_Payload, frozen=True):
    """Of a step, or of one of its items. `blocked`: a step that it needs has failed."""

    type = "step.ended"
    step: str
    status: Literal["done", "failed", "skipped", "blocked"]
    item: int | None = None
    call_id: str | None = None  # the call whose result is the step's
    structured: bool = False  # that result is JSON in an answer
    reason: str | None = None


class ApprovalRequested(_Payload, frozen=True):
    type = "approval.requested"
    approval_id: str
    call_id: str
    tool: str
    arguments: Arguments
    reason: str
    demands: tuple[Demand, ...]
    expires_at: Millis
    adapters: tuple[str, ...] = ()  # "*", or none at all, stands for every way that is set up


class ApprovalSigned(_Payload, frozen=True):
    """One person approved, and more have to."""

    type = "approval.signed"
    approval_id: str
    tool: str
    by: str
    via: Via
    anonymous: bool = False
    own_request: bool = False
    note: str | None = None
    # Set when they were corrected. Earlier approvals were of other arguments, and are void.
    arguments: Arguments | None = None


class ApprovalResolved(_Payload, frozen=True):
    type = "approval.resolved"
    approval_id: str
    tool: str
    decision: Decision
    by: str | None = None  # None when it expired or its turn ended
    via: Via | None = None
    anonymous: bool = False
    own_request: bool = False
    note: str | None = None
    arguments: Arguments | None = None


class ApprovalReminded(_Payload, frozen=True):
    type = "approval.reminded"
    approval_id: str


class ApprovalUndelivered(_Payload, frozen=True):
    """The request is not reaching one approver. It still waits."""

    type = "approval.undelivered"
    approval_id: str
    adapter: str
    recipient: str
    error: str


class QuestionAsked(_Payload, frozen=True):
    """The assistant asks whoever it is talking with. Their next message is the answer."""

    type = "question.asked"
    call_id: str
    question: str
    expires_at: Millis
    choices: tuple[str, ...] = ()
    default: str | None = None


class QuestionAnswered(_Payload, frozen=True):
    """Closes a question, however it went. `answer` is None if there is nothing to go on with."""

    type = "question.answered"
    call_id: str
    how: Literal["person", "timeout", "unattended", "cancelled"]
    answer: str | None = None
    untrusted: bool = False
    receipt: str | None = None  # by which a retry of the message is known


class QuestionHeld(_Payload, frozen=True):
    """Its agent has been paused. Nobody can answer, so its time stands still."""

    type = "question.held"
    by: str


class QuestionReleased(_Payload, frozen=True):
    """Its agent has been resumed, and it has the time that it had left."""

    type = "question.released"
    by: str


class TurnSteered(_Payload, frozen=True):
    """Its asker has added something, which the model reads at its next step."""

    type = "turn.steered"
    text: str
    untrusted: bool = False
    receipt: str | None = None


class TurnWaiting(_Payload, frozen=True):
    """Tells a message's sender that nothing happens until someone has decided, or answered."""

    type = "turn.waiting"
    text: str  # for a question, the whole of it with its choices numbered
    status: Literal["waiting-approval", "waiting-answer"] = "waiting-approval"


class TurnResumed(_Payload, frozen=True):
    """What it waited for, in the conversation of an agent that it asked, has been decided."""

    type = "turn.resumed"


class OutcomeSettled(_Payload, frozen=True):
    """A person has found out whether a call with an unknown outcome happened."""

    type = "outcome.settled"
    call_id: str
    tool: str
    happened: bool
    by: str
    note: str | None = None


class SessionBranched(_Payload, frozen=True):
    """Everything before this event was copied from another session."""

    type = "session.branched"
    source: str
    by: str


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


class MessageDelivered(_Payload, frozen=True):
    """An answer has reached somewhere outside Heddled or, with `error`, is not getting there."""

    type = "message.delivered"
    adapter: str
    to: str
    error: str | None = None


ErrorKind = Literal["definition", "model", "budget", "step_limit", "repeating", "cancelled", "step"]


class ErrorRaised(_Payload, frozen=True):
    type = "error.raised"
    kind: ErrorKind
    message: str


class TurnCompleted(_Payload, frozen=True):
    """The last event of every turn, however it went."""

    type = "turn.completed"
    status: Literal["completed", "error"]


Payload = (
    TriggerFired
    | MessageReceived
    | TurnStarted
    | ServerDown
    | ContextBuilt
    | ModelInvoked
    | ModelResponded
    | ModelFailed
    | HistorySummarised
    | ToolCalled
    | ToolResult
    | StepStarted
    | StepRouted
    | StepCalled
    | StepEnded
    | ApprovalRequested
    | ApprovalSigned
    | ApprovalResolved
    | ApprovalReminded
    | ApprovalUndelivered
    | QuestionAsked
    | QuestionAnswered
    | QuestionHeld
    | QuestionReleased
    | TurnSteered
    | TurnWaiting
    | TurnResumed
    | OutcomeSettled
    | SessionBranched
    | OperatorInjected
    | CancelRequested
    | MessageSent
    | MessageDelivered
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
