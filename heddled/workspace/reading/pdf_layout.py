"""Puts a page's words in reading order. A PDF knows no lines, columns or tables, only places."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import pairwise
from statistics import median

from heddled.workspace.reading.markup import table_lines

# Distances are in line heights.
_WORD_GAP = 0.65
_PARAGRAPH_GAP = 1.7
_TABLE_GAP = 3.5
_COLUMN_LINES = 5
_LIST_MARK = re.compile(r"[•◦▪‣●○·*–-]|\(?(\d{1,2}|[a-z]|[ivx]{1,4})[.)]")


@dataclass(slots=True)
class Span:
    text: str
    left: float
    right: float
    middle: float  # from the foot of the page
    height: float


Line = list[Span]
Band = tuple[float, float]  # a table's column, from left to right


class Layout:
    def __init__(self) -> None:
        # A table that runs on to the next page keeps its columns, also those left empty there.
        self._columns: list[Band] = []

    def text_of(self, words: dict[int, list[Span]], fields: Iterable[Span]) -> str:
        by_turn = {turn: list(_flows(_phrases(spans))) for turn, spans in words.items()}
        by_turn.setdefault(0, [[]])[-1].extend(fields)
        turns = sorted(by_turn, key=lambda turn: -len(words.get(turn, ())))
        flows = (flow for turn in turns for flow in by_turn[turn])
        text = "\n\n".join("\n".join(self._written(_lines(flow))) for flow in flows)
        text = re.sub(r"\n{3,}", "\n\n", text).strip()
        return text and text + "\n"

    def _written(self, lines: list[Line]) -> Iterator[str]:
        at = 0
        while at < len(lines):
            end, bands = _table_at(lines, at)
            if bands:
                yield from ["", *self._table(lines[at:end], bands), ""]
            else:
                yield "\n" * (at > 0 and _drop(lines[at - 1], lines[at]) > _PARAGRAPH_GAP) + (
                    "   ".join(span.text for span in lines[at])
                )
            at = end

    def _table(self, lines: list[Line], bands: list[Band]) -> list[str]:
        bands = _under_headings(lines, bands)
        wider = _joined(self._columns, bands)
        if len(wider) == len(self._columns) and _fits(wider, bands):
            bands = wider
        self._columns = bands
        rows = [[""] * len(bands) for _ in lines]
        for row, line in zip(rows, lines, strict=True):
            for span in line:
                at = _band_of(bands, span.left)
                row[at] = f"{row[at]} {span.text}".strip()
        return table_lines(rows)


def _phrases(words: list[Span]) -> list[Span]:
    phrases: list[Span] = []
    for word in words:
        last = phrases[-1] if phrases else None
        if last and _level(last, word) and _continues(last, word):
            last.text += " " + word.text
            last.left, last.right = min(last.left, word.left), max(last.right, word.right)
        else:
            phrases.append(replace(word))
    return phrases


def _level(one: Span, other: Span) -> bool:
    return abs(one.middle - other.middle) < min(one.height, other.height) / 2


def _continues(phrase: Span, word: Span) -> bool:
    gap = max(word.left - phrase.right, phrase.left - word.right) / word.height
    return gap < (2 if _LIST_MARK.fullmatch(phrase.text) else _WORD_GAP)


def _flows(phrases: list[Span]) -> Iterator[list[Span]]:
    """Splits where one column of running text ends and the next begins, higher up."""
    start = 0
    for at, (last, first) in enumerate(pairwise(phrases), start=1):
        rise = (first.middle - last.middle) / last.height
        if rise >= _COLUMN_LINES - 1 and first.left >= last.right:
            before = phrases[max(at - _COLUMN_LINES * 2, start) : at]
            if _is_prose(before) and _is_prose(phrases[at : at + _COLUMN_LINES * 2]):
                yield phrases[start:at]
                start = at
    yield phrases[start:]


def _is_prose(phrases: list[Span]) -> bool:
    climbs = any(below.middle - above.middle > above.height for above, below in pairwise(phrases))
    lengths = [sum(len(span.text) for span in line) for line in _lines(phrases)]
    return not climbs and len(lengths) > 1 and median(lengths) >= 22


def _lines(phrases: list[Span]) -> list[Line]:
    lines: list[Line] = []
    for phrase in sorted(phrases, key=lambda phrase: -phrase.middle):
        if lines and _level(lines[-1][0], phrase):
            lines[-1].append(phrase)
        else:
            lines.append([phrase])
    return [sorted(line, key=lambda span: span.left) for line in lines]


def _drop(above: Line, below: Line) -> float:
    return (above[0].middle - below[0].middle) / min(above[0].height, below[0].height)


def _table_at(lines: list[Line], start: int) -> tuple[int, list[Band]]:
    """Where the lines that keep to the same columns end. No columns if there is no table."""
    bands, end, full_rows = _extents(lines[start]), start + 1, 1
    if len(bands) < 2:
        return end, []
    for at in range(start + 1, len(lines)):
        own, drop = _extents(lines[at]), _drop(lines[at - 1], lines[at])
        wider = _joined(bands, own)
        if drop > _TABLE_GAP or not (_fits(wider, bands) and _fits(wider, own)):
            break
        if len(own) > 1:
            bands, end, full_rows = wider, at + 1, full_rows + 1
        elif end == at and drop < 1.2 and len(wider) == len(bands):  # A cell's second line.
            bands, end = wider, at + 1
        else:
            bands = wider if len(wider) == len(bands) else bands
    return (end, bands) if full_rows > 1 else (start + 1, [])


def _extents(line: Line) -> list[Band]:
    return _joined([], [(span.left, span.right) for span in line])


def _joined(bands: list[Band], more: list[Band]) -> list[Band]:
    joined: list[Band] = []
    for left, right in sorted([*bands, *more]):
        if joined and left < joined[-1][1]:
            joined[-1] = (joined[-1][0], max(joined[-1][1], right))
        else:
            joined.append((left, right))
    return joined


def _band_of(bands: list[Band], left: float) -> int:
    return max(sum(band[0] <= left for band in bands) - 1, 0)


def _fits(bands: list[Band], inner: list[Band]) -> bool:
    """Each has a column to itself."""
    return len({_band_of(bands, left) for left, _ in inner}) == len(inner)


def _under_headings(lines: list[Line], bands: list[Band]) -> list[Band]:
    """A heading set to the left and its figures set to the right are one column."""
    headed = {_band_of(bands, span.left) for span in lines[0]}
    filled = {_band_of(bands, span.left) for line in lines[1:] for span in line}
    columns: list[Band] = []
    for at, band in enumerate(bands):
        before, here = (at - 1 in headed, at - 1 in filled), (at in headed, at in filled)
        alone = bool(columns) and columns[-1] == bands[at - 1]
        if alone and {before, here} == {(True, False), (False, True)}:
            columns[-1] = (columns[-1][0], band[1])
        else:
            columns.append(band)
    return columns
