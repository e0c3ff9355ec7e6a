"""A limit that other conversations had used up is used up in the replay too, by as much."""

from collections.abc import Iterator, Sequence
from contextlib import suppress

from sqlalchemy import Connection

from heddled.definitions.values import Version
from heddled.policies import claims
from heddled.policies.claims import Claim
from heddled.policies.verdicts import Situation, covering
from heddled.record.errors import BadInput
from heddled.replay.script import ToolCall
from heddled.store import totals
from heddled.turns.engine import Engine

_FOR_EVER_MS = 2**50
_MOST_MARKS = 10_000


def use_up(
    conn: Connection,
    engine: Engine,
    version: Version,
    situation: Situation,
    calls: Sequence[ToolCall],
) -> None:
    """Less what the test's own earlier calls will take."""
    agent, ran = version.agent.name, list[ToolCall]()

    def taken(call: ToolCall) -> Iterator[Claim]:
        if tool := version.tools.get(call.tool):
            rules = covering(version.agent.policies, tool.name)
            hashed = engine.vault.key.hash
            with suppress(BadInput):  # then the loop refuses it, whatever the totals
                yield from claims.claims_of(rules, tool, call.arguments, situation, hashed)
            yield claims.running_cost(tool.cost, None, situation)

    for call in calls:
        if call.used is None:
            ran += [call] if call.status in ("ok", "unknown") else []
        elif call.used.kind == "rate":
            own = sum(each.tool == call.tool for each in ran)
            _mark_calls(conn, engine, version, call.tool, call.used.amount - own)
        else:
            for claim in taken(call):
                if (claim.period if claim.tool else "cost") == call.used.kind:
                    same = (c for each in ran for c in taken(each) if c.tool == claim.tool)
                    own = sum(c.amount for c in same if c.name == claim.name)
                    have = own + totals.used(conn, agent, claim.tool, claim.name)
                    more = max(0, call.used.amount - have)
                    totals.add(conn, agent, claim.tool, claim.name, more)


def _mark_calls(conn: Connection, engine: Engine, version: Version, tool: str, count: int) -> None:
    agent, now = version.agent.name, engine.clock.now()
    rates = [rule.rate_limit for rule in covering(version.agent.policies, tool) if rule.rate_limit]
    window_ms = max((rate.per_seconds * 1000 for rate in rates), default=0)
    have, _ = totals.calls_since(conn, agent, tool, now - window_ms)
    for _ in range(min(count - have, _MOST_MARKS)):
        totals.mark_call(conn, agent, tool, now, _FOR_EVER_MS)
