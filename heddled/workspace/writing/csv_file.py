"""A table as a .csv or .tsv file."""

import re

from heddled.record.errors import BadInput
from heddled.workspace.writing.blocks import Block, Table
from heddled.workspace.writing.separated import csv_bytes, inert

_CHANGED_BY_EXCEL = re.compile(r"0\d+|\d{12,}")


def write(blocks: list[Block], separator: str, notes: list[str]) -> bytes:
    tables = [block for block in blocks if isinstance(block, Table)]
    if blocks and len(tables) != 1:
        raise BadInput(
            f"This kind of file holds one table, and the content has {len(tables) or 'none'}. "
            "Send one table as rows, or end the name in .xlsx."
        )
    if len(blocks) > 1:
        notes.append("Only the table was written. A .xlsx file keeps the text around it too.")
    rows = [[cell.text for cell in row] for table in tables for row in table.rows]
    texts = {text for row in rows for text in row}
    if any(inert(text) != text for text in texts):
        notes.append("An apostrophe was put before text that a spreadsheet would run as a formula.")
    if any(map(_CHANGED_BY_EXCEL.fullmatch, texts)):
        notes.append(
            "Leading zeros and long numbers are in the file, but Excel changes them when it opens "
            "this kind of file. A .xlsx file keeps them."
        )
    return csv_bytes(rows, separator)


def separator_of(content: object) -> str:
    """Semicolons are kept, since Excel expects them wherever the decimal mark is a comma."""
    first = content.lstrip().partition("\n")[0] if isinstance(content, str) else ""
    unquoted = re.sub(r'"[^"]*"', "", first)
    return ";" if unquoted.count(";") > unquoted.count(",") else ","
