"""Whether a rule's `when` holds. What cannot be judged holds, so that doubt never skips a rule."""

import operator
import re
import unicodedata
from decimal import Decimal

from heddled.definitions.rules import Condition, Operator
from heddled.record.calls import Arguments, Json

_ORDER = {
    "above": operator.gt,
    "at_least": operator.ge,
    "below": operator.lt,
    "at_most": operator.le,
}
_PAIRS: dict[Operator, Operator] = {
    "above": "at_most",
    "below": "at_least",
    "is": "is_not",
    "one_of": "not_one_of",
    "ends_with": "not_ends_with",
}
_OPPOSITES = _PAIRS | {second: first for first, second in _PAIRS.items()}
_PLAIN_NUMBER = re.compile(r"-?[0-9]{1,30}(\.[0-9]{1,30})?")
# 1.500 is fifteen hundred in half of Europe.
_MAYBE_THOUSANDS = re.compile(r"-?[1-9][0-9]{0,2}\.[0-9]{3}")
_NEGATIVE = ("is_not", "not_one_of", "not_ends_with")
_NAMED_ADDRESS = re.compile(r"(?P<name>[^<>@]*)<(?P<address>[^<>]*)>")


def holds(condition: Condition, arguments: Arguments) -> bool:
    """Of a list, or of several addresses in one text, one item is enough."""
    values = _items(arguments.get(condition.input))
    return not values or any(_holds_for(condition, value) for value in values)


def surely_holds(condition: Condition, arguments: Arguments) -> bool:
    """For what lifts a safeguard: it must hold of every item, and beyond doubt."""
    opposite = Condition(condition.input, _OPPOSITES[condition.operator], condition.value)
    return not holds(opposite, arguments)


def judged(condition: Condition, value: Json) -> bool | None:
    """For a step, which neither runs nor is skipped on a guess: None when it cannot be told."""
    if isinstance(value, list):
        each = [judged(condition, item) for item in value]
        if condition.operator in _NEGATIVE:
            return False if False in each else None if None in each else True
        return True if True in each else None if None in each else False
    return _compare(condition, value)


def as_number(value: Json) -> Decimal | None:
    if isinstance(value, str):
        text = value.strip()
        plain = _PLAIN_NUMBER.fullmatch(text) and not _MAYBE_THOUSANDS.fullmatch(text)
        return Decimal(text) if plain else None
    if isinstance(value, bool) or not isinstance(value, int | float):
        return None
    number = Decimal(str(value))
    return number if number.is_finite() else None


def plain_text(text: str) -> str:
    """Without case, spaces or what cannot be seen: an IBAN in groups is the same IBAN."""
    text = unicodedata.normalize("NFKC", text).casefold()
    return "".join("".join(c for c in text if unicodedata.category(c) != "Cf").split())


def _items(value: Json) -> list[Json]:
    if isinstance(value, list):
        return [item for each in value for item in _items(each) or [None]]
    return [value]


def _holds_for(condition: Condition, value: Json) -> bool:
    whole = _compare(condition, value)
    if not isinstance(value, str) or "@" not in value:
        return whole is not False
    addresses, names = _addresses(value)
    if condition.operator not in _NEGATIVE:
        return whole is True or any(_compare(condition, p) is not False for p in addresses + names)
    if whole is False and condition.operator != "not_ends_with":  # "Food @ Work" is one name
        return False
    return any(_compare(condition, address) is not False for address in addresses)


def _addresses(text: str) -> tuple[list[str], list[str]]:
    """The parts of a list of addresses, and apart from those, the names in `Jo <jo@a.test>`."""
    addresses, names = [], []
    for part in filter(None, map(str.strip, re.split(r"[,;\n]", text))):
        if named := _NAMED_ADDRESS.fullmatch(part):
            part = named["address"]
            names.append(named["name"].strip(' "'))
        addresses += part.split() if part.count("@") > 1 else [part]
    return addresses, names


def _compare(condition: Condition, value: Json) -> bool | None:
    """None when the value cannot be compared."""
    name, wanted = condition.operator, condition.value
    if name in _ORDER:
        number, limit = as_number(value), as_number(wanted)
        return None if number is None or limit is None else bool(_ORDER[name](number, limit))
    test = _ends_with if name.endswith("ends_with") else _equals
    results = [
        test(value, one) for one in (wanted if isinstance(wanted, list | tuple) else [wanted])
    ]
    if None in results and True not in results:
        return None
    return (True in results) != (name in _NEGATIVE)


def _equals(value: Json, wanted: Json) -> bool | None:
    if isinstance(value, str) and isinstance(wanted, str):
        return plain_text(value) == plain_text(wanted)
    if isinstance(value, bool) and isinstance(wanted, bool):
        return value == wanted
    number, other = as_number(value), as_number(wanted)
    return None if number is None or other is None else number == other


def _ends_with(value: Json, wanted: Json) -> bool | None:
    if not isinstance(value, str) or value.count("@") > 1:
        return None
    return plain_text(value).endswith(plain_text(str(wanted)))
