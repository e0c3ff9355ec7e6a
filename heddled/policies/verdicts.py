"""What an agent's rules say of a call. When in doubt, closed."""

from collections.abc import Iterable

from heddled.definitions.rules import EVERY_TOOL, Policy


def refusal(policies: Iterable[Policy], tool: str) -> str | None:
    """A rule that cannot be enforced refuses every call that it covers; none is ignored."""
    covering = [policy for policy in policies if policy.tool in (tool, EVERY_TOOL)]
    if any(policy.deny for policy in covering):
        return f"A rule does not allow {tool}."
    if covering:
        return f"{tool} has a rule that this version of Heddled cannot enforce."
    return None


def unenforceable(policies: Iterable[Policy]) -> str | None:
    """Redaction and caps on running costs cover whole conversations, not single calls."""
    for policy in policies:
        if policy.redact or policy.redact_patterns or policy.redact_fields:
            return "It has a redaction rule that this version of Heddled cannot enforce."
        if policy.budget and (policy.budget.amount is None or policy.budget.tokens_per_session):
            return "It has a spending cap that this version of Heddled cannot enforce."
    return None
