"""What can be asked of a document, and what each request means for its value."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from decimal import Decimal

from heddled.definitions.editing.reading import CannotEdit
from heddled.definitions.editing.saved_text import checked_text
from heddled.definitions.nodes import MAX_DEPTH, Scalar
from heddled.definitions.problems import quoted
from heddled.record.calls import Json
from heddled.record.errors import BadInput

KeyPath = tuple[str | int, ...]


@dataclass(frozen=True)
class Set:
    """Makes any parents that are missing."""

    path: KeyPath
    value: Json


@dataclass(frozen=True)
class Remove:
    """A key that is not there is left at that. Later items of a list move up."""

    path: KeyPath


@dataclass(frozen=True)
class Append:
    """Makes the list if it is missing."""

    path: KeyPath
    value: Json


Change = Set | Remove | Append


def changed(document: Json, change: Change) -> Json:
    """As when a file runs, one thing on its own counts as a list of one."""
    if isinstance(change, Remove) and not change.path:
        raise CannotEdit("The whole of a file cannot be removed from it.")
    return _changed(document, change.path, change)


def as_written(value: Json, depth: int = 1) -> Json:
    """The value that a file gives back for this one."""
    if depth > MAX_DEPTH:
        raise BadInput(f"A value can be nested at most {MAX_DEPTH} levels deep.")
    if isinstance(value, Mapping):
        return {checked_text(str(k)): as_written(v, depth + 1) for k, v in value.items()}
    if isinstance(value, list | tuple):
        return [as_written(each, depth + 1) for each in value]
    if value is None or isinstance(value, bool):
        return value
    if isinstance(value, int | float | Decimal):
        return _number(value)
    if isinstance(value, str):
        return checked_text(str(value))
    raise TypeError(f"A {type(value).__name__} cannot be written to a definition.")


def _number(number: int | float | Decimal) -> Json:
    """Digits that no float holds exactly stay text, which a key that takes a number accepts."""
    if not isinstance(number, int) and not math.isfinite(number):
        raise BadInput(f"{number} is not a number that a file can hold.")
    digits = f"{Decimal(str(number)):f}"
    if "." in digits:
        digits = digits.rstrip("0").removesuffix(".")
    return Scalar(0, digits, plain=True).value() if number else 0


def _changed(value: Json, path: KeyPath, change: Change) -> Json:
    if not path:
        assert not isinstance(change, Remove)
        new = as_written(change.value)
        return [*_as_list(value), new] if isinstance(change, Append) else new
    step, rest = path[0], path[1:]
    if isinstance(step, int):
        return _changed_item(value, step, rest, change)
    if isinstance(change, Remove) and not (isinstance(value, dict) and step in value):
        return value
    if not isinstance(value, dict | None):
        raise CannotEdit(f"The place for {quoted(step)} in this file holds something else.")
    entries = dict(value or {})
    if isinstance(change, Remove) and not rest:
        del entries[step]
    else:
        entries[checked_text(step)] = _changed(entries.get(step), rest, change)
    return entries


def _changed_item(value: Json, index: int, rest: KeyPath, change: Change) -> Json:
    items = _as_list(value)
    if index == len(items) and not isinstance(change, Remove):
        return [*items, _changed(None, rest, change)]
    if not 0 <= index < len(items):
        raise CannotEdit(f"There is no item {index + 1} in that list. Reload, and try again.")
    if isinstance(change, Remove) and not rest:
        return items[:index] + items[index + 1 :]
    items[index] = _changed(items[index], rest, change)
    stays_alone = not isinstance(value, list) and not isinstance(items[0], list | None)
    return items[0] if stays_alone else items


def _as_list(value: Json) -> list[Json]:
    if isinstance(value, list):
        return list(value)
    return [] if value is None else [value]
