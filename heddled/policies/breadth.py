"""Whether one `when` surely holds for every call that another holds for."""

from collections.abc import Sequence

from heddled.definitions.rules import Condition
from heddled.policies.conditions import as_number, plain_text
from heddled.record.calls import Json

_UPWARD, _DOWNWARD = ("above", "at_least"), ("below", "at_most")
_AMONG, _NOT_AMONG = ("is", "one_of"), ("is_not", "not_one_of")


def takes_in(wide: Sequence[Condition], narrow: Sequence[Condition]) -> bool:
    return all(any(_follows(given, wanted) for given in narrow) for wanted in wide)


def alternatives(when: Sequence[Condition]) -> list[tuple[Condition, ...]]:
    """A condition with several values as one `when` for each, since two rules can say the same."""
    for index, condition in enumerate(when):
        if condition.operator in (*_AMONG, "ends_with") and len(values := _values(condition)) > 1:
            rest = (*when[:index], *when[index + 1 :])
            return [(*rest, Condition(condition.input, condition.operator, v)) for v in values]
    return [tuple(when)]


def _follows(given: Condition, wanted: Condition) -> bool:
    if given.input != wanted.input:
        return False
    both = {given.operator, wanted.operator}
    if both <= {*_UPWARD} or both <= {*_DOWNWARD}:
        return _within_bound(given, wanted)
    ours, theirs = ({_plain(value) for value in _values(each)} for each in (given, wanted))
    if both <= {*_AMONG}:
        return ours <= theirs
    if both <= {*_NOT_AMONG}:
        return theirs <= ours
    if both == {"ends_with"}:
        return _all_end_in(ours, theirs)
    return both == {"not_ends_with"} and _all_end_in(theirs, ours)


def _within_bound(given: Condition, wanted: Condition) -> bool:
    ours, theirs = as_number(given.value), as_number(wanted.value)
    if ours is None or theirs is None:
        return given == wanted
    if ours == theirs:
        return given.operator in ("above", "below") or wanted.operator == given.operator
    return (ours > theirs) == (given.operator in _UPWARD)


def _all_end_in(texts: set[tuple[bool, str]], endings: set[tuple[bool, str]]) -> bool:
    return all(any(text.endswith(ending) for _, ending in endings) for _, text in texts)


def _values(condition: Condition) -> list[Json]:
    value = condition.value
    return list(value) if isinstance(value, list | tuple) else [value]


def _plain(value: Json) -> tuple[bool, str]:
    return isinstance(value, str), plain_text(str(value))
