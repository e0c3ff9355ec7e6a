"""Cuts a document into passages, each with its place."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain, islice

from heddled.knowledge.passages import Passage
from heddled.record.errors import BadInput
from heddled.workspace.delimited import exported_text, rows_in
from heddled.workspace.office_archives import OfficeArchive, unless_damaged
from heddled.workspace.reading import kind_of, pieces_of
from heddled.workspace.reading.markup import row_line
from heddled.workspace.reading.parts import Bearings, Note, Pieces
from heddled.workspace.reading.sheets import around_the_cells
from heddled.workspace.tables import TOP_ROWS, headings_row
from heddled.workspace.workbooks import Workbook

LENGTH = 1_200
_LONGEST_HEADING = 100
_HEADING = re.compile(r" {0,3}(#{1,6})[ \t]+(\S.*)")
_RULE = re.compile(r"\|( *:?-+:? *\|)+")
_PAGE = re.compile(r"on page (\d+)")
_PAGE_MARK = re.compile(r"\n?\[(Page \d+ of \d+|This page .*)\]\n")

_Lines = list[tuple[int, str]]  # each with its number
_Cut = Iterator[Passage | Note]


def cut(content: bytes, name: str) -> _Cut:
    """Raises `BadInput` or `TooLarge`, as reading does."""
    kind = kind_of(content[:4096], name)
    if kind == "Excel":
        return _workbook(content, name)
    if kind == "CSV":
        with suppress(BadInput, UnicodeDecodeError):  # the reader says what is wrong
            rows = list(enumerate(rows_in(exported_text(content), name), 1))
            return _table(rows, "")
    pieces = pieces_of(content, name)
    return _pages(pieces) if kind == "PDF" else _prose(pieces, kind)


def _pages(pieces: Pieces) -> _Cut:
    place = ""
    for piece in pieces:
        if isinstance(piece, Note):
            yield piece
        elif isinstance(piece, Bearings):
            place = f"page {page[1]}" if (page := _PAGE.search(piece.words)) else place
        elif not _PAGE_MARK.fullmatch(piece):
            groups = _grouped(enumerate(piece.split("\n")))
            yield from (Passage(place, _joined(lines)) for lines in groups)


def _prose(pieces: Pieces, kind: str | None) -> _Cut:
    pieces = list(pieces)
    yield from (piece for piece in pieces if isinstance(piece, Note))
    text = "".join(piece for piece in pieces if isinstance(piece, str))
    lines = list(enumerate(re.split(r"\r\n?|\n", text), 1))
    as_typed = kind in ("text", "JSON", "CSV")
    for headings, section in [([], lines)] if as_typed else _sections(lines):
        under, columns = " › ".join(headings), ""
        for group in _grouped(section):
            numbered = as_typed or kind == "Markdown"
            place = under or (_span("line", group) if numbered else "")
            body = _joined(group)
            body = columns + body if body.startswith("|") and not _has_rule(group[:2]) else body
            yield Passage(place, body, under)
            columns = _columns_in(group) or columns


def _sections(lines: _Lines) -> Iterator[tuple[list[str], _Lines]]:
    above: dict[int, str] = {}
    held: _Lines = []
    fenced = False
    for number, line in lines:
        fenced ^= line.startswith(("```", "~~~"))
        if fenced or not (heading := _HEADING.match(line)):
            held.append((number, line))
            continue
        level, title = len(heading[1]), heading[2].rstrip("# \t")
        yield list(above.values()), _or_its_heading(held, above, level)
        above = {at: words for at, words in above.items() if at < level}
        above[level] = title[:_LONGEST_HEADING]
        # A whole paragraph may have been given the look of a heading.
        held = [(number, title)] if len(title) > _LONGEST_HEADING else []
    yield list(above.values()), _or_its_heading(held, above, 0)


def _or_its_heading(held: _Lines, above: dict[int, str], next_level: int) -> _Lines:
    """A heading with nothing at all under it would otherwise never be found."""
    if _joined(held) or not above or next_level > max(above):
        return held
    return [(0, above[max(above)])]


def _has_rule(lines: _Lines) -> bool:
    return any(_RULE.fullmatch(line) for _, line in lines)


def _columns_in(lines: _Lines) -> str:
    """The top of the last table, to repeat where that runs on into the next passage."""
    tops = [at for at in range(1, len(lines)) if _RULE.fullmatch(lines[at][1])]
    return f"{lines[tops[-1] - 1][1]}\n{lines[tops[-1]][1]}\n" if tops else ""


def _workbook(content: bytes, name: str) -> _Cut:
    with unless_damaged(f"{name} is damaged, or is not an Excel file. Open it and save it again."):
        archive = OfficeArchive(content, name)
        book = Workbook(archive)
        for sheet in (each for each in book.sheets if each.visible):
            rows = ((sheet.row_number, row) for row in book.rows(sheet, with_hidden=False))
            yield from _table(rows, sheet.title)
            for lines in _grouped(enumerate(around_the_cells(archive, sheet))):
                yield Passage(f"sheet {sheet.title}", _joined(lines), sheet.title)


def _table(rows: Iterable[tuple[int, list[str]]], sheet: str) -> _Cut:
    """Each passage repeats the headings, without which its rows would mean nothing."""
    rows = ((number, row) for number, cells in rows if (row := _trimmed(cells)))
    if not (top := list(islice(rows, TOP_ROWS))):
        return
    start, width = headings_row([row for _, row in top]), max(len(row) for _, row in top)
    plain = top if start + 1 == len(top) else top[:start]  # a title, or headings over nothing

    def line(row: list[str]) -> str:
        return row_line(row + [""] * (width - len(row)))

    where = f"sheet {sheet}, row" if sheet else "row"
    for lines in _grouped((at, " ".join(filter(None, row))) for at, row in plain):
        yield Passage(_span(where, lines), _joined(lines), sheet)
    columns = f"{line(top[start][1])[:LENGTH]}\n{line(['---'] * width)[:LENGTH]}\n"
    for lines in _grouped((at, line(row)) for at, row in chain(top[start + 1 :], rows)):
        yield Passage(_span(where, lines), columns + _joined(lines), sheet)


def _trimmed(cells: list[str]) -> list[str]:
    row = [cell.strip() for cell in cells]
    while row and not row[-1]:
        row.pop()
    return row


def _grouped(lines: Iterable[tuple[int, str]]) -> Iterator[_Lines]:
    """Ends at a blank line once it is fairly long, so that paragraphs tend to stay whole."""
    held: _Lines = []
    size = 0
    for number, line in ((at, part) for at, whole in lines for part in _short_enough(whole)):
        blank = not line.strip()
        if held and (size + len(line) > LENGTH or (blank and size > LENGTH * 0.6)):
            yield held
            held, size = [], 0
        if held or not blank:
            held.append((number, line))
            size += len(line) + 1
    if held:
        yield held


def _short_enough(line: str) -> Iterator[str]:
    start = 0
    while len(line) - start > LENGTH:
        least, most = start + LENGTH // 2, start + LENGTH
        end = line.rfind(". ", least, most) + 1 or line.rfind(" ", least, most) + 1 or most
        yield line[start:end]
        start = end
    yield line[start:]


def _joined(lines: _Lines) -> str:
    return "\n".join(line for _, line in lines).strip()


def _span(unit: str, lines: _Lines) -> str:
    first, last = lines[0][0], max(number for number, line in lines if line.strip())
    return f"{unit} {first}" if first == last else f"{unit}s {first}–{last}"
