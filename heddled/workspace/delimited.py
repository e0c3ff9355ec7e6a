"""The rows of a CSV file, whichever program saved it."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress

from heddled.definitions.decoding import decode
from heddled.record.errors import BadInput

# On a tie the first wins: a comma is the likeliest to be part of a value.
_SEPARATORS = "\t;|,"
_DECLARED = re.compile(r'"?sep=(.)"?[,;\t]*\n', re.IGNORECASE)
_SAMPLE = 64_000


def delimited_rows(content: bytes, name: str) -> Iterator[list[str]]:
    return rows_in(_text(content, name), name)


def rows_in(text: str, name: str) -> Iterator[list[str]]:
    declared = _DECLARED.match(text)
    if declared:
        text = "\n" + text[declared.end() :]  # Lines keep their numbers.
    separator = declared[1] if declared else max(_SEPARATORS, key=lambda s: _fit(text, s))
    if not declared and not _fit(text, separator)[0]:
        separator = "\0"  # One column, whose values may hold any of the separators.
    lines = text.split("\n")
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
    start = 0
    try:
        for row in reader:
            if reader.line_num > start + 1:
                _check_quotes(lines[start : reader.line_num], separator)
            start = reader.line_num
            yield row
    except csv.Error as error:
        raise BadInput(
            f'{name}, line {start + 1}: a quotation mark (") is opened and not closed, or a cell '
            "is longer than 131,072 characters."
        ) from error


def exported_text(content: bytes) -> str:
    """As `decode`, but exports from fixed-width fields may pad their values with zero bytes."""
    try:
        return decode(content)
    except UnicodeDecodeError:
        if b"\n" not in content or re.search(
            rb"[\x01-\x08\x0e-\x19]|\A(\xff\xfe|\xfe\xff)", content
        ):
            raise
        return decode(content.replace(b"\0", b""))


def _text(content: bytes, name: str) -> str:
    try:
        text = exported_text(content)
    except UnicodeDecodeError:
        text = "\0"
    if "\0" in text or text.startswith("%PDF"):
        raise BadInput(f"{name} is not a table that can be read. Save it as CSV UTF-8 or .xlsx.")
    if re.match(r"\s*(<(\?xml|!doctype|html|table)|\[\s*\{|\{\s*\")", text, re.IGNORECASE):
        raise BadInput(f"{name} holds HTML, XML or JSON. Save it as CSV UTF-8 or .xlsx.")
    return text


def _fit(text: str, separator: str) -> tuple[int, int]:
    """How many rows the separator splits into the same number of cells, and into how many."""
    widths: Counter[int] = Counter()
    with suppress(csv.Error):  # Reported when the file is really read.
        sample = io.StringIO(text[:_SAMPLE])
        for row in csv.reader(sample, delimiter=separator, skipinitialspace=True):
            widths[len(row)] += any(row)
    count, width = max(((n, width) for width, n in widths.items() if width > 1), default=(0, 0))
    return (count, width) if count > 1 or count >= widths[1] else (0, 0)


def _check_quotes(lines: list[str], separator: str) -> None:
    """A cell may span lines, but a stray quotation mark must not swallow the rows below it."""
    row = io.StringIO("\n".join(lines))
    list(csv.reader(row, delimiter=separator, skipinitialspace=True, strict=True))
