"""Citizens' numbers: the Dutch BSN and the American SSN."""

import re
from itertools import accumulate

from heddled.record.detecting.reading import GAPS, NOT_DIGITS, Places, Reading

# These are matched on the shape. Each opens with a fixed string, and only then looks behind it.
_BSN_LAYOUTS = (
    re.compile(rb"000000000(?<![0a].{9})(?![0a])"),
    re.compile(
        rb"000 (?:(?<![0a].{4}) {0,2}000 {1,3}000|(?<=0.{4})(?<![0a].{5}) {0,2}00 {1,3}000)(?![0a])"
    ),
)
_SSN_LAYOUT = re.compile(rb"000 (?<!0.{4}) {0,2}00 {1,3}0000(?!0)")
_ANY_NINE = rb"(?<![0-9])[0-9](?:[ .+-]{0,3}[0-9]){%s}(?![0-9])"
_BSN_BY_NAME = re.compile(_ANY_NINE % b"7,8")
_SSN_BY_NAME = re.compile(_ANY_NINE % b"8")
_BSN_NAMES = (re.compile(rb"bsn"), re.compile(rb"burgerservice"), re.compile(rb"sofi[ -]?n"))
_SSN_NAMES = (re.compile(rb"ssn"), re.compile(rb"ss ?#"), re.compile(rb"social.?sec"))
_NEAR = 48
_MONEY_OR_FRACTION_BEFORE = re.compile(r"(?:[€$£] ?|EUR ?|USD ?|[0-9]\.)\Z")
_MONEY_AFTER = re.compile(r"[.,][0-9]{2}(?![0-9,])|\.[0-9]{3}| ?(?:€|EUR|euro)")


def find_bsns(reading: Reading) -> Places:
    for layout in _BSN_LAYOUTS:
        for match in layout.finditer(reading.shape):
            start, end = match.span()
            if start and reading.shape[start - 1] == ord("0"):
                start -= 1
            if is_bsn(reading.plain[start:end].translate(None, GAPS)) and not (
                _MONEY_OR_FRACTION_BEFORE.search(reading.text, max(0, start - 4), start)
                or _MONEY_AFTER.match(reading.text, end)
            ):
                yield start, end
    for match in _near(_BSN_NAMES, _BSN_BY_NAME, reading.plain):
        if is_bsn(match[0].translate(None, GAPS).zfill(9)):
            yield match.span()


def find_ssns(reading: Reading) -> Places:
    for match in _SSN_LAYOUT.finditer(reading.shape):
        if is_ssn(reading.plain[match.start() : match.end()].translate(None, GAPS)):
            yield match.span()
    for match in _near(_SSN_NAMES, _SSN_BY_NAME, reading.plain):
        if is_ssn(match[0].translate(None, NOT_DIGITS)):
            yield match.span()


def is_bsn(number: bytes) -> bool:
    """The eleven test. The sum of the running totals weighs the digits 9, 8, … 1."""
    total = sum(accumulate(number)) - 2 * number[8] - 43 * ord("0")
    return total % 11 == 0 and number != b"000000000"


def is_ssn(number: bytes) -> bool:
    area, group, serial = number[:3], number[3:5], number[5:]
    return b"000" < area < b"900" and area != b"666" and group != b"00" and serial != b"0000"


def _near(
    names: tuple[re.Pattern[bytes], ...], number: re.Pattern[bytes], plain: bytes
) -> list[re.Match[bytes]]:
    return [
        match
        for name in names
        for word in name.finditer(plain)
        for match in number.finditer(plain, max(0, word.start() - 20), word.end() + _NEAR)
    ]
