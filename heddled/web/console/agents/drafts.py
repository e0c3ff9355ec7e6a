"""A form's values, and the fewest changes to a file that say what a person altered in them.

A draft is a frozen struct. Each field is a form's: `str` for text, `bool` for a tick, `frozenset`
for a group of ticks and `tuple` for a column of rows.
"""

from collections.abc import Iterator
from typing import TypeVar

from msgspec import Struct, structs

from heddled.definitions.editing import Append, Change, KeyPath, Remove, Set
from heddled.record.calls import Json
from heddled.record.errors import BadInput
from heddled.web.console.files import fingerprint
from heddled.web.console.numbers import read_number
from heddled.web.visit import Visit

Draft = TypeVar("Draft", bound=Struct)


def shown(draft: Struct) -> str:
    """For a form's hidden field `shown`, by which `posted` knows what was left alone."""
    return " ".join(_fingerprint(name, value) for name, value in structs.asdict(draft).items())


async def posted(request: Visit, current: Draft, *, whole: bool = False) -> Draft:
    """`current` with what the person altered, so that the rest never undoes another's change.

    With `whole`, every field counts as altered.
    """
    untouched = [] if whole else (await request.field("shown")).split()
    typed = {
        name: await _read(request, name, like) for name, like in structs.asdict(current).items()
    }
    altered = {name: v for name, v in typed.items() if _fingerprint(name, v) not in untouched}
    return structs.replace(current, **altered)


def changes(path: KeyPath, in_file: Json, before: Json, after: Json) -> Iterator[Change]:
    """`before` and `after` are the form's reading of the place; None is a key left out."""
    if before == after:
        return
    if after is None:
        yield Remove(path)
    elif isinstance(after, dict):
        in_file, before = in_file if isinstance(in_file, dict) else {}, before or {}
        for key in {**after, **before}:
            yield from changes((*path, key), in_file.get(key), before.get(key), after.get(key))
    elif isinstance(after, frozenset) and isinstance(in_file, list):
        gone = [at for at, item in enumerate(in_file) if item not in list(after)]
        yield from (Append(path, item) for item in sorted(after) if item not in in_file)
        yield from (Remove((*path, at)) for at in reversed(gone))
    else:
        yield Set(path, for_a_file(after))


def for_a_file(value: Json) -> Json:
    if isinstance(value, dict):
        return {key: for_a_file(each) for key, each in value.items()}
    return sorted(value) if isinstance(value, frozenset) else value


def given(**values: Json) -> dict[str, Json]:
    """Without what is empty or off. The number 0 is a value."""
    return {key: v for key, v in values.items() if v or (v == 0 and not isinstance(v, bool))}


def number(label: str, typed: str, *, euros: bool = False) -> int | float | None:
    try:
        return read_number(typed, euros=euros) if typed.strip() else None
    except BadInput as error:
        raise BadInput(f"{label}: {error}") from error


def lines(text: str) -> list[str]:
    return [line.strip() for line in text.split("\n") if line.strip()]


async def _read(request: Visit, name: str, like: object) -> object:
    values = await request.fields(name)
    if isinstance(like, frozenset):
        return frozenset(values)
    if isinstance(like, tuple):
        return tuple(value.strip() for value in values)
    return bool(values) if isinstance(like, bool) else "".join(values[:1]).strip()


def _fingerprint(name: str, value: object) -> str:
    plain = sorted(value) if isinstance(value, frozenset) else value
    return fingerprint(ascii((name, plain)))
