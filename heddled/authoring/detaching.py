"""Taking a tool or an agent out of an agent, with the rules that are about it alone.

Hidden kinds of value and caps on running costs hold for the whole agent, whichever tool their rule
names. They stay, as a rule for every tool.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from msgspec import structs

from heddled.authoring.references import references
from heddled.authoring.subjects import Subject
from heddled.definitions.editing import Change, KeyPath, Remove, Set
from heddled.definitions.rules import EVERY_TOOL, Budget, Policy
from heddled.policies.words import sentences
from heddled.record.calls import Json

_TOKENS = "max_tokens_per_session"


@dataclass(frozen=True)
class Parting:
    """What becomes of the rules that name a tool, in sentences."""

    going: list[str]
    staying: list[str]


def parting(rules: Sequence[Policy], tool: str) -> Parting:
    named = [rule for rule in rules if rule.tool == tool]
    return Parting(
        [sentence for rule in named for sentence in sentences(_going(rule))],
        [sentence for rule in named for sentence in sentences(_staying(rule))],
    )


def detaching(document: dict[str, Json], target: Subject, rules: Sequence[Policy]) -> list[Change]:
    """`rules` are the document's own as they were read; none when the agent is broken."""
    changes: list[Change] = []
    for reference in reversed(references(document, target)):
        place = reference.item
        if place[0] != "policies":
            changes.append(Remove(place))
            continue
        entries, index = document["policies"], int(place[1])
        entry = entries[index] if isinstance(entries, list) else entries
        changes += _widening(place, entry, rules[index] if rules else None)
    return changes


def _widening(place: KeyPath, entry: dict[str, Json], rule: Policy | None) -> Iterator[Change]:
    budget = entry["budget"] if isinstance(entry.get("budget"), dict) else {}
    running = not rule.budget.amount if rule and rule.budget else budget.get("amount") == "none"
    kept = ["redact"] if entry.get("redact") else []
    kept += ["budget", "when_untrusted"] if running or _TOKENS in budget else []
    if not kept:
        yield Remove(place)
        return
    yield Set((*place, "tool"), EVERY_TOOL)
    yield from (Remove((*place, key)) for key in entry if key not in ("tool", *kept))
    if not running:
        yield from (Remove((*place, "budget", key)) for key in budget if key != _TOKENS)


def _staying(rule: Policy) -> Policy:
    budget = rule.budget
    if budget and budget.amount:
        budget = Budget(tokens_per_session=budget.tokens_per_session)
    return Policy(
        EVERY_TOOL,
        when_untrusted=rule.when_untrusted,
        budget=budget,
        redact=rule.redact,
        redact_patterns=rule.redact_patterns,
    )


def _going(rule: Policy) -> Policy:
    money = rule.budget if rule.budget and rule.budget.amount else None
    budget = money and structs.replace(money, tokens_per_session=None)
    return structs.replace(rule, budget=budget, redact=(), redact_patterns=())
