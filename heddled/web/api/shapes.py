"""What the API takes and answers. Requests are read with these; a test holds answers to them."""

from datetime import datetime
from typing import Annotated, Any, Literal, TypeVar

from msgspec import UNSET, Meta, Struct, UnsetType, convert

from heddled.record.events import Status
from heddled.replay.running import MOST_ATTEMPTS
from heddled.store.proof import Fault
from heddled.turns.answers import Answer
from heddled.turns.approvals.deciding import LONGEST_NOTE

T = TypeVar("T", bound=Struct)
Moment = Annotated[datetime, Meta(tz=True)]
Environment = Literal["dev", "staging", "prod"]


def read_as(body: dict[str, Any], shape: type[T]) -> T:
    """JSON has one kind of number, so 2.0 is a whole one."""
    whole = {k: int(v) for k, v in body.items() if isinstance(v, float) and v.is_integer()}
    return convert(body | whole, shape)


def _says(words: str, **schema: object) -> Meta:
    """`schema` only describes: what it says is checked where there is a sentence for it."""
    return Meta(description=words, extra_json_schema=schema or None)


class Message(Struct):
    text: Annotated[str, _says("The message.", pattern=r"\S")]
    sync: Annotated[bool | None, _says("Wait until the turn ends or waits for a person.")] = None
    session_id: Annotated[str | None, _says("Carries on a conversation of yours.")] = None
    env: Annotated[
        str | None,
        _says("A key is bound to one; prod by default.", enum=["dev", "staging", "prod", "", None]),
    ] = None


# Strict, because a misspelt `arguments` would approve the amount that it meant to correct.
class Decision(Struct, forbid_unknown_fields=True):
    decision: Annotated[str, _says("What you decide.", enum=["approved", "denied"])]
    note: Annotated[str | None, _says("Kept on the record.", maxLength=LONGEST_NOTE)] = None
    arguments: Annotated[dict[str, Any] | None, _says("Replaces all of the call's.")] = None
    corrections: Annotated[int | None, _says("As listed; 409 if it has changed since.")] = None
    by: Annotated[Any, _says("Ignored: who decides is who signed in.")] = None


class TestToSave(Struct):
    session_id: str
    name: str | None = None


# Strict, because a misspelt `version` would have another one pass in its place.
class RunToStart(Struct, forbid_unknown_fields=True):
    agent: str
    version: Annotated[str | None, _says("An id or an environment; else the working files.")] = None
    tests: Annotated[tuple[str, ...], _says("Their ids; else all of the agent's.")] = ()
    model: Annotated[str | None, _says("In place of the version's own.")] = None
    times: Annotated[int, _says("How often to run each.", minimum=1, maximum=MOST_ATTEMPTS)] = 1


class Note(Struct):
    text: Annotated[str, _says("Joins the conversation at its next step.", pattern=r"\S")]


class Stop(Struct):
    turn_id: Annotated[str | None, _says("Else the current turn.")] = None


class Retry(Struct):
    turn_id: Annotated[str | None, _says("Refuses unless this is still the last turn.")] = None


class Retried(Struct):
    session_id: str
    turn_id: Annotated[str, _says("Of the new turn.")]


class ToolInputs(Struct, forbid_unknown_fields=True):
    args: dict[str, Any] = {}


class Error(Struct):
    error: Annotated[str, _says("A sentence that names the cause.")]


class Health(Struct):
    status: Literal["ok"]


class Done(Struct):
    ok: bool


class Erasure(Struct, kw_only=True):
    with_tests: Annotated[bool, _says("Also delete the saved tests made from them.")] = False


class ErasureOfCaller(Erasure):
    caller: Annotated[str, _says("A username or a key's name.")]


class Erased(Struct):
    erased: Annotated[list[str], _says("The ids of the conversations.")]
    tests_kept: Annotated[list[str], _says("The ids of saved tests that hold a copy.")]
    left_to_do: Annotated[list[str], _says("A sentence for each thing that is not gone.")]


