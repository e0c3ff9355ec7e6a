"""An agent's policies as frozen values."""

from typing import Literal

from msgspec import Struct

from heddled.record.calls import Json
from heddled.record.money import Micros

EVERY_TOOL = "*"

Operator = Literal[
    "above",
    "at_least",
    "below",
    "at_most",
    "is",
    "is_not",
    "one_of",
    "not_one_of",
    "ends_with",
    "not_ends_with",
]


class Condition(Struct, frozen=True):
    input: str
    operator: Operator
    value: Json


class Approval(Struct, frozen=True):
    """How to ask, for a rule with `requires_approval` or `approval_callers`."""

    always: bool = True  # False when only `callers` need approval
    callers: tuple[str, ...] = ()
    reason: str | None = None
    adapters: tuple[str, ...] = ()  # empty: all that are set up
    approvers: tuple[str, ...] = ()
    needed: int = 1
    expires_s: int = 7 * 24 * 3600


class RateLimit(Struct, frozen=True):
    max_calls: int
    per_seconds: int


class Budget(Struct, frozen=True):
    per_day: Micros | None = None
    per_session: Micros | None = None
    tokens_per_session: int | None = None
    # The input that holds the money moved, with its default worked out.
    # None: the euro caps limit the agent's running costs.
    amount: str | None = None
    per: str | None = None


class Policy(Struct, frozen=True):
    tool: str
    when: tuple[Condition, ...] = ()
    when_untrusted: bool = False
    deny: bool = False
    approval: Approval | None = None
    allow_channels: tuple[str, ...] | None = None  # None is no limit; empty allows nothing
    deny_channels: tuple[str, ...] = ()
    allow_callers: tuple[str, ...] | None = None
    deny_callers: tuple[str, ...] = ()
    rate_limit: RateLimit | None = None
    budget: Budget | None = None
    once_per: tuple[str, ...] = ()
    redact: tuple[str, ...] = ()
    redact_patterns: tuple[str, ...] = ()
    redact_fields: tuple[str, ...] = ()
    # Lifts the approval that an MCP server's tool needs by default, and never another rule's.
    waives: bool = False
