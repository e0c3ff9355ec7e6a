"""Which entries of a map or list live on in its new value."""

import difflib
from collections.abc import Iterator
from dataclasses import dataclass, field

from heddled.definitions.editing.reading import identity
from heddled.definitions.editing.spans import Entry, Span
from heddled.record.calls import Json

Added = list[tuple[str | None, Json]]


@dataclass
class Fate:
    entry: Entry
    stays: bool = False
    value: Json = None
    then: Added = field(default_factory=list)  # what is new directly after it


def pair(span: Span, wanted: Json) -> tuple[Added, list[Fate]]:
    """What is new before all that stays, and the fate of each entry. Keys keep their order."""
    first: Added = []
    fates = [Fate(entry) for entry in span.entries]
    added = first
    for place, key, value in (_by_key if isinstance(wanted, dict) else _by_likeness)(span, wanted):
        if place is None:
            added.append((key, value))
        else:
            fates[place].stays, fates[place].value = True, value
            added = fates[place].then
    return first, fates


def _by_key(span: Span, wanted: Json) -> Iterator[tuple[int | None, str | None, Json]]:
    places = {entry.key: place for place, entry in enumerate(span.entries)}
    return ((places.get(key), key, value) for key, value in wanted.items())


def _by_likeness(span: Span, wanted: Json) -> Iterator[tuple[int | None, str | None, Json]]:
    old, new = [identity(each) for each in span.value], [identity(each) for each in wanted]
    stretches = difflib.SequenceMatcher(None, old, new).get_opcodes()
    if len(old) == len(new) and sum(a != b for a, b in zip(old, new, strict=True)) == 1:
        # Changed in place, even if it now equals its neighbour.
        stretches = [("replace", 0, len(old), 0, len(new))]
    for _, start, stop, new_start, new_stop in stretches:
        places = iter(range(start, stop))
        for value in wanted[new_start:new_stop]:
            yield next(places, None), None, value
