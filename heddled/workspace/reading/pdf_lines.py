"""Gathers a page's words into phrases and lines. Distances are in line heights."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise
from statistics import median

_WORD_GAP = 0.65
_STAGGER = 0.9
_COLUMN_LINES = 5
_PROSE_LINE_LENGTH = 22
_LIST_MARK = re.compile(r"[•◦▪‣●○·*–-]|\(?(\d{1,2}|[a-z]|[ivx]{1,4})[.)]")


@dataclass(slots=True)
class Span:
    text: str
    left: float
    right: float
    middle: float  # from the foot of the page
    height: float
    after_space: bool = False  # a space was typed before it
    reach: float = 0  # how far the first and last of several lines are from the middle


Line = list[Span]


def phrases_of(words: list[Span]) -> list[Span]:
    # Cells can be as close as words. Where spaces are typed, a gap without one divides cells.
    untyped = sum(level(a, b) and near(a, b) and not b.after_space for a, b in pairwise(words))
    types_spaces = untyped * 3 < len(words) and any(word.after_space for word in words)
    phrases: list[Span] = []
    for word in words:
        if phrases and level(last := phrases[-1], word):
            begins_line = len(phrases) < 2 or not level(phrases[-2], last)
            is_item = begins_line and _LIST_MARK.fullmatch(last.text) and near(last, word, 2)
            if is_item or (near(last, word) and (word.after_space or not types_spaces)):
                _extend(last, word)
                continue
        phrases.append(replace(word))
    return phrases


def level(one: Span, other: Span) -> bool:
    return abs(one.middle - other.middle) < min(one.height, other.height) / 2


def near(one: Span, other: Span, gap: float = _WORD_GAP) -> bool:
    return max(other.left - one.right, one.left - other.right) < gap * other.height


def flows_of(phrases: list[Span]) -> Iterator[list[Span]]:
    """Splits where one column of running text ends and the next begins, higher up."""
    climbs = [
        at for at, (a, b) in enumerate(pairwise(phrases), 1) if b.middle - a.middle > a.height
    ]
    edges, start, reach = [0, *climbs, len(phrases)], 0, _COLUMN_LINES * 2
    for before, at, after in zip(edges, climbs, edges[2:], strict=False):
        last, first = phrases[at - 1], phrases[at]
        rise = (first.middle - last.middle) / last.height
        sides = phrases[max(at - reach, before) : at], phrases[at : min(at + reach, after)]
        if rise > _COLUMN_LINES - 1.5 and first.left >= last.right and all(map(_is_prose, sides)):
            yield phrases[start:at]
            start = at
    yield phrases[start:]


def _is_prose(phrases: list[Span]) -> bool:
    lengths = [sum(len(span.text) for span in line) for line in lines_of(phrases)]
    return len(lengths) > 1 and median(lengths) >= _PROSE_LINE_LENGTH


def lines_of(phrases: list[Span]) -> list[Line]:
    lines: list[Line] = []
    for phrase in sorted(phrases, key=lambda phrase: -phrase.middle):
        if lines and level(lines[-1][0], phrase):
            lines[-1].append(phrase)
        else:
            lines.append([phrase])
    return [sorted(line, key=lambda span: span.left) for line in lines]


def rows_of(lines: list[Line]) -> list[Line]:
    """Cells centred in a tall row stand half a line apart. Such lines become one."""
    groups: list[list[Line]] = []
    for line in lines:
        if groups and _staggered(groups[-1][-1], line):
            groups[-1].append(line)
        else:
            groups.append([line])
    return [group[0] if len(group) == 1 else _as_one(group) for group in groups]


def drop(above: Line, below: Line) -> float:
    one, other = above[0], below[0]
    return (one.middle - one.reach - other.middle - other.reach) / min(one.height, other.height)


def _staggered(above: Line, below: Line) -> bool:
    return drop(above, below) < _STAGGER and not any(near(a, b, 0) for a in above for b in below)


def _as_one(lines: list[Line]) -> Line:
    top, foot = lines[0][0].middle, lines[-1][0].middle
    cells: list[Span] = []
    for span in (span for line in lines for span in line):
        if cell := next((cell for cell in cells if near(cell, span, 0)), None):
            _extend(cell, span)
        else:
            cells.append(replace(span, middle=(top + foot) / 2, reach=(top - foot) / 2))
    return sorted(cells, key=lambda cell: cell.left)


def _extend(phrase: Span, more: Span) -> None:
    phrase.text += " " + more.text
    phrase.left, phrase.right = min(phrase.left, more.left), max(phrase.right, more.right)
