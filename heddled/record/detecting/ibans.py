"""Bank accounts: a country's own layout of an IBAN, and the remainder by 97."""

import re
from functools import cache
from itertools import groupby, product
from string import ascii_lowercase

from stdnum import numdb

from heddled.record.detecting.reading import GAP, GAPS, Places, Reading

_CLASSES = {"n": "[01]", "a": "[a-z]", "c": "[01a-z]"}
_AS_NUMBERS = {ord(letter): str(number) for number, letter in enumerate(ascii_lowercase, 10)}


def find(reading: Reading) -> Places:
    for opening in _opening().finditer(reading.shape):
        start, end = opening.span(opening.lastindex or 0)
        match = _layout(reading.shape[start:end]).match(reading.shape, start)
        if match and _adds_up(reading.plain[start : match.end()]):
            yield match.span()


def _adds_up(written: bytes) -> bool:
    iban = written.translate(None, GAPS).decode()
    return int((iban[4:] + iban[:4]).translate(_AS_NUMBERS)) % 97 == 1


@cache
def _countries() -> dict[str, str]:
    """The registry of IBANs writes `4!a10!n` for four letters and ten digits."""
    registry = numdb.get("iban")
    codes = map("".join, product(ascii_lowercase, repeat=2))
    entries = {code: registry.info(code.upper())[0][1] for code in codes}
    return {code: entry["bban"] for code, entry in entries.items() if entry}


@cache
def _opening() -> re.Pattern[bytes]:
    """Two check digits, looking back for the country: text has far fewer numbers than letters."""
    country = "|".join(
        f"{first}[{''.join(code[1] for code in codes)}]"
        for first, codes in groupby(_countries(), key=lambda code: code[0])
    )
    behind = "|".join(rf"(?<=({country})[ \n.+-]{{{gap}}}10)" for gap in range(3))
    return re.compile(f"10(?<![01]...)(?<![^a-z]{{3}}..)(?:{behind})".encode())


@cache
def _layout(country: bytes) -> re.Pattern[bytes]:
    fields = re.findall(r"(\d+)!([nac])", "2!n" + _countries()[country.decode()])
    characters = "".join(f"(?:(?:{GAP})?+{_CLASSES[kind]}){{{count}}}" for count, kind in fields)
    return re.compile(country + characters.encode())
