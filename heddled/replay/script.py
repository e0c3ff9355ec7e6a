"""A conversation as a test keeps it: what was asked, what was done, and what the answer must be."""

from collections.abc import Collection
from typing import Literal

from msgspec import Struct

from heddled.record.calls import Arguments, Json
from heddled.record.clock import Millis
from heddled.record.events import Used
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


class Action(_Part, frozen=True):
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


class Check(_Part, frozen=True):
    kind: CheckKind
    value: str


class Exchange(_Part, frozen=True):
    message: str
    at: Millis | None = None
    untrusted: bool = False
    notes: tuple[str, ...] = ()  # from Step in
    actions: tuple[Action, ...] = ()
    reply: str | None = None
    error: str | None = None
    checks: tuple[Check, ...] = ()
    # Someone reported `reply`. It must not come back, and mending it may take other actions.
    wrong: bool = False


class Script(_Part, frozen=True):
    exchanges: tuple[Exchange, ...]
    channel: str = "webchat"
    caller: str | None = None
    ignore: tuple[str, ...] = ()  # inputs that may differ, as `field` or `tool.field`
    hides: Hiding = Hiding()


def likeness(tool: str, arguments: Arguments, ignore: Collection[str]) -> str:
    """Equal for calls that a test takes to be the same."""
    kept = {
        name: value
        for name, value in arguments.items()
        if name not in ignore and f"{tool}.{name}" not in ignore
    }
    return signature(tool, kept)
