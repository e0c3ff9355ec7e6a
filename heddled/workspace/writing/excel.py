"""Blocks as a workbook: a sheet for each table, named by the heading above it."""

import io
import re
from collections.abc import Iterator
from itertools import count
from typing import Any

from openpyxl import Workbook
from openpyxl.cell import WriteOnlyCell
from openpyxl.styles import Alignment, Font, PatternFill
from openpyxl.utils import get_column_letter

from heddled.workspace.writing import limits, look
from heddled.workspace.writing.blocks import Block, Cell, Heading, Span, Table, plain, title, words
from heddled.workspace.writing.characters import runs_right_to_left, width
from heddled.workspace.writing.separated import looks_like_formula
from heddled.workspace.writing.values import Typed, typed_column

_NARROWEST, _WIDEST, _PROSE = 9, 60, 66  # In letters.
_LINE, _TALLEST = 15, 409  # In points.
_UPRIGHT_PAGE = 90
_LONGEST_NAME = 31
_ESCAPE = re.compile(r"_(?=x[0-9A-Fa-f]{4}_)")  # Excel would read _x0041_ as A.


def write(blocks: list[Block], notes: list[str]) -> bytes:
    tables, prose = _sorted(blocks)
    _check(tables, prose)
    book = Workbook(write_only=True)
    book.properties.creator, book.properties.title = "", title(blocks)
    for name, table in tables:
        _fill(book.create_sheet(_free_name(name, book.sheetnames)), table, notes)
    if prose or not tables:
        sheet = book.create_sheet(_free_name("Notes" if tables else "", book.sheetnames))
        _fill_with_prose(sheet, prose)
        if tables:
            notes.append(f"The text outside the tables is on the sheet “{sheet.title}”.")
    file = io.BytesIO()
    book.save(file)
    return file.getvalue()


def _sorted(blocks: list[Block]) -> tuple[list[tuple[str, Table]], list[Cell]]:
    tables: list[tuple[str, Table]] = []
    prose: list[Cell] = []
    name = ""
    for block, following in zip(blocks, [*blocks[1:], None], strict=False):
        if isinstance(block, Table):
            tables.append((name, block))
        elif isinstance(block, Heading):
            name = plain(block.spans)
            if not isinstance(following, Table) or len(name) > _LONGEST_NAME:
                prose.append(Cell((Span(name, bold=True),)))
        elif text := words(block):
            prose.append(Cell((Span(text),)))
    return tables, prose


