"""How an agent's rules changed: which became which, and that in sentences for the audit."""

from collections.abc import Iterator, Sequence

from msgspec import structs

from heddled.definitions.rules import Policy
from heddled.policies.words import sentences

Pair = tuple[Policy | None, Policy | None]


def rule_changes(before: Sequence[Policy], after: Sequence[Policy]) -> Iterator[str]:
    for old, new in paired(before, after):
        if old and new and said(old) == said(new):
            yield f"Changed the details of a rule: {said(new)}"
        elif old and new:
            yield f"Changed a rule. Before: {said(old)} Now: {said(new)}"
        elif new:
            yield f"Added a rule: {said(new)}"
        elif old:
            yield f"Removed a rule: {said(old)}"


def paired(before: Sequence[Policy], after: Sequence[Policy]) -> Iterator[Pair]:
    """Order does not matter to rules, so moving one is no change."""
    gone, new = list(before), []
    for rule in after:
        if rule in gone:
            gone.remove(rule)
        else:
            new.append(rule)
    for rule in new:
        same_tool = [each for each in gone if each.tool == rule.tool]
        old = max(same_tool, key=lambda each: len(_parts(each) & _parts(rule)), default=None)
        if old:
            gone.remove(old)
        yield old, rule
    yield from ((rule, None) for rule in gone)


def said(rule: Policy) -> str:
    return " ".join(sentences(rule))


def _parts(rule: Policy) -> set[str]:
    return {name for name, value in structs.asdict(rule).items() if value}