class Verdict(Struct):
    holds: bool
    sessions: Annotated[int, _says("Conversations that are unchanged.")]
    events: int
    erased: int
    unproved: Annotated[int, _says("Conversations from under a key that was lost.")]
    faults: Annotated[list[Fault], _says("The first 20.")]
    fault_count: int
    other_key: bool


class Callback(Answer, kw_only=True):
    type: Literal["turn.completed"]
    agent: str


class Agent(Struct):
    """A key gets only `name` and `description`."""

    name: str
    description: str | UnsetType = UNSET
    ok: Annotated[bool, _says("Whether its files can run.")] | UnsetType = UNSET
    file: str | UnsetType | None = UNSET
    problems: list[str] | UnsetType = UNSET
    model: Annotated[str | None, _says("A workflow may have none.")] | UnsetType = UNSET
    steps: Annotated[list[str], _says("The ids of a workflow's steps.")] | UnsetType = UNSET
    version: str | UnsetType = UNSET
    channels: list[str] | UnsetType = UNSET
    tools: list[str] | UnsetType = UNSET
    published: dict[str, str | None] | UnsetType = UNSET


class Tool(Struct):
    name: str
    ok: Annotated[bool, _says("If false, only `file` and `problems` follow.")]
    file: str
    problems: list[str]
    description: str | UnsetType = UNSET
    type: str | UnsetType = UNSET
    input: Annotated[dict[str, Any], _says("A JSON Schema.")] | UnsetType = UNSET
    read_only: bool | UnsetType = UNSET
    cost_eur: float | UnsetType = UNSET


class ToolOutcome(Struct):
    ok: bool
    result: Any
    error: str | None
    logs: list[str]
    duration_ms: int


class Session(Struct):
    id: str
    agent: str
    channel: str
    caller: Annotated[str | None, _says("A username or a key's name.")]
    env: Environment
    title: str
    status: Status
    last_seq: int
    cost_eur: float
    tokens: int
    created_at: Moment
    updated_at: Moment
    hiding: Annotated[bool, _says("Whether values are kept out of its record.")]
    practice: bool
    unsure: Annotated[int, _says("Actions whose outcome is unknown.")]
    refused: Annotated[int, _says("Actions that a rule refused.")]
    private: bool
    parent: Annotated[str | None, _says("The conversation whose agent asked this one.")]
    root: Annotated[str | None, _says("The conversation at the top of that chain.")]
    version: Annotated[str | None, _says("With `parent`: the version that it pins.")]


class SessionWithTurns(Session):
    turns: list[Answer]


class Event(Struct):
    seq: int
    type: str
    session_id: str
    turn_id: str
    agent: str
    agent_version: str | None
    ts: Moment
    payload: Annotated[dict[str, Any], _says("Depends on `type`.")]


class Context(Struct):
    system: str
    messages: list[dict[str, Any]]
    tools: list[dict[str, Any]]
    purpose: Literal["reply", "summary", "route"]


class Undelivered(Struct):
    adapter: str
    recipient: str
    error: str | None


class Approval(Struct):
    id: str
    agent: str
    session_id: str
    tool: str
    arguments: dict[str, Any]
    reason: str
    asked_by: str | None
    requested_at: Moment
    expires_at: Moment
    approvers: Annotated[list[str], _says("Empty when the rule names nobody.")]
    approved_by: list[str]
    still_needed: int
    corrections: Annotated[int, _says("How often its arguments have been changed.")]
    from_backup: Annotated[bool, _says("It came back with a backup, and may have been done since.")]
    undelivered: list[Undelivered]


class Decided(Struct):
    id: str
    session_id: str
    status: Literal["approved", "denied", "pending"]
    still_needed: int


class SavedTest(Struct):
    id: str
    agent: str
    name: str
    session_id: str | None
    report: Annotated[str | None, _says("What someone said was wrong.")]
    by: str
    saved_at: Moment
    last_result: Literal["passed", "failed"] | None
