"""Rules that would still be read without an error after a tool changes, but mean another thing."""

from collections.abc import Iterator

from heddled.definitions.decoding import decode
from heddled.definitions.policy_entries import DEFAULT_AMOUNT
from heddled.definitions.problems import Problem
from heddled.definitions.rules import EVERY_TOOL, Policy
from heddled.definitions.values import Tool, Version
from heddled.policies.verdicts import covering
from heddled.policies.words import sentences
from heddled.record.labels import in_words

_ADD_FIRST = "Add the new name beside the old one, point the rule at it, then remove the old one."
_HIDE_FIRST = "Add the new name to what that rule hides first, or take the old one out of it."
_SAY_NONE = "If it should go on capping running costs, write 'amount: none' in its budget first."


def drift(before: Version, after: Version, path: str) -> list[Problem]:
    """For an agent whose own file, at `path`, stays as it is."""
    text = next(decode(file.content) for file in before.files if file.path == path)
    return [
        Problem(
            path,
            text.partition(word)[0].count("\n") + 1 if word in text else 1,
            f"A rule of {in_words(before.agent.name)} {what}. It says: {' '.join(sentences(rule))}",
            fix,
        )
        for rule, word, what, fix in (*_flipped(before, after), *_unmatched(before, after))
    ]


Finding = tuple[Policy, str, str, str]  # the rule, a word on its line, what happens, the fix


def _flipped(before: Version, after: Version) -> Iterator[Finding]:
    """A cap that names no input counts `amount_eur` only for as long as there is one."""
    for old, new in zip(before.agent.policies, after.agent.policies, strict=True):
        if not old.budget or not new.budget or old.budget.amount == new.budget.amount:
            continue
        if old.budget.amount:
            what = f"would stop counting '{old.budget.amount}' and cap running costs instead"
            yield old, "budget", what, _ADD_FIRST
        else:
            what = f"would stop capping running costs and count '{DEFAULT_AMOUNT}' instead"
            yield old, "budget", what, _SAY_NONE


def _unmatched(before: Version, after: Version) -> Iterator[Finding]:
    for name, old in before.tools.items():
        new = after.tools.get(name, old)
        for rule in covering(before.agent.policies, name):
            yield from _unhidden(rule, old, new)
            if rule.tool == EVERY_TOOL:  # one that names the tool is an error without its input
                yield from _passed_over(rule, old, new)


def _unhidden(rule: Policy, old: Tool, new: Tool) -> Iterator[Finding]:
    hidden = {name.lower() for name in rule.redact_fields}
    for part in ("input_schema", "output_schema"):
        had, has = ({name.lower() for name in _fields(tool, part)} for tool in (old, new))
        gained = has - had
        # A rule for every tool need not change because one of them drops a field.
        harmless = gained <= hidden if gained else rule.tool == EVERY_TOOL
        for name in () if harmless else sorted(hidden & (had - has)):
            what = f"hides '{name}', which {in_words(old.name)} would no longer have"
            yield rule, "redact_fields", what, _HIDE_FIRST


def _passed_over(rule: Policy, old: Tool, new: Tool) -> Iterator[Finding]:
    had, has = _fields(old, "input_schema"), _fields(new, "input_schema")
    counted = (rule.budget.amount, rule.budget.per) if rule.budget else ()
    named = {*counted, *rule.once_per, *(condition.input for condition in rule.when)}
    for name in sorted((had - has) & named) if has - had else ():
        what = f"goes by '{name}', which {in_words(old.name)} would no longer have"
        yield rule, name, what, _ADD_FIRST


def _fields(tool: Tool, part: str) -> set[str]:
    return set((getattr(tool, part) or {}).get("properties", {}))
