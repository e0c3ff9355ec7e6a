"""Finds sensitive values in text, in time that grows in step with the text's length.

Every recorded string passes through here. The built-in kinds use `re`, with bounded repeats,
because RE2 gives up the interpreter's lock at each match and can wait milliseconds to regain it.
"""

import re
from collections.abc import Collection
from typing import NamedTuple

from heddled.record.detecting import cards, emails, ibans, identities, own_patterns, phones
from heddled.record.detecting.reading import Places, Reading

KINDS = ("iban", "creditcard", "email", "phone", "bsn", "ssn")

# Each finder, with the fewest digits that a text needs to hold such a value.
_FINDERS = {
    "iban": (ibans.find, 2),  # in some countries, all but the check digits may be letters
    "creditcard": (cards.find, 13),
    "email": (emails.find, 0),
    "bsn": (identities.find_bsns, 8),
    "ssn": (identities.find_ssns, 9),
    "phone": (phones.find, 7),
}
_SIGN_OF_A_VALUE = re.compile(r"[\d@＠]|&commat;")


class Span(NamedTuple):
    start: int
    end: int
    kind: str


def find(text: str, kinds: Collection[str], patterns: Collection[str] = ()) -> list[Span]:
    """What to hide, in order. Finds that overlap become one, of the kind that starts first."""
    found: list[Span] = []
    if not patterns and not (kinds and _SIGN_OF_A_VALUE.search(text)):
        return found
    reading = Reading(text)
    for kind, (finder, fewest_digits) in _FINDERS.items():
        if reading.digit_count >= fewest_digits and kind in kinds:
            found += _spans(finder(reading), kind, reading)
    for pattern in patterns:
        found += (Span(start, end, "pattern") for start, end in own_patterns.find(pattern, text))
        if reading.text != text:
            found += _spans(own_patterns.find(pattern, reading.text), "pattern", reading)
    return _merged(found) if len(found) > 1 else found


def _spans(places: Places, kind: str, reading: Reading) -> list[Span]:
    return [Span(reading.origin(start), reading.origin(end), kind) for start, end in places]


def _merged(found: list[Span]) -> list[Span]:
    first, *others = sorted(found, key=lambda span: (span.start, -span.end))
    merged = [first]
    for span in others:
        last = merged[-1]
        if span.start >= last.end:
            merged.append(span)
        elif span.end > last.end:
            merged[-1] = Span(last.start, span.end, last.kind)
    return merged
