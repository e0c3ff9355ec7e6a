"""Numbers as people type them, in any European habit. What has two readings is refused."""

import re
from decimal import Decimal

from heddled.record.errors import BadInput

_MOST_DIGITS = 15  # what a JSON number keeps exactly, whatever reads it
_LONGEST = 60
_TOO_LONG = f"A number has at most {_MOST_DIGITS} digits."
_SPACES = re.compile("[ \u00a0\u202f'’]")
_NUMBER = re.compile(
    r"""(?P<sign>[-+]?)
    (?P<whole>[0-9]* | [1-9][0-9]{0,2} (?P<group>[.,_]) [0-9]{3} (?:(?P=group)[0-9]{3})*)
    (?: (?!(?P=group)) [.,] (?P<part>[0-9]+|-) )?""",
    re.VERBOSE,
)
_TWO_READINGS = re.compile(r"([-+]?[1-9][0-9]{0,2})([.,])([0-9]{3})")
_EURO = re.compile(r"^(€|eur)\s*|\s*(€|eur|euros?)$", re.IGNORECASE)


def read_number(typed: str, *, euros: bool = False) -> int | float:
    text = typed.strip().replace("\u2212", "-")
    if len(text) > _LONGEST:
        raise BadInput(_TOO_LONG)
    text = _SPACES.sub("_", _EURO.sub("", text) if euros else text)
    if unclear := _TWO_READINGS.fullmatch(text):
        whole, mark, part = unclear.groups()
        small = f"{whole}{mark}{part[:2] if part.endswith('0') else part + '0'}"
        raise BadInput(f"{text} can be read in two ways. Write {whole}{part} or {small}.")
    found = _NUMBER.fullmatch(text)
    if not found or not re.search("[0-9]", text):
        raise BadInput("This is not a number. Write one such as 40, 40.50 or 40,50.")
    whole, part = re.sub("[.,_]", "", found["whole"]), (found["part"] or "").rstrip("0-")
    if len((whole + part).lstrip("0")) > _MOST_DIGITS:
        raise BadInput(_TOO_LONG)
    number = Decimal(f"{found['sign']}{whole or 0}.{part or 0}")
    return float(number) if part else int(number)
