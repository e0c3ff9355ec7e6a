"""What a column's cells mean. One that could mean two things stays the text it was."""

import re
from collections.abc import Sequence
from datetime import date, datetime
from decimal import Decimal

from msgspec import Struct

from heddled.workspace.writing.blocks import Cell


class Typed(Struct, frozen=True):
    value: str | Decimal | bool | date
    format: str = "General"
    ambiguous: bool = False


_FIGURE = re.compile(
    r"(?P<sign>[-+−]?)(?P<before>(?:[€$£¥₹]|EUR|USD|GBP|CHF)\s?)?(?P<inner_sign>[-−]?)"
    r"(?P<digits>[0-9](?:[0-9.,'\s]{0,24}[0-9])?)(?P<after>\s?(?:[%€$£]|EUR|USD|GBP|CHF))?"
)
# By decimal mark. A leading zero makes it a code, and three dots make it a network address.
_DIGITS = {
    ".": re.compile(r"(0|[1-9]\d*|[1-9]\d{0,2}(?:[,'\xa0\u202f]\d{3})+)(?:\.(\d+))?"),
    ",": re.compile(
        r"(0|[1-9]\d*|[1-9]\d{0,2}(?:(?:\.\d{3}){1,2}|(?:[\xa0\u202f]\d{3})+))(?:,(\d+))?"
    ),
}
_CODE = re.compile(r"0\d+|\d{10,}|\+\d{7,}")
_NAMES_CODES = re.compile(
    r"\b(id|sku|ean|iban|zip|postcode|code|(tele)?phone|mobile|tel|fax|version)"
    r"( (number|no|nr))?\.?$",
    re.IGNORECASE,
)
_ISO_MOMENT = re.compile(r"(19|2\d)\d\d-\d\d-\d\d([T ]\d\d:\d\d(:\d\d)?)?", re.ASCII)
_LOCAL_DATE = re.compile(r"(\d\d?)([-/.])(\d\d?)\2((?:19|2\d)\d\d)", re.ASCII)
_EXACT_DIGITS = 15  # Excel rounds what comes after.


def typed_column(heading: str, cells: Sequence[Cell]) -> list[Typed]:
    """The other cells settle what `1.234` or `03/04/2026` means, if they agree."""
    texts = [cell.text.strip() for cell in cells if cell.value is None]
    if _NAMES_CODES.search(heading.replace("_", " ").strip()):
        return [Typed(cell.text, "@") if cell.value is None else _given(cell) for cell in cells]
    marks = _settled([_numbers(text) for text in texts])
    orders = _settled([_dates(text) for text in texts])
    has_codes = any(text[0] == "0" for text in filter(_CODE.fullmatch, texts))
    return [_typed(cell, marks, orders, has_codes) for cell in cells]


def _typed(cell: Cell, marks: set[str], orders: set[str], has_codes: bool) -> Typed:
    if cell.value is not None:
        return _given(cell)
    text = cell.text.strip()
    if has_codes and text.isdigit():
        return Typed(cell.text, "@")
    for readings, settled in ((_numbers(text), marks), (_dates(text), orders)):
        if len({reading.value for reading in readings.values()}) == 1:
            return next(iter(readings.values()))
        if readings and len(settled) == 1:
            return readings[next(iter(settled))]
        if readings:
            return Typed(cell.text, "@", ambiguous=True)
    return Typed(cell.text, "@" if _CODE.fullmatch(text) else "General")


def _settled(readings: list[dict[str, Typed]]) -> set[str]:
    return {way for ways in readings if len(ways) == 1 for way in ways if way != "iso"}


def _given(cell: Cell) -> Typed:
    if not isinstance(cell.value, Decimal):
        return Typed(bool(cell.value))
    if "." in cell.text:
        return Typed(cell.value)
    return Typed(cell.text, "@") if abs(cell.value) >= 10**_EXACT_DIGITS else Typed(cell.value, "0")


def _numbers(text: str) -> dict[str, Typed]:
    """Its readings, by decimal mark."""
    figure = _FIGURE.fullmatch(text)
    if not figure or _CODE.fullmatch(text) or (figure["sign"] and figure["inner_sign"]):
        return {}
    if figure["before"] and figure["after"]:
        return {}
    digits = figure["digits"]
    if figure["before"] or figure["after"] or "," in digits:  # Otherwise it may be a phone number.
        digits = digits.replace(" ", "\xa0")
    found = {mark: pattern.fullmatch(digits) for mark, pattern in _DIGITS.items()}
    if found["."] and (figure["before"] or "").strip() in ("$", "£") and "," in digits:
        del found[","]
    return {
        mark: _number(figure, parts[1], parts[2] or "")
        for mark, parts in found.items()
        if parts and sum(map(str.isdigit, digits)) <= _EXACT_DIGITS
    }


def _number(figure: re.Match[str], whole: str, fraction: str) -> Typed:
    value = Decimal(re.sub(r"\D", "", whole) + "." + fraction)
    before, after = figure["before"] or "", figure["after"] or ""
    grouped = before or after or not whole.isdigit()
    shape = ("#,##0" if grouped else "0") + ("." + "0" * len(fraction) if fraction else "")
    if after.endswith("%"):
        value, shape = value / 100, shape.removeprefix("#,##") + "%"
    elif before or after:
        shape = f'"{before}"{shape}' if before else f'{shape}"{after}"'
    if figure["sign"] == "+":
        return Typed(value, f"+{shape};-{shape};{shape}")
    return Typed(-value if figure["sign"] or figure["inner_sign"] else value, shape)


def _dates(text: str) -> dict[str, Typed]:
    """Its readings, by which of day and month comes first."""
    if _ISO_MOMENT.fullmatch(text):
        return _date("iso", text, "yyyy-mm-dd hh:mm:ss"[: len(text)])
    local = _LOCAL_DATE.fullmatch(text)
    if not local:
        return {}
    first, mark, second, year = local.groups()
    first, second = first.zfill(2), second.zfill(2)
    readings = _date("day", f"{year}-{second}-{first}", f"dd\\{mark}mm\\{mark}yyyy")
    if mark != ".":
        readings |= _date("month", f"{year}-{first}-{second}", f"mm\\{mark}dd\\{mark}yyyy")
    return readings


def _date(way: str, iso: str, shape: str) -> dict[str, Typed]:
    try:
        return {way: Typed(datetime.fromisoformat(iso), shape)}
    except ValueError:
        return {}
