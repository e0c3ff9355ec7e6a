"""What the rules say of a call. Every rule that matches applies: refuse beats ask beats run."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from heddled.definitions.rules import EVERY_TOOL, Approval, Policy
from heddled.definitions.values import Served, Tool, Version
from heddled.policies import words
from heddled.policies.conditions import holds, surely_holds
from heddled.record.approvals import Demand
from heddled.record.calls import Arguments
from heddled.record.redaction import Hiding


@dataclass(frozen=True)
class Situation:
    """What rules may know of the conversation that a call is made in."""

    session_id: str
    channel: str
    caller: str | None
    untrusted: bool
    day: str


@dataclass(frozen=True)
class Gate:
    """Everything that the matching rules ask of an approval, taken together."""

    reason: str
    demands: tuple[Demand, ...] = (Demand(),)
    adapters: tuple[str, ...] = ()
    expires_s: int = Approval().expires_s


def covering(policies: Iterable[Policy], tool: str) -> list[Policy]:
    return [policy for policy in policies if policy.tool in (tool, EVERY_TOOL)]


def applies(policy: Policy, arguments: Arguments, situation: Situation) -> bool:
    if policy.when_untrusted and not situation.untrusted:
        return False
    return all(holds(condition, arguments) for condition in policy.when)


def refusal(rules: Sequence[Policy], situation: Situation) -> str | None:
    """`rules` are those that apply to the call."""
    reasons = (_refusal(words.as_worded(rule, rules), situation) for rule in rules)
    return min(filter(None, reasons), default=None)  # the same one, whatever their order


def gate(rules: Sequence[Policy], situation: Situation) -> Gate | None:
    asking = [
        (rule, rule.approval)
        for rule in rules
        if rule.approval
        and (rule.approval.always or _among(situation.caller, rule.approval.callers))
    ]
    if not asking:
        return None
    asks = [ask for _, ask in asking]
    reasons = {
        ask.reason or words.approval(words.as_worded(rule, rules), ask) for rule, ask in asking
    }
    demands = {(tuple(sorted({name.lower() for name in a.approvers})), a.needed) for a in asks}
    adapters = {name for ask in asks for name in ask.adapters or ("*",)}
    return Gate(
        reason=" ".join(sorted(reasons)),
        demands=tuple(Demand(*demand) for demand in sorted(demands)),
        adapters=() if adapters == {"*"} else tuple(sorted(adapters)),
        expires_s=min(ask.expires_s for ask in asks),
    )


def default_gate(
    policies: Iterable[Policy], tool: Tool, arguments: Arguments, situation: Situation
) -> Gate | None:
    """Nobody here wrote a server's tool, so it asks first until the owner says otherwise."""
    if tool.read_only or not isinstance(tool.config, Served):
        return None
    for rule in covering(policies, tool.name):
        in_scope = rule.waives and (situation.untrusted or not rule.when_untrusted)
        if in_scope and all(surely_holds(condition, arguments) for condition in rule.when):
            return None
    return Gate(
        f"It comes from the MCP server {tool.config.server.name}, whose actions wait for approval "
        "unless they are marked as only reading or a rule lets them run."
    )


def hiding_of(policies: Iterable[Policy]) -> Hiding:
    """A kind of value is hidden in the whole conversation, whichever tool its rule names.

    What a tool is given or returns also passes through the question and the reply.
    """
    hiding = Hiding()
    for policy in policies:
        if policy.redact or policy.redact_patterns or policy.redact_fields:
            fields = frozenset((policy.tool, name.lower()) for name in policy.redact_fields)
            hiding |= Hiding(frozenset(policy.redact), frozenset(policy.redact_patterns), fields)
    return hiding


def hiding_in(version: Version) -> Hiding:
    """With what the agents that it asks hide, since their questions and answers pass through it."""
    return hiding_of(rule for agent in (version.agent, *version.others) for rule in agent.policies)


def _refusal(rule: Policy, situation: Situation) -> str | None:
    channel, caller = situation.channel, situation.caller
    if rule.deny:
        return f"A rule forbids it. {words.denial(rule)}"
    not_allowed = rule.allow_channels is not None and channel not in rule.allow_channels
    if not_allowed or channel in rule.deny_channels:
        return (
            f"A rule does not allow it on the channel {channel}. {' '.join(words.channels(rule))}"
        )
    not_allowed = rule.allow_callers is not None and not _among(caller, rule.allow_callers)
    if not_allowed or _among(caller, rule.deny_callers):
        # Not the rule's own sentence, which would tell an outsider who the others are.
        who = f"the caller {caller}" if caller else "a conversation that no account or key began"
        return f"A rule does not allow it for {who}."
    return None


def _among(caller: str | None, names: Iterable[str]) -> bool:
    return any(name.lower() == caller for name in names)
