"""How an agent's rules changed, in sentences for the audit."""

from collections.abc import Iterator, Sequence

from heddled.definitions.rules import Policy
from heddled.policies.words import sentences


def rule_changes(before: Sequence[Policy], after: Sequence[Policy]) -> Iterator[str]:
    """Order does not matter to rules, so moving one is no change."""
    gone, new = list(before), []
    for rule in after:
        if rule in gone:
            gone.remove(rule)
        else:
            new.append(rule)
    for rule in new:
        old = next((each for each in gone if each.tool == rule.tool), None)
        if old is None:
            yield f"Added a rule: {_said(rule)}"
            continue
        gone.remove(old)
        if _said(old) == _said(rule):
            yield f"Changed the details of a rule: {_said(rule)}"
        else:
            yield f"Changed a rule. Before: {_said(old)} Now: {_said(rule)}"
    for rule in gone:
        yield f"Removed a rule: {_said(rule)}"


def _said(rule: Policy) -> str:
    return " ".join(sentences(rule))
