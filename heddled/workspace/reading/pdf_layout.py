"""Puts a page's words in reading order. A PDF knows no lines, columns or tables, only places."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import pairwise

from heddled.workspace.reading.markup import table_lines
from heddled.workspace.reading.pdf_lines import (
    Line,
    Span,
    drop,
    flows_of,
    lines_of,
    near,
    phrases_of,
    rows_of,
)

# Distances are in line heights.
_PARAGRAPH_GAP = 1.55
_TABLE_GAP = 3.5

Band = tuple[float, float]  # a table's column, from left to right


class Layout:
    def __init__(self) -> None:
        # A table that runs on to the next page keeps its columns, also those left empty there.
        self._columns: list[Band] = []

    def text_of(self, words: dict[int, list[Span]], fields: Iterable[Span]) -> str:
        by_turn = {turn: list(flows_of(phrases_of(spans))) for turn, spans in words.items()}
        for field in fields:
            _place(field, by_turn.setdefault(0, [[]]))
        turns = sorted(by_turn, key=lambda turn: -len(words.get(turn, ())))
        flows = (flow for turn in turns for flow in by_turn[turn])
        text = "\n\n".join("\n".join(self._written(rows_of(lines_of(flow)))) for flow in flows)
        text = re.sub(r"\n{3,}", "\n\n", text).strip()
        return text and text + "\n"

    def _written(self, lines: list[Line]) -> Iterator[str]:
        at = 0
        while at < len(lines):
            end, bands = _table_at(lines, at)
            if bands:
                yield from ["", *self._table(lines[at:end], bands), ""]
            else:
                apart = at > 0 and drop(lines[at - 1], lines[at]) > _PARAGRAPH_GAP
                yield "\n" * apart + _plain(lines[at])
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


def _place(field: Span, flows: list[list[Span]]) -> None:
    """On the line of its label, which a box seldom sits exactly level with."""
    beside = [(flow, span) for flow in flows for span in flow if _rise(span, field) < 1]
    flow, label = min(beside, key=lambda pair: _rise(pair[1], field), default=(flows[-1], field))
    flow.append(replace(field, middle=label.middle))


def _rise(span: Span, field: Span) -> float:
    return abs(span.middle - field.middle) / field.height


def _plain(line: Line) -> str:
    rest = ((" " if near(one, other) else "   ") + other.text for one, other in pairwise(line))
    return line[0].text + "".join(rest)


def _table_at(lines: list[Line], start: int) -> tuple[int, list[Band]]:
    """Where the lines that keep to the same columns end. No columns if there is no table."""
    bands, end, full_rows = _extents(lines[start]), start + 1, 1
    if len(bands) < 2:
        return end, []
    # Headings may run over a few lines. A sentence that a change of font divides is no heading.
    patience = 1 if all(near(one, other) for one, other in pairwise(lines[start])) else 3
    for at in range(start + 1, len(lines)):
        if full_rows == 1 and at - start > patience:
            break
        own, gap = _extents(lines[at]), drop(lines[at - 1], lines[at])
        wider = _joined(bands, own)
        if gap > _TABLE_GAP or not (_fits(wider, bands) and _fits(wider, own)):
            break
        if len(own) > 1:
            bands, end, full_rows = wider, at + 1, full_rows + 1
        elif end == at and gap < 1.3 and len(wider) == len(bands):  # A cell's second line.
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
