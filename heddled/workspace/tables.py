"""A CSV or Excel file as named columns and rows of text."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice

from heddled.record.errors import BadInput, TooLarge
from heddled.workspace.delimited import delimited_rows
from heddled.workspace.workbooks import workbook_sheets

MAX_ROWS = 500_000
MAX_CELLS = 5_000_000
# How far down the headings may be.
TOP_ROWS = 50
_FIGURE = re.compile(r"[-+€$£(]?\s?\d[\d\s.,:/%€)-]*")

Row = list[str]


@dataclass(frozen=True)
class Table:
    columns: tuple[str, ...]  # distinct, and never empty
    rows: Sequence[tuple[str, ...]]  # each as long as `columns`

    def record(self, position: int) -> dict[str, str]:
        return dict(zip(self.columns, self.rows[position], strict=True))


def read_table(content: bytes, name: str, heading: str | None = None) -> Table:
    """`heading` is a column that is expected. It helps to find the sheet and the headings' row."""
    unnamed = []
    for sheet in _sheets(content, name):
        rows = tidy(_counted(sheet, name))
        top = list(islice(rows, TOP_ROWS))
        if not top:
            continue
        named = _row_naming(top, heading) if heading else None
        if named is not None:
            return _table(top[named], chain(top[named + 1 :], rows), name)
        unnamed.append((top, rows))
    if not unnamed:
        raise BadInput(f"{name} is empty. It needs a row of headings, with the entries below it.")
    # The first sheet with several columns: one with a single column is most likely a cover.
    top, rows = max(unnamed, key=lambda sheet: any(_filled(row) > 1 for row in sheet[0]))
    start = headings_row(top)
    return _table(top[start], chain(top[start + 1 :], rows), name)


def find_column(columns: Sequence[str], name: str) -> int | None:
    """`invoice_number` finds `Invoice number`."""
    if name in columns:
        return columns.index(name)
    wanted = _bare(name)
    return next((at for at, column in enumerate(columns) if wanted == _bare(column) != ""), None)


def _bare(name: str) -> str:
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKC", name).casefold())


def _sheets(content: bytes, name: str) -> Iterable[Iterable[Row]]:
    """Goes by what is in the file, since exports are often named wrongly."""
    if content.startswith(b"PK\x03\x04"):
        return workbook_sheets(content, name)
    if content.startswith(b"\xd0\xcf\x11\xe0"):
        raise BadInput(
            f"{name} is locked with a password, or is in Excel's old format. "
            "Save it as .xlsx without a password."
        )
    return [delimited_rows(content, name)]


def _counted(rows: Iterable[Row], name: str) -> Iterator[Row]:
    cells = 0
    for row in rows:
        cells += len(row) or 1
        if cells > MAX_CELLS:
            raise TooLarge(f"{name} has more than {MAX_CELLS:,} cells, which is the limit.")
        yield row


def tidy(rows: Iterable[Row]) -> Iterator[Row]:
    """Trims cells and rows. A run of blank rows becomes one `[]`, and none comes first."""
    after_blank = True
    for row in rows:
        row = [cell.strip() for cell in row]
        while row and not row[-1]:
            row.pop()
        if row or not after_blank:
            yield row
        after_blank = not row


def _filled(row: Row) -> int:
    return len(row) - row.count("")


def _row_naming(top: list[Row], heading: str) -> int | None:
    """The fullest row that holds the heading: a title may well be the same word."""
    naming = [at for at, row in enumerate(top) if find_column(row, heading) is not None]
    best, likely = max(naming, key=lambda at: _filled(top[at]), default=None), headings_row(top)
    if best is None or _filled(top[best]) < 2 <= _filled(top[likely]):
        return None
    # In the midst of the entries, it is a value that happens to read the same.
    among_entries = best > likely and (top[best - 1] or _has_figure(top[best]))
    return None if among_entries and not _has_figure(top[likely]) else best


def headings_row(top: list[Row]) -> int:
    """The first row that is not a title, or a note such as `Exported: 8 January`."""
    widest = max(map(_filled, top))
    for at, row in enumerate(top):
        stands_apart = top[at + 1 : at + 2] == [[]]
        if _filled(row) * 2 <= widest or (row[0].endswith(":") and _has_figure(row)):
            continue
        if _filled(row) == widest or not (stands_apart or _has_figure(row)):
            return at
    return 0


def _has_figure(row: Row) -> bool:
    return any(_FIGURE.fullmatch(cell) for cell in row)


def _table(headings: Row, below: Iterable[Row], name: str) -> Table:
    # Paged reports repeat their headings.
    rows = list(islice((row for row in below if row and row != headings), MAX_ROWS + 1))
    if len(rows) > MAX_ROWS:
        raise TooLarge(f"{name} has more than {MAX_ROWS:,} rows, which is the limit.")
    width = max(map(len, [headings, *rows]))
    if width * len(rows) > MAX_CELLS:
        raise TooLarge(f"{name} has more than {MAX_CELLS:,} cells, which is the limit.")
    for row in (headings, *rows):
        row += [""] * (width - len(row))
    used = [at for at in range(width) if headings[at] or any(row[at] for row in rows)]
    if len(used) < width:
        rows = [[row[at] for at in used] for row in rows]
    return Table(_distinct((at, headings[at]) for at in used), list(map(tuple, rows)))


def _distinct(headings: Iterable[tuple[int, str]]) -> tuple[str, ...]:
    names: dict[str, None] = {}
    for at, heading in headings:
        name = " ".join(heading.split()) or f"column {at + 1}"
        while name in names:
            name = f"{name} (column {at + 1})"
        names[name] = None
    return tuple(names)
