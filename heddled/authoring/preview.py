"""What rules would do, asked of the verdicts that judge real calls. Nothing here writes."""

from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import tzinfo
from typing import Literal, Protocol

from sqlalchemy import Connection

from heddled.definitions.rules import EVERY_TOOL, Policy
from heddled.definitions.values import Tool, Version
from heddled.policies import claims, verdicts, words
from heddled.policies.claims import Claim
from heddled.policies.verdicts import Situation
from heddled.record.calls import Arguments
from heddled.record.clock import Millis, as_datetime
from heddled.record.errors import BadInput
from heddled.record.redaction import holds_marker
from heddled.store import totals
from heddled.store.past_calls import Past, PastCall
from heddled.tools.arguments import check_arguments

DAYS = 30

Verdict = Literal["runs", "waits", "refused"]


@dataclass(frozen=True)
class Trial:
    """One call, real or imagined."""

    tool: Tool
    arguments: Arguments
    situation: Situation
    at: Millis


@dataclass(frozen=True)
class Finding:
    rule: Policy
    verdict: Verdict
    reason: str = ""


@dataclass(frozen=True)
class Forecast:
    verdict: Verdict
    findings: list[Finding]  # of the rules that give this verdict
    totals: list[tuple[Claim, int]]  # each of today's caps that it counts towards, and its use


@dataclass(frozen=True)
class Hindsight:
    calls: int  # those of the rule's action
    stopped: list[tuple[PastCall, Finding]]  # newest first
    hidden: int  # left out, as the record hides a value that the rule looks at
    past: Past


class _Books(Protocol):
    def keyed_hash(self, text: str) -> str: ...
    def used(self, claim: Claim) -> int: ...
    def calls_since(self, tool: str, since: Millis) -> int: ...


@dataclass(frozen=True)
class RealBooks:
    conn: Connection
    agent: str
    hash: Callable[[str], str]

    def keyed_hash(self, text: str) -> str:
        return self.hash(text)

    def used(self, claim: Claim) -> int:
        return totals.used(self.conn, self.agent, claim.tool, claim.name)

    def calls_since(self, tool: str, since: Millis) -> int:
        return totals.calls_since(self.conn, self.agent, tool, since)[0]


@dataclass
class _ReplayedBooks:
    totals: Counter[tuple[str, str]] = field(default_factory=Counter)
    moments: dict[str, list[Millis]] = field(default_factory=lambda: defaultdict(list))

    def keyed_hash(self, text: str) -> str:
        return text

    def used(self, claim: Claim) -> int:
        return self.totals[claim.tool, claim.name]

    def calls_since(self, tool: str, since: Millis) -> int:
        return len(self.moments[tool]) - bisect_right(self.moments[tool], since)

    def enter(self, rules: Sequence[Policy], trial: Trial) -> None:
        self.moments[trial.tool.name].append(trial.at)
        for claim in _claims(rules, trial, self):
            self.totals[claim.tool, claim.name] += claim.amount


def forecast(policies: Sequence[Policy], trial: Trial, books: RealBooks) -> Forecast:
    """What would happen to this call now, at the start of a conversation."""
    rules = verdicts.covering(policies, trial.tool.name)
    findings = [_judge(rule, trial, books) for rule in rules]
    try:
        wanted = _claims(rules, trial, books)
    except BadInput:  # a finding says so already
        wanted = []
    for rule, claim in _running_costs(policies, trial):
        wanted.append(claim)
        if reason := _over(claim, books):
            findings.append(Finding(rule, "refused", reason))
    refusals = [finding for finding in findings if finding.verdict == "refused"]
    stopping = refusals or [finding for finding in findings if finding.verdict == "waits"]
    gate = verdicts.default_gate(policies, trial.tool, trial.arguments, trial.situation)
    if gate and not stopping:
        stopping = [Finding(Policy(trial.tool.name), "waits", gate.reason)]
    daily = [(c, books.used(c)) for c in wanted if c.cap is not None and c.period == "day"]
    return Forecast(stopping[0].verdict if stopping else "runs", stopping, daily)


