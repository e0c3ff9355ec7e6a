"""Sheets and CSV files as Markdown tables, a row at a time."""

from collections.abc import Iterable, Iterator
from itertools import chain, islice

from heddled.workspace.office_archives import OfficeArchive
from heddled.workspace.reading.markup import row_line
from heddled.workspace.reading.parts import Bearings, Note, Pieces
from heddled.workspace.tables import TOP_ROWS, headings_row, tidy
from heddled.workspace.workbooks import Sheet, Workbook, rich_text

_LONGEST_HEADINGS = 1_000


def workbook_pieces(archive: OfficeArchive) -> Pieces:
    book = Workbook(archive)
    if hidden := [sheet.title for sheet in book.sheets if not sheet.visible]:
        yield Note(f"Hidden sheets are left out: {', '.join(hidden)}.", every_part=True)
    visible = [sheet for sheet in book.sheets if sheet.visible]
    if len(visible) > 1:
        yield Note(f"The sheets are: {', '.join(s.title for s in visible)}.", every_part=True)
    for at, sheet in enumerate(visible):
        yield Bearings("")
        yield "\n" * bool(at) + f"## Sheet: {sheet.title}\n\n"
        yield from _sheet_pieces(book, sheet)
        yield from (f"\n{line}\n" for line in around_the_cells(archive, sheet))


def table_pieces(rows: Iterable[list[str]], called: str) -> Pieces:
    """What stands above the headings, such as a title, is given as plain lines."""
    rows = tidy(rows)
    top = list(islice(rows, TOP_ROWS))
    if not top:
        return
    start, width = headings_row(top), max(map(len, top))
    for row in top[:start]:
        filled = list(filter(None, row))  # Several may be headings over groups of columns.
        yield (row_line(row) if len(filled) > 1 else "".join(filled)) + "\n"
    headings = row_line(top[start] + [""] * (width - len(top[start])))
    yield "\n" * bool(start and top[start - 1]) + f"{headings}\n{row_line(['---'] * width)}\n"
    yield Bearings(f"This part continues {called}, which begins {headings[:_LONGEST_HEADINGS]}")
    after_blank = False
    for row in chain(top[start + 1 :], rows):
        if row:
            gap = row_line([""] * width) + "\n" if after_blank else ""
            yield gap + row_line(row + [""] * (width - len(row))) + "\n"
        after_blank = not row


def _sheet_pieces(book: Workbook, sheet: Sheet) -> Pieces:
    told: set[str] = set()
    rows = book.rows(sheet, with_hidden=False)
    for piece in chain(table_pieces(rows, f"the sheet {sheet.title}"), [""]):
        if sheet.uncalculated or sheet.has_hidden_rows or sheet.hidden_columns:
            for words in _cautions(sheet):
                if words not in told:
                    told.add(words)
                    yield Note(f"The sheet {sheet.title} {words}", every_part=True)
        yield piece


def _cautions(sheet: Sheet) -> Iterator[str]:
    if sheet.uncalculated:
        yield "has formulas that were never calculated. Those cells show the formula instead."
    if sheet.has_hidden_rows:
        yield "has hidden or filtered rows, which are left out. Its totals may include them."
    if sheet.hidden_columns:
        yield "has hidden columns, which are left out."


def around_the_cells(archive: OfficeArchive, sheet: Sheet) -> Iterator[str]:
    for drawing in map(archive.xml, archive.related(sheet.part, "drawing")):
        for box in drawing.iter("txBody"):
            if text := "\n".join(map(rich_text, box.iter("p"))).strip():
                yield f"[Text box: {text}]"
        yield from ("[chart]" for _ in drawing.iter("chart"))
        yield from ("[picture]" for _ in drawing.iter("pic"))
    for comments in map(archive.xml, archive.related(sheet.part, "comments")):
        for comment in comments.iter("comment"):
            text = "".join(map(rich_text, comment.iter("text"))).strip()
            yield f"[Comment on {comment.get('ref')}: {text}]"
