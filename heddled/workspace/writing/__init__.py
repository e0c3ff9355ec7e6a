"""What an assistant wrote, as the kind of file that its name promises."""

import json
from typing import Any

from msgspec import Struct

from heddled.record.errors import BadInput
from heddled.workspace.writing import csv_file, limits, text
from heddled.workspace.writing.blocks import Block, Table, leaves
from heddled.workspace.writing.endings import check_makeable, ending_of

__all__ = ["Written", "render"]

TOO_DEEP = "The content is nested too deeply. Send flat rows or Markdown."


class Written(Struct, frozen=True):
    content: bytes
    notes: tuple[str, ...] = ()  # For the model: what was changed or could not be shown.


def render(name: str, content: str | list[Any]) -> Written:
    """Takes Markdown, CSV, JSON or rows. It can take a while: a server calls `render_apart`."""
    check_writable(name, content)
    notes: list[str] = []
    try:
        made = _made(ending_of(name), content, notes)
    except RecursionError as error:
        raise BadInput(TOO_DEEP) from error
    return Written(made, tuple(dict.fromkeys(notes)))


def check_writable(name: str, content: str | list[Any]) -> int:
    """What can be refused at a glance. Returns the content's size in characters."""
    ending = ending_of(name)
    check_makeable(ending)
    try:
        size = len(content if isinstance(content, str) else json.dumps(content, ensure_ascii=False))
    except RecursionError as error:
        raise BadInput(TOO_DEEP) from error
    limit = limits.PAGED_CHARACTERS if ending in ("docx", "pdf") else limits.CHARACTERS
    limits.check(size, limit, "characters")
    return size


def _made(ending: str, content: str | list[Any], notes: list[str]) -> bytes:
    # Each kind's library is slow to import, so it waits until it is needed.
    match ending:
        case "docx":
            from heddled.workspace.writing import word

            return word.write(_paged(content, notes))
        case "pdf":
            from heddled.workspace.writing import pdf

            return pdf.write(_paged(content, notes), notes)
        case "xlsx":
            from heddled.workspace.writing import excel

            return excel.write(_tabular(content, notes), notes)
        case "csv" | "tsv":
            separator = "\t" if ending == "tsv" else csv_file.separator_of(content)
            return csv_file.write(_tabular(content, notes), separator, notes)
    return text.write(ending, content, notes)


def _tabular(content: str | list[Any], notes: list[str]) -> list[Block]:
    from heddled.workspace.writing.content import for_sheets

    return for_sheets(content, notes)


def _paged(content: str | list[Any], notes: list[str]) -> list[Block]:
    from heddled.workspace.writing.content import for_pages

    blocks = for_pages(content, notes)
    tables = [block.rows for block in leaves(blocks) if isinstance(block, Table)]
    advice = "A .xlsx file holds more."
    widest = max((len(rows[0]) for rows in tables), default=0)
    limits.check(widest, limits.PAGED_COLUMNS, "columns on a page", advice)
    cells = sum(len(rows) * len(rows[0]) for rows in tables)
    limits.check(cells, limits.PAGED_CELLS, "table cells", advice)
    return blocks
