"""Cuts what a reader yields into parts, and reads no further than the part that is wanted."""

from collections.abc import Iterable, Iterator

from msgspec import Struct

from heddled.record.errors import BadInput

PART_LENGTH = 16_000
_MAX_NOTES = 20


class Part(Struct, frozen=True):
    text: str
    next_offset: int | None  # in characters of the text; None at the end
    notes: tuple[str, ...] = ()


class Note(Struct, frozen=True):
    """Goes with the part that the next text falls in, or with all if it is about the file."""

    words: str
    every_part: bool = False


class Bearings(Struct, frozen=True):
    """Said with a part that begins after this and before the next, such as a table's headings."""

    words: str


Pieces = Iterable[str | Note | Bearings]


def in_parts(pieces: Pieces, name: str, offset: int, length: int) -> Iterator[Part]:
    held: list[str] = []
    remarks = _Remarks()
    read = 0
    for piece in pieces:
        if not isinstance(piece, str):
            remarks.add(piece, read, offset)
            continue
        if read + len(piece) > offset:
            held.append(piece[max(offset - read, 0) :])
        read += len(piece)
        if read - offset <= length:
            continue
        text, start = "".join(held), 0
        while len(text) - start > length:
            end = _cut(text, start, length)
            following = offset + end - start
            yield Part(text[start:end], following, remarks.take(offset, following))
            offset, start = following, end
        held = [text[start:]]
    if offset > read:
        raise BadInput(f"{name} ends at offset {read}, so there is nothing at {offset}.")
    if not read:
        remarks.add(Note(f"{name} has no text in it."), 0, 0)
    yield Part("".join(held), None, remarks.take(offset, read + 1))


class _Remarks:
    def __init__(self) -> None:
        self._notes: list[tuple[int, Note]] = []
        self._bearings: list[tuple[int, str]] = []

    def add(self, remark: Note | Bearings, at: int, offset: int) -> None:
        if isinstance(remark, Bearings):
            self._bearings.append((at, remark.words))
        elif remark.every_part or at >= offset:
            self._notes.append((at, remark))

    def take(self, start: int, end: int) -> tuple[str, ...]:
        words = [words for at, words in self._bearings if start and at <= start][-1:]
        words += [note.words for at, note in self._notes if at < end]
        self._notes = [(at, note) for at, note in self._notes if at >= end or note.every_part]
        return tuple(filter(None, dict.fromkeys(words)))[:_MAX_NOTES]


def _cut(text: str, start: int, length: int) -> int:
    """After a line; after a word if one line is too long."""
    end = start + length
    return text.rfind("\n", start, end) + 1 or text.rfind(" ", start + length // 2, end) + 1 or end
