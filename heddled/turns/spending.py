"""Holding a call to its caps and rates: reserved with its intent, settled with its outcome."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

from heddled.definitions.rules import Policy, RateLimit
from heddled.definitions.values import Tool
from heddled.policies import claims, words
from heddled.policies.claims import Claim
from heddled.policies.verdicts import applies, covering
from heddled.record.calls import Arguments
from heddled.record.errors import Conflict
from heddled.record.events import Reservation, ToolCalled, Used
from heddled.record.money import Micros
from heddled.store import key_file, totals
from heddled.store.sessions import Session
from heddled.turns import purse, shared_budget
from heddled.turns.scene import Scene


class OverLimit(Conflict):
    """A cap or a rate has no room for the call."""

    def __init__(self, message: str, found: Used | None = None) -> None:
        super().__init__(message)
        self.found = found


@dataclass(frozen=True)
class Bill:
    claims: Sequence[Claim] = ()
    rate_window_s: int = 0  # the longest that a rate limit on this tool looks back
    simulated: bool = False

    @property
    def moved(self) -> Micros:
        return max((c.amount for c in self.claims if c.tool and c.period != "once"), default=0)


def books_of(session: Session, simulated: bool) -> str:
    """Whose totals count. Practice meets the real caps, but with totals of its own."""
    return f"{session.top} {session.agent}" if simulated else session.agent


def bill_for(
    scene: Scene, policies: list[Policy], tool: Tool, arguments: Arguments, simulated: bool
) -> Bill:
    """What the call would take. Raises when that is not there now, but takes nothing."""
    situation, rules = scene.situation(), covering(policies, tool.name)
    books = books_of(scene.session, simulated)
    wanted = claims.claims_of(rules, tool, arguments, situation, partial(_counted_as, scene))
    rates = [(rule, rule.rate_limit) for rule in rules if rule.rate_limit]
    booked_as = scene.booked_as(tool.name) if wanted or rates else tool.name
    wanted = [replace(claim, tool=booked_as) for claim in wanted]
    if tool.cost and not simulated:
        wanted.append(_running_cost(scene, policies, tool, arguments))
        wanted += [*_from_the_purse(scene, tool), *_from_workflows(scene, tool)]
    for claim in wanted:
        if claim.cap is not None and not claim.books:
            used = totals.used(scene.conn, books, claim.tool, claim.name)
            if used + claim.amount > claim.cap:
                raise OverLimit(
                    claim.refusal(used), Used(claim.period if claim.tool else "cost", used)
                )
    for rule, rate in rates:
        if applies(rule, arguments, situation):
            _check_rate(scene, books, booked_as, rate)
    return Bill(wanted, max((rate.per_seconds for _, rate in rates), default=0), simulated)


def _counted_as(scene: Scene, values: str) -> str:
    """Under another key every value would look new, and be paid again."""
    key = scene.engine.vault.key
    key_file.check_sure(scene.conn, key, "a rule cannot tell what has been done already")
    return key.hash(values)


def reserve(scene: Scene, tool: str, bill: Bill) -> tuple[Reservation, ...]:
    """For a bill made in this same transaction."""
    books = books_of(scene.session, bill.simulated)
    for claim in bill.claims:
        # The database has the last word. Were it to disagree, the whole commit is undone.
        whose = claim.books or books
        if not totals.add(scene.conn, whose, claim.tool, claim.name, claim.amount, claim.cap):
            raise OverLimit(claim.refusal(totals.used(scene.conn, whose, claim.tool, claim.name)))
    if bill.rate_window_s:
        tool, keep_ms = scene.booked_as(tool), bill.rate_window_s * 1000
        totals.mark_call(scene.conn, books, tool, scene.journal.now, keep_ms)
    return tuple(Reservation(c.tool, c.name, c.amount, c.books) for c in bill.claims)


def give_back(scene: Scene, reserved: Sequence[Reservation]) -> None:
    for each in reserved:
        totals.add(
            scene.conn, each.books or scene.session.agent, each.tool, each.total, -each.amount
        )


def give_back_call(scene: Scene, called: ToolCalled) -> None:
    give_back(scene, called.reserved)
    if called.rate_marked_at is not None:
        tool = scene.booked_as(called.tool)
        totals.unmark_call(scene.conn, scene.session.agent, tool, called.rate_marked_at)


def _running_cost(scene: Scene, policies: list[Policy], tool: Tool, arguments: Arguments) -> Claim:
    """Running costs are the agent's: one total, whichever tool the rule that caps it names."""
    situation, own, spent = scene.situation(), covering(policies, tool.name), scene.state.cost
    caps = claims.running_caps(
        rule for rule in policies if applies(rule, arguments if rule in own else {}, situation)
    )
    if caps.session is not None and spent + tool.cost > caps.session:
        raise OverLimit(claims.over_running("session", spent, caps.session, tool.cost))
    return claims.running_cost(tool.cost, caps.day, situation)


def _from_the_purse(scene: Scene, tool: Tool) -> list[Claim]:
    paying = purse.behind(scene)
    if paying and tool.cost > paying.room:
        raise OverLimit(paying.refusal())
    return [paying.claim(tool.cost)] if paying else []


def _from_workflows(scene: Scene, tool: Tool) -> list[Claim]:
    shares = [share for share in shared_budget.shares_of(scene) if not share.of_tokens]
    if short := next((share for share in shares if tool.cost > share.room), None):
        raise OverLimit(short.refusal(tool.cost))
    return [share.claim(tool.cost) for share in shares]


def _check_rate(scene: Scene, books: str, tool: str, rate: RateLimit) -> None:
    since = scene.journal.now - rate.per_seconds * 1000
    count, first = totals.calls_since(scene.conn, books, tool, since)
    if count >= rate.max_calls:
        raise OverLimit(
            f"Rate limit reached: it runs {words.rate(rate.max_calls, rate.per_seconds)}. "
            f"There is room again in {math.ceil((first - since) / 1000):,} s.",
            Used("rate", count),
        )