def _check(tables: list[tuple[str, Table]], prose: list[Cell]) -> None:
    limits.check(len(tables), limits.SHEETS, "sheets")
    cells = prose + [cell for _, table in tables for row in table.rows for cell in row]
    limits.check(len(cells), limits.CELLS, "cells")
    longest = max((len(_escaped(cell.text).encode("utf-16-le")) // 2 for cell in cells), default=0)
    limits.check(longest, limits.CELL_CHARACTERS, "characters in one cell", "Shorten or split it.")


def _free_name(wanted: str, taken: list[str]) -> str:
    name = " ".join(re.sub(r"[\\/*?:\[\]]", " ", wanted).split()).strip("' ")
    name = name or f"Sheet{len(taken) + 1}"
    used = {"history", *(other.casefold() for other in taken)}  # Excel keeps that one for itself.
    endings = (f" ({number})" if number > 1 else "" for number in count(1))
    names = (_cut(name, _LONGEST_NAME - len(ending)) + ending for ending in endings)
    return next(name for name in names if name.casefold() not in used)


def _cut(name: str, length: int) -> str:
    return name.encode("utf-16-le")[: 2 * length].decode("utf-16-le", "ignore").rstrip("' ")


def _fill(sheet: Any, table: Table, notes: list[str]) -> None:
    header, *body = table.rows
    columns = [typed_column(column[0].text, column[1:]) for column in table.columns]
    notes.extend(_remarks(sheet.title, columns))
    _lay_out(sheet, table)
    sheet.append([_header_cell(sheet, *pair) for pair in zip(header, columns, strict=True)])
    for number, (row, values) in enumerate(zip(body, zip(*columns, strict=True), strict=True), 2):
        _append(sheet, number, list(zip(row, values, strict=True)), _WIDEST)


def _append(sheet: Any, number: int, row: list[tuple[Cell, Typed]], room: int) -> None:
    cells = [_cell(sheet, *pair) for pair in row]
    lines = max(_lines(cell.text, room) for cell, _ in row)
    if lines > 1:  # Not every program works out a row's height for itself.
        sheet.row_dimensions[number].height = min(_TALLEST, _LINE * lines + 3)
        for cell in cells:
            cell.alignment = Alignment(wrap_text=True, vertical="top")
    sheet.append(cells)


def _lines(text: str, room: int) -> int:
    return sum(1 + width(line) // (room - 3) for line in text.split("\n"))


def _lay_out(sheet: Any, table: Table) -> None:
    widths = [
        min(_WIDEST, max(_NARROWEST, width(top.text) + 5, *(width(c.text) + 3 for c in rest)))
        for top, *rest in table.columns
    ]
    for number, letters in enumerate(widths, 1):
        sheet.column_dimensions[get_column_letter(number)].width = letters
    sheet.row_dimensions[1].height = min(
        _TALLEST, 7 + _LINE * max(_lines(c.text, _WIDEST) for c in table.rows[0])
    )
    sheet.freeze_panes = "A2"
    sheet.auto_filter.ref = f"A1:{get_column_letter(len(widths))}{len(table.rows)}"
    sheet.sheet_view.rightToLeft = runs_right_to_left(" ".join(c.text for c in table.rows[0]))
    sheet.print_title_rows = "1:1"
    _print_one_page_wide(sheet, landscape=sum(widths) > _UPRIGHT_PAGE)


def _print_one_page_wide(sheet: Any, landscape: bool) -> None:
    sheet.sheet_properties.pageSetUpPr.fitToPage = True
    sheet.page_setup.fitToHeight = 0
    sheet.page_setup.paperSize = 9  # A4.
    sheet.page_setup.orientation = "landscape" if landscape else "portrait"


def _fill_with_prose(sheet: Any, prose: list[Cell]) -> None:
    sheet.column_dimensions["A"].width = _PROSE
    sheet.sheet_view.showGridLines = False
    _print_one_page_wide(sheet, landscape=False)
    for number, cell in enumerate(prose, 1):
        _append(sheet, number, [(cell, Typed(cell.text))], _PROSE)


def _header_cell(sheet: Any, cell: Cell, below: list[Typed]) -> Any:
    made = _cell(sheet, cell, Typed(cell.text))
    made.font = Font(name="Calibri", size=11, bold=True, color="FFFFFF")
    made.fill = PatternFill("solid", fgColor=look.ACCENT)
    figures = 2 * sum(not isinstance(typed.value, str) for typed in below) > len(below)
    # The indent keeps a heading clear of its filter button.
    side: dict[str, Any] = {"horizontal": "right", "indent": 2} if figures else {}
    made.alignment = Alignment(vertical="center", wrap_text=True, **side)
    return made


def _cell(sheet: Any, cell: Cell, typed: Typed) -> Any:
    made: Any = WriteOnlyCell(sheet)
    if not isinstance(typed.value, str):
        made.value = typed.value
    elif typed.value:
        made.value = _escaped(typed.value)
        made.data_type = "s"  # Whatever it starts with.
        if looks_like_formula(typed.value):
            made.quotePrefix = True  # Still text after someone edits it.
    if typed.format != "General":
        made.number_format = typed.format
    if link := next((span.link for span in cell.spans if span.link), ""):
        made.hyperlink = link
        made.font = Font(name="Calibri", size=11, underline="single", color=look.LINK)
    elif cell.spans and all(span.bold for span in cell.spans):
        made.font = Font(name="Calibri", size=11, bold=True)
    return made


def _escaped(text: str) -> str:
    return _ESCAPE.sub("_x005F_", text)


def _remarks(sheet: str, columns: list[list[Typed]]) -> Iterator[str]:
    cells = [typed for column in columns for typed in column]
    if any(isinstance(typed.value, str) and typed.value.startswith("=") for typed in cells):
        yield "Formulas are written as text and not calculated. Send the results instead."
    if doubtful := next((typed.value for typed in cells if typed.ambiguous), None):
        yield (
            f"On the sheet “{sheet}”, cells such as {doubtful} can be read in two ways and were "
            "kept as text. Send numbers as JSON numbers, and dates as YYYY-MM-DD."
        )
