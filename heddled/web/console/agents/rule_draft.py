"""A rule as the builder's fields."""

from decimal import Decimal

from msgspec import Struct

from heddled.definitions.rules import EVERY_TOOL, Approval, Budget, Policy
from heddled.record.calls import Json
from heddled.record.money import EURO, Micros

UNITS = {"d": 86_400, "h": 3600, "m": 60, "s": 1}
RUNNING_COSTS = "none"  # what a file says for a cap that counts no input

Ticks = frozenset[str]


class RuleDraft(Struct, frozen=True):
    tool: str = EVERY_TOOL
    when_input: tuple[str, ...] = ()
    when_operator: tuple[str, ...] = ()
    when_value: tuple[str, ...] = ()
    when_untrusted: bool = False
    ask: bool = False
    waives: bool = False
    approval_callers: Ticks = frozenset()
    approval_reason: str = ""
    approval_adapter: Ticks = frozenset()
    approvers: Ticks = frozenset()
    approvals_needed: str = "1"
    expires: str = "7"
    expires_unit: str = "d"
    capped: bool = False
    per_day: str = ""
    per_session: str = ""
    tokens: str = ""
    amount: str = ""
    per: str = ""
    hides: bool = False
    redact: Ticks = frozenset()
    patterns: str = ""
    redact_fields: str = ""
    deny: bool = False
    allow_channels: Ticks = frozenset()
    deny_channels: Ticks = frozenset()
    allow_callers: Ticks = frozenset()
    deny_callers: Ticks = frozenset()
    max_calls: str = ""
    window: str = "1"
    window_unit: str = "m"
    once_per: Ticks = frozenset()

    @property
    def conditions(self) -> list[tuple[str, str, str]]:
        rows = zip(self.when_input, self.when_operator, self.when_value, strict=False)
        return [(name, operator, value) for name, operator, value in rows if name or value]


def draft_of(rule: Policy) -> RuleDraft:
    ask, budget, rate = rule.approval or Approval(), rule.budget or Budget(), rule.rate_limit
    expires, expires_unit = _in_units(ask.expires_s)
    window, window_unit = _in_units(rate.per_seconds if rate else 60)
    caps_euros = (budget.per_day, budget.per_session) != (None, None)
    return RuleDraft(
        tool=rule.tool,
        when_input=tuple(each.input for each in rule.when),
        when_operator=tuple(each.operator for each in rule.when),
        when_value=tuple(as_typed(each.value) for each in rule.when),
        when_untrusted=rule.when_untrusted,
        ask=rule.approval is not None,
        waives=rule.waives,
        approval_callers=frozenset(ask.callers),
        approval_reason=(ask.reason or "").strip(),
        approval_adapter=frozenset(ask.adapters),
        approvers=frozenset(ask.approvers),
        approvals_needed=str(ask.needed),
        expires=expires,
        expires_unit=expires_unit,
        capped=rule.budget is not None,
        per_day=_euros(budget.per_day),
        per_session=_euros(budget.per_session),
        tokens=as_typed(budget.tokens_per_session),
        amount=(budget.amount or RUNNING_COSTS) if caps_euros else "",
        per=budget.per or "",
        hides=bool(rule.redact or rule.redact_patterns or rule.redact_fields),
        redact=frozenset(rule.redact),
        patterns="\n".join(rule.redact_patterns),
        redact_fields=", ".join(rule.redact_fields),
        deny=rule.deny,
        allow_channels=frozenset(rule.allow_channels or ()),
        deny_channels=frozenset(rule.deny_channels),
        allow_callers=frozenset(rule.allow_callers or ()),
        deny_callers=frozenset(rule.deny_callers),
        max_calls=str(rate.max_calls) if rate else "",
        window=window,
        window_unit=window_unit,
        once_per=frozenset(rule.once_per),
    )


def _in_units(seconds: int) -> tuple[str, str]:
    return next((str(seconds // size), unit) for unit, size in UNITS.items() if not seconds % size)


def _euros(amount: Micros | None) -> str:
    return "" if amount is None else as_typed(amount / EURO)


def as_typed(value: Json) -> str:
    if isinstance(value, list | tuple):
        return ", ".join(map(as_typed, value))
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, int | float):
        return f"{Decimal(str(value)).normalize():f}"
    return "" if value is None else " ".join(str(value).split())
