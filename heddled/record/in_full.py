"""A call's arguments for whoever approves it. Unlike the account's summary, nothing is left out."""

from collections import Counter
from collections.abc import Collection, Iterator
from decimal import Decimal

from heddled.record.calls import Arguments, Json
from heddled.record.labels import AMOUNT, Detail, in_words, is_in_euros, without_euros


def in_full(arguments: Arguments, in_euros: Collection[str]) -> dict[str, list[Detail]]:
    """By name, each argument as one labelled value or, if it has parts, one for each of them."""
    return {
        name: list(_leaves(arguments[name], label, name in in_euros))
        for name, label in _labels(arguments, in_euros).items()
    }


def as_table(value: Json) -> list[list[str]] | None:
    """Rows that are to be written to a file. None unless a table shows all there is to them."""
    if not (isinstance(value, list) and value):
        return None
    if all(isinstance(row, dict) for row in value):
        names = list(dict.fromkeys(name for row in value for name in row))
        value = [names, *([row.get(name) for name in names] for row in value)]
    if not all(isinstance(row, list) for row in value):
        return None
    nested = any(isinstance(cell, dict | list) for row in value for cell in row)
    return None if nested else [[_plain(cell) for cell in row] for row in value]


def as_money(value: Json) -> str | None:
    """Never rounded: €40.004 is not €40.00."""
    if isinstance(value, dict | list) or not AMOUNT.fullmatch(str(value)):
        return None
    amount = Decimal(str(value))
    whole, _, part = f"{amount.copy_abs():,f}".partition(".")
    return f"{'-' if amount < 0 else ''}€{whole}.{part.rstrip('0'):0<2}"


def _labels(fields: Arguments, in_euros: Collection[str]) -> dict[str, str]:
    """Names that would read the same in words keep their own spelling."""
    labels = {
        name: in_words(without_euros(name) if name in in_euros and as_money(value) else name)
        for name, value in fields.items()
    }
    uses = Counter(labels.values())
    return {name: label if uses[label] == 1 else name for name, label in labels.items()}


def _leaves(value: Json, label: str, euros: bool) -> Iterator[Detail]:
    if isinstance(value, dict) and value:
        in_euros = set(filter(is_in_euros, value))
        for name, own in _labels(value, in_euros).items():
            yield from _leaves(value[name], f"{label} › {own}", name in in_euros)
    elif isinstance(value, list) and value:
        for number, item in enumerate(value, 1):
            yield from _leaves(item, f"{label} {number}", euros)
    else:
        yield Detail(label, (euros and as_money(value)) or _plain(value))


def _plain(value: Json) -> str:
    if isinstance(value, bool):
        return "Yes" if value else "No"
    return "" if value in (None, [], {}) else str(value)