def hindsight(
    rule: Policy, others: Sequence[Policy], version: Version, past: Past, zone: tzinfo
) -> Hindsight:
    """Replays the past under `rule`. What `others` refuse uses up nothing, as in real life."""
    books, count, hidden, stopped = _ReplayedBooks(), 0, 0, []
    looked_at = _inputs_looked_at(rule)
    for call in past.calls:
        tool = version.tools.get(call.tool)
        if tool is None or rule.tool not in (call.tool, EVERY_TOOL) or not _is_whole(tool, call):
            continue
        if any(holds_marker(call.arguments.get(name)) for name in looked_at):
            hidden += 1
            continue
        session, day = call.session, as_datetime(call.at, zone).date().isoformat()
        situation = Situation(session.top, session.channel, session.caller, call.untrusted, day)
        trial = Trial(tool, call.arguments, situation, call.at)
        rules = [rule, *verdicts.covering(others, tool.name)]
        findings = [_judge(each, trial, books) for each in rules]
        count += 1
        if findings[0].verdict != "runs":
            stopped.append((call, findings[0]))
        if not call.came_to_nothing and all(f.verdict != "refused" for f in findings):
            books.enter(rules, trial)
    return Hindsight(count, stopped[::-1], hidden, past)


def _judge(rule: Policy, trial: Trial, books: _Books) -> Finding:
    applies = verdicts.applies(rule, trial.arguments, trial.situation)
    refusal = verdicts.refusal([rule], trial.situation) if applies else None
    if reason := refusal or next(_limits_hit(rule, trial, books, applies), None):
        return Finding(rule, "refused", reason)
    if applies and (gate := verdicts.gate([rule], trial.situation)):
        return Finding(rule, "waits", gate.reason)
    return Finding(rule, "runs")


def _limits_hit(rule: Policy, trial: Trial, books: _Books, applies: bool) -> Iterator[str]:
    if rule.budget or rule.once_per:
        try:
            yield from filter(None, [_over(each, books) for each in _claims([rule], trial, books)])
        except BadInput as error:
            yield str(error)
    if applies and (rate := rule.rate_limit):
        since = trial.at - rate.per_seconds * 1000
        if books.calls_since(trial.tool.name, since) >= rate.max_calls:
            yield f"Rate limit reached: it runs {words.rate(rate.max_calls, rate.per_seconds)}."


def _claims(rules: Sequence[Policy], trial: Trial, books: _Books) -> list[Claim]:
    return claims.claims_of(rules, trial.tool, trial.arguments, trial.situation, books.keyed_hash)


def _over(claim: Claim, books: _Books) -> str | None:
    if claim.cap is None:
        return None
    used = books.used(claim)
    return claim.refusal(used) if used + claim.amount > claim.cap else None


def _running_costs(policies: Sequence[Policy], trial: Trial) -> Iterator[tuple[Policy, Claim]]:
    """One total for the agent, whichever tool the rule that caps it names."""
    tool, situation = trial.tool, trial.situation
    for rule in policies if tool.cost else ():
        arguments = trial.arguments if rule.tool in (tool.name, EVERY_TOOL) else {}
        if verdicts.applies(rule, arguments, situation):
            caps = claims.running_caps([rule])
            yield rule, claims.running_cost(tool.cost, caps.day, situation)
            yield rule, Claim("", "no conversation yet", tool.cost, caps.session, "session")


def _inputs_looked_at(rule: Policy) -> set[str]:
    counted = (rule.budget.amount, rule.budget.per) if rule.budget else ()
    return {*(each.input for each in rule.when), *rule.once_per, *filter(None, counted)}


def _is_whole(tool: Tool, call: PastCall) -> bool:
    """A call with unusable inputs never gets as far as the rules."""
    if call.admitted or holds_marker(call.arguments):
        return True
    try:
        check_arguments(tool, call.arguments)
    except BadInput:
        return False
    return True
