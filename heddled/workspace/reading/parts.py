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


Pieces = Iterable[str | Note]


def in_parts(pieces: Pieces, name: str, offset: int, length: int) -> Iterator[Part]:
    held: list[str] = []
    notes: list[tuple[int, Note]] = []
    read = 0
    for piece in pieces:
        if isinstance(piece, Note):
            if piece.every_part or read >= offset:
                notes.append((read, piece))
            continue
        if read + len(piece) > offset:
            held.append(piece[max(offset - read, 0) :])
        read += len(piece)
        if read - offset <= length:
            continue
        text, start = "".join(held), 0
        while len(text) - start > length:
            end = _cut(text, start, length)
            offset += end - start
            yield Part(text[start:end], offset, _words(n for at, n in notes if at < offset))
            notes = [(at, note) for at, note in notes if at >= offset or note.every_part]
            start = end
        held = [text[start:]]
    if offset > read:
        raise BadInput(f"{name} ends at offset {read}, so there is nothing at {offset}.")
    if not read:
        notes.append((0, Note(f"{name} has no text in it.")))
    yield Part("".join(held), None, _words(note for _, note in notes))


def _cut(text: str, start: int, length: int) -> int:
    """After a line; after a word if one line is too long."""
    end = start + length
    return text.rfind("\n", start, end) + 1 or text.rfind(" ", start + length // 2, end) + 1 or end


def _words(notes: Iterable[Note]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(note.words for note in notes))[:_MAX_NOTES]
