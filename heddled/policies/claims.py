"""What a call takes from the totals that rules cap: money, running costs, once-only values.

A total counts every call, also those that its rule's `when` lets pass, and money is counted before
there is any rule. A cap set at noon therefore knows about the morning.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from typing import Literal

import msgspec

from heddled.definitions.policy_entries import DEFAULT_AMOUNT
from heddled.definitions.rules import Budget, Policy
from heddled.definitions.values import Tool
from heddled.policies.conditions import as_number, plain_text
from heddled.policies.verdicts import Situation, applies
from heddled.policies.words import listed, lower
from heddled.record.calls import Arguments, Json
from heddled.record.errors import BadInput
from heddled.record.money import Micros, format_euros, to_micros

# Sums of larger amounts, in millionths, could pass what the database can hold.
_LARGEST_AMOUNT = Decimal(10**10)

Period = Literal["day", "session", "once"]


@dataclass(frozen=True)
class Claim:
    tool: str  # empty for the agent's running costs
    name: str  # of the total; it holds a keyed hash wherever it depends on a value
    amount: int
    cap: int | None  # None: counted, but not limited
    period: Period
    scope: str = ""  # the inputs that it is kept for, in words
    books: str | None = None  # whose total it is, if not the agent's own

    def refusal(self, used: int) -> str:
        if self.period == "once":
            return (
                f"This may be done only once for each {self.scope}. "
                "An earlier call did it, or may have."
            )
        assert self.cap is not None
        if not self.tool:
            return over_running(self.period, used, self.cap, self.amount)
        scope = f" for this {self.scope}" if self.scope else ""
        return _over_budget(self.period, scope, used, self.cap, self.amount)


@dataclass(frozen=True)
class RunningCaps:
    day: Micros | None = None
    session: Micros | None = None
    tokens: int | None = None

    def __bool__(self) -> bool:
        return (self.day, self.session, self.tokens) != (None, None, None)


def over_running(period: str, used: Micros, cap: Micros, needs: Micros) -> str:
    return _over_budget(period, " for running costs", used, cap, needs)


def _over_budget(period: str, scope: str, used: Micros, cap: Micros, needs: Micros) -> str:
    budget = "Daily budget" if period == "day" else "Conversation budget"
    state = "exhausted" if used >= cap else "would be exceeded"
    return (
        f"{budget}{scope} {state}: {format_euros(used)} of {format_euros(cap)} is used, "
        f"and this needs {format_euros(needs)}."
    )


def over_tokens(used: int, cap: int, needs: int) -> str:
    return (
        f"Token budget of this conversation exhausted: {used:,} of {cap:,} tokens are used, "
        f"and the next step may need {needs:,}."
    )


def running_caps(rules: Iterable[Policy]) -> RunningCaps:
    budgets = [rule.budget for rule in rules if rule.budget]
    running = [budget for budget in budgets if budget.amount is None]
    return RunningCaps(
        _least(budget.per_day for budget in running),
        _least(budget.per_session for budget in running),
        _least(budget.tokens_per_session for budget in budgets),
    )


def cost_total(day: str) -> str:
    return f"cost {day}"


def money_total(amount_input: str, day_or_session: str) -> str:
    """A total that is kept for each value has this name, a space, and that value's hash."""
    return f"moved {amount_input} {day_or_session}"


def running_cost(amount: Micros, cap: Micros | None, situation: Situation) -> Claim:
    return Claim("", cost_total(situation.day), amount, cap, "day")


def claims_of(
    rules: Sequence[Policy],
    tool: Tool,
    arguments: Arguments,
    situation: Situation,
    keyed_hash: Callable[[str], str],
) -> list[Claim]:
    """`rules` are all that cover the tool. Raises `BadInput` for a call that cannot be counted."""
    call = _Call(tool, arguments, situation, keyed_hash)
    claims: dict[str, Claim] = {}
    for claim in call.claims(rules):
        earlier = claims.get(claim.name, claim)
        claims[claim.name] = replace(claim, cap=_least((claim.cap, earlier.cap)))
    return [claims[name] for name in sorted(claims)]


@dataclass(frozen=True)
class _Call:
    tool: Tool
    arguments: Arguments
    situation: Situation
    keyed_hash: Callable[[str], str]

    def claims(self, rules: Sequence[Policy]) -> Iterator[Claim]:
        if not self.tool.read_only and (amount := _euros(self.arguments.get(DEFAULT_AMOUNT))):
            name = money_total(DEFAULT_AMOUNT, self.situation.day)
            yield Claim(self.tool.name, name, amount, None, "day")
        for rule in rules:
            enforced = applies(rule, self.arguments, self.situation)
            if rule.budget and rule.budget.amount and self._takes(rule, rule.budget.amount):
                for claim in self._money(rule.budget, rule.budget.amount):
                    yield claim if enforced else replace(claim, cap=None)
            if rule.once_per and self._takes(rule, *rule.once_per):
                name = f"once {self._values(rule.once_per)}"
                scope = listed([lower(each) for each in rule.once_per])
                yield Claim(self.tool.name, name, 1, 1 if enforced else None, "once", scope)

    def _takes(self, rule: Policy, *inputs: str) -> bool:
        """A rule on every tool passes over those that have no such input at all."""
        declared = self.tool.input_schema.get("properties", {})
        return rule.tool == self.tool.name or all(
            name in declared or name in self.arguments for name in inputs
        )

    def _money(self, budget: Budget, amount_input: str) -> Iterator[Claim]:
        amount = _euros(self.arguments.get(amount_input))
        if amount is None:
            raise BadInput(
                f"A cap counts '{amount_input}', so it must be a plain amount of 0 or more."
            )
        per = f" {self._values((budget.per,))}" if budget.per else ""
        scope = lower(budget.per) if budget.per else ""
        periods: tuple[tuple[Period, str, Micros | None], ...] = (
            ("day", self.situation.day, budget.per_day),
            ("session", self.situation.session_id, budget.per_session),
        )
        for period, which, cap in periods:
            if cap is not None:
                name = money_total(amount_input, which) + per
                yield Claim(self.tool.name, name, amount, cap, period, scope)

    def _values(self, inputs: Iterable[str]) -> str:
        values = {name: _comparable(self.arguments.get(name)) for name in sorted(inputs)}
        if missing := [name for name, value in values.items() if not value]:
            raise BadInput(f"A rule keeps count by '{missing[0]}', so the call must give it.")
        return self.keyed_hash(msgspec.json.encode(values).decode())


def _euros(value: Json) -> Micros | None:
    number = as_number(value)
    return to_micros(number) if number is not None and 0 <= number <= _LARGEST_AMOUNT else None


def _comparable(value: Json) -> str:
    """` f-2231` is `F-2231`, and 7.0 is 7: respelling a value must not start a new total."""
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    if isinstance(value, dict | list):
        value = msgspec.json.encode(value, order="sorted").decode()
    return "" if value is None else plain_text(str(value))


def _least(caps: Iterable[int | None]) -> int | None:
    return min((cap for cap in caps if cap is not None), default=None)
