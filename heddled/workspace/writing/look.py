"""What the three kinds of document share: colours, and how a table sits on a page."""

import re

from msgspec import Struct

from heddled.workspace.writing.blocks import Block, Cell, Table, leaves
from heddled.workspace.writing.characters import width

INK, MUTED, ACCENT, LINK, LINE, TINT = "1F2933", "5F6B76", "1F3A5F", "1A5FB4", "CFD6DD", "EEF2F6"

# In points, on A4.
PAGE = (595, 842)
MARGIN = 62
CELL_PADDING = 5
_TYPE_SIZES = (9.5, 8.5, 8)
_LETTER = 0.6  # A generous width for a letter, as a share of the type size.
_LONGEST_UNBROKEN = 27
_TALL_LINES = 10
_FIGURE = re.compile(r"[-+−(]?([€$£¥₹]|[A-Z]{3} )?\s?-?(?!0\d)\d[\d.,'\s]*(%|€|[A-Z]{3})?\)?")
_WRAPS_ANYWHERE = re.compile("[\u0e00-\u0eff\u3000-\u9fff]{4,}")


class Fit(Struct, frozen=True):
    size: float
    widths: list[float]
    alignments: list[str]

    @property
    def letters(self) -> list[int]:
        """How many fit on a line of each column."""
        return [max(1, int((w - 2 * CELL_PADDING) / (self.size * _LETTER))) for w in self.widths]

    def is_tall(self, row: list[Cell]) -> bool:
        """Such a row may run on to the next page. Any other is kept whole."""
        cells = zip(row, self.letters, strict=True)
        return any(len(c.text) / letters + c.text.count("\n") > _TALL_LINES for c, letters in cells)


def needs_landscape(blocks: list[Block]) -> bool:
    tables = (block for block in leaves(blocks) if isinstance(block, Table))
    return any(sum(_least(table, _TYPE_SIZES[-1])) > text_width(False) for table in tables)


def text_width(landscape: bool) -> int:
    return PAGE[landscape] - 2 * MARGIN


def fit(table: Table, room: float) -> Fit:
    """Each column gets room for its longest word, and the rest goes to those that must wrap."""
    size = next((size for size in _TYPE_SIZES if sum(_least(table, size)) <= room), _TYPE_SIZES[-1])
    least = _least(table, size)
    most = [_points(min(60, max(width(cell.text) for cell in c)), size) for c in table.columns]
    if sum(least) < room < sum(most):
        share = (room - sum(least)) / (sum(most) - sum(least))
        widths = [low + (high - low) * share for low, high in zip(least, most, strict=True)]
    else:
        basis = least if sum(least) >= room else most
        widths = [points * room / sum(basis) for points in basis]
    given = (*table.alignments, *[""] * len(widths))
    alignments = [given[index] or _alignment(c) for index, c in enumerate(table.columns)]
    return Fit(size, widths, alignments)


def is_figure(text: str) -> bool:
    return len(text) < 40 and bool(_FIGURE.fullmatch(text))


def _least(table: Table, size: float) -> list[float]:
    return [_points(max(map(_longest_word, column)), size) for column in table.columns]


def _longest_word(cell: Cell) -> int:
    text = _WRAPS_ANYWHERE.sub(" mmmmmm ", cell.text)
    pieces = [text] if is_figure(text) else text.split()
    return min(_LONGEST_UNBROKEN, width(cell.text), max(map(width, pieces), default=0))


def _points(letters: int, size: float) -> float:
    return (max(letters, 2) + 1) * size * _LETTER + 2 * CELL_PADDING


def _alignment(column: tuple[Cell, ...]) -> str:
    texts = [text for cell in column[1:] if (text := cell.text.strip(" -–—"))]
    figures = sum(is_figure(text) for text in texts)
    return "right" if figures and figures >= 0.75 * len(texts) else ""
