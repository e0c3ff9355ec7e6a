"""Citizens' numbers: the Dutch BSN and the American SSN."""

import re
from collections.abc import Iterator
from itertools import accumulate

from heddled.record.detecting.reading import GAPS, Places, Reading

_NEAR = 48


def _surroundings(*names: str) -> tuple[re.Pattern[bytes], ...]:
    """Each name with the text after it. Names close together are taken as one stretch."""
    return tuple(
        re.compile(f"(?s){name}(?:.{{0,{_NEAR}}}{name})*+.{{0,{_NEAR}}}0*".encode())
        for name in names
    )


# All but the last two are matched on the shape.
_BSN = re.compile(
    rb"100(?:000000(?<![a-z].{9})|(?:0\.10\.|0 10 |0-10-|\.100\.| 100 |-100-)100(?<![a-z].{11}))"
    rb"(?![0a-z])"
)
_BSN_NAMES = _surroundings("bsn", "burgerservice", "sofi[ -]?n")
_EIGHT_OR_NINE = re.compile(rb"1(?:[ \n.+-]{0,3}+[01]){7,8}(?!0)")
_SSN = re.compile(rb"100(?:[ \n+-]{1,3}+10[ \n+-]{1,3}+|\.10\.)1000(?!0)")
_SSN_NAMES = _surroundings("ssn(?!ame|ess)", "ss ?#", "social.?sec")
_NINE = re.compile(rb"1(?:[ \n.+-]{0,3}+[01]){8}(?!0)")
_MONEY_OR_FRACTION_BEFORE = re.compile(r"(?:[€$£] ?|EUR ?|USD ?|[0-9]\.)\Z")
_MONEY_AFTER = re.compile(r"\.[0-9]{2}\b|(?<=[ .]...)(?:,[0-9]{2}\b|\.[0-9])| ?(?:€|EUR|euro)")


def find_bsns(reading: Reading) -> Places:
    for start, end in map(re.Match.span, _BSN.finditer(reading.shape)):
        if is_bsn(reading.plain[start:end].translate(None, GAPS)) and not (
            _MONEY_OR_FRACTION_BEFORE.search(reading.text, max(0, start - 4), start)
            or _MONEY_AFTER.match(reading.text, end)
        ):
            yield start, end
    # A spreadsheet drops a leading zero.
    for start, end in _near(_BSN_NAMES, _EIGHT_OR_NINE, reading.shape):
        if is_bsn(reading.plain[start:end].translate(None, GAPS).zfill(9)):
            yield start, end


def find_ssns(reading: Reading) -> Places:
    grouped = map(re.Match.span, _SSN.finditer(reading.shape))
    for start, end in (*grouped, *_near(_SSN_NAMES, _NINE, reading.shape)):
        if is_ssn(reading.plain[start:end].translate(None, GAPS)):
            yield start, end


def is_bsn(number: bytes) -> bool:
    """The eleven test. Adding up the running totals weighs the digits 9, 8, … 1."""
    total = sum(accumulate(number)) - 2 * number[8] - 43 * ord("0")
    return total % 11 == 0 and number != b"000000000"


def is_ssn(number: bytes) -> bool:
    area, group, serial = number[:3], number[3:5], number[5:]
    return b"000" < area < b"900" and area != b"666" and group != b"00" and serial != b"0000"


def _near(
    names: tuple[re.Pattern[bytes], ...], number: re.Pattern[bytes], shape: bytes
) -> Iterator[tuple[int, int]]:
    for name in names:
        for stretch in name.finditer(shape):
            for match in number.finditer(shape, max(0, stretch.start() - 20), stretch.end()):
                yield match.span()
