"""How each daily cap stands today, so that nobody learns of one from a refusal."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from sqlalchemy import Connection

from heddled.definitions.rules import EVERY_TOOL, Budget
from heddled.definitions.values import Version
from heddled.policies.claims import cost_total, money_total
from heddled.record.money import Micros
from heddled.store import former_names, totals

NEAR = 0.8


@dataclass(frozen=True)
class Standing:
    agent: str
    tool: str | None  # None for running costs
    per: str | None  # then `used` is the highest of that input's totals
    used: Micros
    cap: Micros

    @property
    def share(self) -> float:
        return min(1, self.used / self.cap) if self.cap else 1


def caps_today(conn: Connection, versions: Iterable[Version], day: str) -> list[Standing]:
    """The fullest first. Of two caps on one total, only the lower can bite."""
    lowest: dict[tuple[str, str | None, str | None], Standing] = {}
    every = (each for version in versions for each in _of_agent(conn, version, day))
    for standing in sorted(every, key=lambda each: -each.cap):
        lowest[standing.agent, standing.tool, standing.per] = standing
    return sorted(lowest.values(), key=lambda each: (-each.share, each.agent, each.tool or ""))


def _of_agent(conn: Connection, version: Version, day: str) -> Iterator[Standing]:
    agent = version.agent.name
    for rule in version.agent.policies:
        budget = rule.budget
        if budget is None or budget.per_day is None:
            continue
        if budget.amount is None:
            used = totals.used(conn, agent, "", cost_total(day))
            yield Standing(agent, None, None, used, budget.per_day)
            continue
        name = money_total(budget.amount, day)
        for tool in _tools_under(version, rule.tool, budget):
            find = totals.highest if budget.per else totals.used
            now = former_names.tool_now(conn, version.id, tool)
            yield Standing(agent, now, budget.per, find(conn, agent, now, name), budget.per_day)


def _tools_under(version: Version, named: str, budget: Budget) -> list[str]:
    if named != EVERY_TOOL:
        return [named]
    tools = version.tools.values()
    return [t.name for t in tools if budget.amount in t.input_schema.get("properties", {})]
