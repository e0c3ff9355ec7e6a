"""Where a replay differs from its recording, in the order in which it happened. Pure."""

from collections.abc import Collection, Iterator, Sequence
from itertools import combinations, zip_longest
from typing import Literal

from msgspec import Struct

from heddled.policies.words import listed
from heddled.record.calls import Arguments
from heddled.record.labels import in_words
from heddled.record.redaction import Hiding
from heddled.record.walking import as_text
from heddled.replay.script import Approval, Exchange, Script, ToolCall, likeness

Pair = tuple[ToolCall | None, ToolCall | None]  # as recorded, and now
_LONGEST_VALUE = 80


class Difference(Struct, frozen=True, omit_defaults=True):
    kind: Literal["action", "gate", "error", "check"]
    sentence: str
    exchange: int  # counts from 0
    fails: bool = True


def differences(old: Script, new: Script) -> Iterator[Difference]:
    for place, (then, now) in enumerate(zip_longest(old.exchanges, new.exchanges)):
        if now is None:
            yield Difference("error", "The replay did not get as far as this message.", place)
            break
        yield from _in_exchange(then, now, place, old.ignore)
    for sentence in _no_longer_hidden(old.hides, new.hides):
        yield Difference("gate", sentence, 0)


def paired(old: Sequence[ToolCall], new: Sequence[ToolCall], ignore: Collection[str]) -> list[Pair]:
    """Equivalent calls first, then what is left of one tool. In the replay's order."""
    left, found = list(old), dict[int, ToolCall]()
    for key in (lambda a: likeness(a.tool, a.arguments, ignore), lambda a: a.tool):
        for place, call in enumerate(new):
            twin = next((each for each in left if key(each) == key(call)), None)
            if twin and place not in found:
                left.remove(twin)
                found[place] = twin
    return [*((found.get(at), now) for at, now in enumerate(new)), *((then, None) for then in left)]


def changed_inputs(old: ToolCall, new: ToolCall, ignore: Collection[str]) -> list[str]:
    names = {**old.arguments, **new.arguments}
    return [name for name in names if _only(old, name, ignore) != _only(new, name, ignore)]


def loosened(old: Script, new: Script) -> list[str]:
    """Safeguards that the recording met and the replay did not, even in calls that have changed."""
    found = [
        sentence
        for then, now in zip(old.exchanges, new.exchanges, strict=False)
        for was, call in paired(then.calls, now.calls, old.ignore)
        if was and call
        for sentence, is_looser in _other_gates(was, call)
        if is_looser
    ]
    return list(dict.fromkeys([*found, *_no_longer_hidden(old.hides, new.hides)]))


def _is_looser(old: ToolCall, new: ToolCall) -> bool:
    if "refused" in (old.status, new.status):
        return new.status != "refused"
    was, now = old.approval, new.approval
    if not (was and now):
        return was is not None
    wider = bool(was.approvers) and not set() < set(now.approvers) <= set(was.approvers)
    return wider or now.needed < was.needed


def _in_exchange(
    then: Exchange, now: Exchange, place: int, ignore: Collection[str]
) -> Iterator[Difference]:
    if now.error and not then.error:
        yield Difference("error", f"The assistant could not finish: {now.error}", place)
    pairs = paired(then.calls, now.calls, ignore)
    for old, new in pairs:
        if sentence := _other_call(old, new, ignore):
            yield Difference("action", sentence, place, fails=not then.wrong)
        # Other inputs can explain another gate, but must never hide that one has gone.
        for gate, is_looser in _other_gates(old, new) if old and new else ():
            if is_looser or not sentence:
                yield Difference("gate", gate, place)
    both = [(old, new) for old, new in pairs if old and new]
    for (old_a, new_a), (old_b, new_b) in combinations(both, 2):
        if new_a.step < new_b.step and old_a.step > old_b.step:
            sentence = f"It used {_named(new_a)} before {_named(new_b)}, which used to come first."
            yield Difference("action", sentence, place, fails=not then.wrong)
            break


def _other_call(old: ToolCall | None, new: ToolCall | None, ignore: Collection[str]) -> str | None:
    if old and not new:
        return f"It no longer uses {_named(old)}{_with(old.arguments)}."
    if new and not old:
        return f"It now uses {_named(new)}{_with(new.arguments)}, which it did not before."
    assert old and new
    changed = [
        f"{in_words(name).lower()} is {_value(new.arguments, name)}, "
        f"and was {_value(old.arguments, name)}"
        for name in changed_inputs(old, new, ignore)
    ]
    return f"It used {_named(new)} differently: {'; '.join(changed)}." if changed else None


def _other_gates(old: ToolCall, new: ToolCall) -> Iterator[tuple[str, bool]]:
    """The call's own and those within it, each with whether it is looser."""
    if sentence := _other_gate(old, new):
        yield sentence, _is_looser(old, new)
    for was, now in zip(old.within, new.within, strict=False):
        yield from ((f"In {_named(new)}: {s}", looser) for s, looser in _other_gates(was, now))


def _other_gate(old: ToolCall, new: ToolCall) -> str | None:
    name, was, now = _named(new), old.approval, new.approval
    if (old.status == "refused") != (new.status == "refused"):
        if old.status == "refused":
            return f"A gate has disappeared: {name} used to be refused, and is not any more."
        return f"A rule now refuses {name}: {new.error}"
    if was and not now:
        return f"A gate has disappeared: {name} used to wait for approval, and no longer does."
    if now and not was:
        return f"{name} now waits for approval, which it did not before."
    if was and now and _demand(was) != _demand(now):
        return f"{name} now needs {_demand(now)}, and used to need {_demand(was)}."
    if (old.status == "not_run") != (new.status == "not_run"):
        return (
            f"{name} was not run: {new.error}" if new.status == "not_run" else f"{name} now runs."
        )
    return None


def _no_longer_hidden(old: Hiding, new: Hiding) -> list[str]:
    fields = {name for tool, name in old.fields - new.fields if ("*", name) not in new.fields}
    patterns = [f"the pattern {pattern}" for pattern in sorted(old.patterns - new.patterns)]
    shown = [*sorted(old.kinds - new.kinds), *sorted(fields), *patterns]
    return [f"The rules no longer hide {listed(shown)}."] if shown else []


def _demand(approval: Approval) -> str:
    count = "1 approval" if approval.needed == 1 else f"{approval.needed} approvals"
    return f"{count} from {', '.join(sorted(approval.approvers)) or 'anyone'}"


def _only(call: ToolCall, name: str, ignore: Collection[str]) -> str:
    return likeness(call.tool, {k: v for k, v in call.arguments.items() if k == name}, ignore)


def _named(call: ToolCall) -> str:
    return f"“{in_words(call.tool)}”"


def _with(arguments: Arguments) -> str:
    given = [f"{in_words(name).lower()} {_value(arguments, name)}" for name in arguments]
    return f" with {listed(given)}" if given else ""


def _value(arguments: Arguments, name: str) -> str:
    if name not in arguments:
        return "left out"
    text = " ".join(as_text(arguments[name]).split())
    text = text if len(text) <= _LONGEST_VALUE else f"{text[:_LONGEST_VALUE]}…"
    return f"“{text}”" if isinstance(arguments[name], str) else text
