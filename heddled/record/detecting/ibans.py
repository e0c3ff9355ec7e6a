"""Bank accounts: a country's own layout of an IBAN, and the remainder by 97."""

import re
from functools import cache
from string import ascii_lowercase

from stdnum import numdb

from heddled.record.detecting.reading import GAP, GAPS, WIDEST_GAP, Places, Reading

_OPENINGS = (re.compile(rb"aa00"), re.compile(rb"aa  {0,%d}+00" % (WIDEST_GAP - 1)))
_CLASSES = {"n": rb"[0-9]", "a": rb"[a-z]", "c": rb"[0-9a-z]"}
_AS_NUMBERS = {ord(letter): str(number) for number, letter in enumerate(ascii_lowercase, 10)}


def find(reading: Reading) -> Places:
    plain = reading.plain
    for opening in _OPENINGS:
        for start in map(re.Match.start, opening.finditer(reading.shape)):
            layout = _layout(plain[start : start + 2])
            if layout and (match := layout.match(plain, start)) and _adds_up(match[0]):
                yield match.span()


def _adds_up(written: bytes) -> bool:
    iban = written.translate(None, GAPS).decode()
    return int((iban[4:] + iban[:4]).translate(_AS_NUMBERS)) % 97 == 1


@cache
def _layout(country: bytes) -> re.Pattern[bytes] | None:
    """The registry writes `4!a10!n` for four letters and ten digits."""
    fields = numdb.get("iban").info(country.decode().upper())[0][1].get("bban")
    if not fields:
        return None
    return re.compile(
        country
        + b"".join(
            (b"%s{0,%d}+%s" % (GAP, WIDEST_GAP, _CLASSES[kind])) * int(count)
            for count, kind in re.findall(r"(\d+)!([nac])", "2!n" + fields)
        )
    )
