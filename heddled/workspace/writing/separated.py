"""Rows as CSV that a spreadsheet opens as it is meant, and runs nothing of."""

import re
from collections.abc import Iterable, Sequence
from decimal import Decimal

Value = str | int | Decimal | None

_FORMULA = re.compile(r"\s*[=+\-@＝＋－＠]")
_HARMLESS = re.compile(r"-+|-[€$£]? ?\d[\d.,]*([eE][+-]?\d+| ?[%€])?|\+\d[\d.,]* ?%", re.ASCII)
# Excel splits on its own country's separator, and then ignores quotes that were meant for ours.
_FORMULA_FURTHER_ON = re.compile(r'(?<=[;,\t\n])(?=[ "]*(=|[+\-@][^;,\t\n]*\w[(|!]))')
_NEEDS_QUOTES = re.compile(r"""[;,\t\r\n"]|^['\s]|\s$""")


def csv_bytes(rows: Iterable[Sequence[Value]], separator: str = ",") -> bytes:
    lines = (separator.join(map(_field, row)) + "\r\n" for row in rows)
    return "".join(lines).encode("utf-8-sig")  # The mark tells Excel that this is UTF-8.


def looks_like_formula(text: str) -> bool:
    return bool(_FORMULA.match(text)) and not _HARMLESS.fullmatch(text)


def inert(text: str) -> str:
    if looks_like_formula(text):
        start = len(text) - len(text.lstrip()) + 1
        return f"'{text[:start]}" + _FORMULA_FURTHER_ON.sub("'", text[start:])
    return _FORMULA_FURTHER_ON.sub("'", text)


def _field(value: Value) -> str:
    if not isinstance(value, str):
        return "" if value is None else str(value)
    text = inert(value)
    return '"' + text.replace('"', '""') + '"' if _NEEDS_QUOTES.search(text) else text
