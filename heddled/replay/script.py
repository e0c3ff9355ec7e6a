"""A conversation as a test keeps it: what was asked, what was done, and what the answer must be."""

import hashlib
from collections.abc import Collection
from typing import Literal

import msgspec
from msgspec import Struct, structs

from heddled.record.approvals import Demand
from heddled.record.calls import Arguments, Json
from heddled.record.clock import Millis
from heddled.record.events import Used
from heddled.record.questions import ASK_USER
from heddled.record.redaction import Hiding
from heddled.turns.state import signature

CheckKind = Literal["exact", "contains", "not_contains", "pattern", "judge"]


class _Part(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    pass


class Approval(_Part, frozen=True):
    decision: Literal["approved", "denied", "expired", "waiting"] = "approved"
    needed: int = 1
    approvers: tuple[str, ...] = ()
    by: str | None = None
    note: str | None = None
    corrected: Arguments | None = None


class ToolCall(_Part, frozen=True):
    tool: str
    arguments: Arguments = {}
    step: int = 0  # calls with the same number were asked for together, in no order
    approval: Approval | None = None
    # `refused` is by a rule. `not_run` is for any other reason, a denial included.
    status: Literal["ok", "failed", "unknown", "refused", "not_run", "unrecorded"] = "ok"
    result: Json = None
    error: str | None = None
    surely_not_done: bool = False
    untrusted: bool = False
    used: Used | None = None
    within: "tuple[ToolCall, ...]" = ()  # of an agent that it asks: the calls that met a gate

    @property
    def as_run(self) -> Arguments:
        corrected = self.approval.corrected if self.approval else None
        return self.arguments if corrected is None else corrected


class Check(_Part, frozen=True):
    kind: CheckKind
    value: str


class Exchange(_Part, frozen=True):
    message: str
    at: Millis | None = None
    untrusted: bool = False
    notes: tuple[str, ...] = ()  # from Step in
    calls: tuple[ToolCall, ...] = ()
    reply: str | None = None
    error: str | None = None
    checks: tuple[Check, ...] = ()
    # Someone reported `reply`. It must not come back, and mending it may take other actions.
    wrong: bool = False
    retry: bool = False  # of the message before, so a workflow goes on from what failed


class Script(_Part, frozen=True):
    exchanges: tuple[Exchange, ...]
    channel: str = "webchat"
    caller: str | None = None
    ignore: tuple[str, ...] = ()  # inputs that may differ, as `field` or `tool.field`
    hides: Hiding = Hiding()
    remembered: str = ""  # the list of notes that the conversation saw


def approval_of(demands: Collection[Demand]) -> Approval:
    approvers = tuple(sorted({name for demand in demands for name in demand.approvers}))
    return Approval(needed=max(demand.needed for demand in demands), approvers=approvers)


def digest_of(script: Script) -> str:
    """Equal for equal scripts. Their JSON is not: it leaves out only a default's very object."""
    encoded = msgspec.json.encode(_in_full(script), order="deterministic")
    return hashlib.sha256(encoded).hexdigest()[:16]


def _in_full(value: object) -> object:
    if isinstance(value, Struct):
        value = structs.astuple(value)
    return [_in_full(each) for each in value] if isinstance(value, tuple) else value


def likeness(tool: str, arguments: Arguments, ignore: Collection[str]) -> str:
    """Equal for calls that a test takes to be the same."""
    if tool == ASK_USER:  # no model words a question the same way twice
        return tool
    kept = {
        name: value
        for name, value in arguments.items()
        if name not in ignore and f"{tool}.{name}" not in ignore
    }
    return signature(tool, kept)
