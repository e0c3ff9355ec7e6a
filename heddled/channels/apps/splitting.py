"""Cutting a long text into messages, between paragraphs where it can, and with code kept whole."""

import re
from bisect import bisect_left
from collections.abc import Callable

MOST_PIECES = 20
_LEFT_OFF = "… The rest is in Heddled, under Activity."
_LONGEST_PIECE = 40_000  # more than any app takes
_FENCE = re.compile(r"^ {0,3}(`{3,10}|~{3,10})([^`\n]*)$", re.MULTILINE)
_ROOM_TO_CLOSE = "\n" + "`" * 10


def split(text: str, fits: Callable[[str], bool]) -> list[str]:
    pieces: list[str] = []
    while text.strip():
        if len(pieces) == MOST_PIECES:
            return [*pieces, _LEFT_OFF]
        if len(text) <= _LONGEST_PIECE and fits(text):
            return [*pieces, text]
        cut = _where_to_cut(text, fits)
        piece, text = text[:cut].rstrip(), text[cut:].lstrip("\n")
        if fence := _open_fence(piece):
            piece, text = f"{piece}\n{fence[1]}", f"{fence[1]}{fence[2][:30]}\n{text}"
        if piece:
            pieces.append(piece)
    return pieces


def _where_to_cut(text: str, fits: Callable[[str], bool]) -> int:
    lengths = range(1, min(len(text), _LONGEST_PIECE) + 1)
    most = max(1, bisect_left(lengths, True, key=lambda n: not fits(text[:n] + _ROOM_TO_CLOSE)))
    for gap in ("\n\n", "\n", ". ", " "):
        if (found := text.rfind(gap, most // 2, most)) > 0:
            return found + len(gap)
    return most


def _open_fence(text: str) -> re.Match[str] | None:
    opened = None
    for fence in _FENCE.finditer(text):
        if opened is None:
            opened = fence
        elif fence[1].startswith(opened[1]) and not fence[2].strip():
            opened = None
    return opened
