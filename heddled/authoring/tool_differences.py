"""How the actions of two versions differ, in words."""

from collections.abc import Iterator

import msgspec

from heddled.authoring.differences import Difference
from heddled.definitions.rules import Policy
from heddled.definitions.values import Files, Lookup, Python, Skills, Tool, Version
from heddled.policies.verdicts import covering
from heddled.policies.words import listed
from heddled.record.labels import in_words

_TOPIC = "Actions"
_KEYS = {
    "url": "address",
    "to": "recipient",
    "join": "way of sending lists",
    "basic_auth": "user or password",
    "oauth": "OAuth sign-in",
}
_PARTS = {
    "description": "its description",
    "input_schema": "its inputs",
    "output_schema": "what it returns",
    "cost": "its cost",
    "timeout_s": "its time limit",
}


def of_tools(old: Version, new: Version) -> Iterator[Difference]:
    for name, tool in new.tools.items():
        if isinstance(tool.config, Skills):  # told skill by skill
            continue
        before = old.tools.get(name)
        if before is None:
            yield Difference(_TOPIC, f"It gains {quoted(name)}.", after=tool.description)
        else:
            yield from _changed(quoted(name), before, tool)
        if _unguarded(new, name) and not (before and _unguarded(old, name)):
            words = f"{quoted(name)} can change things, and no rule holds it back."
            yield Difference(_TOPIC, words, loosens=True)
    for name in sorted(old.tools.keys() - new.tools.keys()):
        if not isinstance(old.tools[name].config, Skills):
            yield Difference(_TOPIC, f"It loses {quoted(name)}.")


def quoted(name: str) -> str:
    return f"“{in_words(name)}”"


def _changed(name: str, old: Tool, new: Tool) -> Iterator[Difference]:
    parts = [words for part, words in _PARTS.items() if getattr(old, part) != getattr(new, part)]
    if parts := [*_workings(old, new), *parts]:
        yield Difference(_TOPIC, f"{name} changed: {listed(parts)}.")
    if new.read_only and not old.read_only:
        words = f"{name} is now marked as only reading, so it may be run again after a crash."
        yield Difference(_TOPIC, words, loosens=True)
    if old.read_only and not new.read_only:
        yield Difference(_TOPIC, f"{name} is now marked as changing things.")
    if old.untrusted != new.untrusted:
        now = "now counts" if new.untrusted else "no longer counts"
        words = f"What {name} returns {now} as outside words."
        yield Difference(_TOPIC, words, loosens=old.untrusted, tightens=new.untrusted)


def _workings(old: Tool, new: Tool) -> Iterator[str]:
    """Files are compared by content, since renaming an action moves them."""
    match old.config, new.config:
        case Python() as was, Python() as now:
            had, has = ([f.digest for f in (c.handler, *c.modules)] for c in (was, now))
            if had != has:
                yield "its code"
        case Lookup() as was, Lookup() as now:
            yield from _lookups(was, now)
        case Files(), Files():
            pass  # follows from the assistant's folder and triggers, which are told by themselves
        case was, now if type(was) is not type(now):
            yield "what kind of action it is"
        case was, now:
            had_keys, has_keys = msgspec.structs.asdict(was), msgspec.structs.asdict(now)
            for key in (key for key in has_keys if had_keys[key] != has_keys[key]):
                yield "its " + _KEYS.get(key, key.replace("_", " "))


def _lookups(was: Lookup, now: Lookup) -> Iterator[str]:
    if (was.file and was.file.digest) != (now.file and now.file.digest):
        yield "its lookup file"
    if was.table != now.table:
        yield "its list"
    if (was.key, was.column, was.default) != (now.key, now.column, now.default):
        yield "how it looks things up"


def _unguarded(version: Version, name: str) -> bool:
    rules = covering(version.agent.policies, name)
    return not version.tools[name].read_only and not any(map(_holds_back, rules))


def _holds_back(rule: Policy) -> bool:
    """Hiding values and capping running costs do not."""
    allows = rule.allow_channels is not None or rule.allow_callers is not None
    refuses = rule.deny or rule.deny_channels or rule.deny_callers
    limits = rule.rate_limit or rule.once_per or (rule.budget and rule.budget.amount)
    return bool(allows or refuses or limits or rule.approval)
