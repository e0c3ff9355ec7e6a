"""From files' bytes to passages and their terms, in a child process unless there is little."""

import asyncio
from collections.abc import Sequence
from functools import partial

from msgspec import Struct

from heddled.knowledge.cutting import cut
from heddled.knowledge.passages import About, Passage
from heddled.knowledge.terms import Hashes, Terms
from heddled.record.errors import BadInput, TooLarge
from heddled.workspace.apart import LIGHT_BYTES, MAX_SECONDS, Died, run_apart
from heddled.workspace.reading import kind_of
from heddled.workspace.reading.apart import MAX_MEMORY_BYTES
from heddled.workspace.reading.kinds import OnlyPictures

MOST_PASSAGES = 5_000
_MOST_NOTES = 3

File = tuple[str, bytes]


class Extracted(Struct, frozen=True):
    about: About
    passages: Sequence[tuple[Passage, str]] = ()


async def extract_apart(files: Sequence[File], secret: str) -> list[Extracted]:
    if _are_light(files):
        return await asyncio.to_thread(extract, files, secret)
    try:
        return await run_apart(partial(extract, files, secret), MAX_SECONDS, MAX_MEMORY_BYTES)
    except (TimeoutError, Died) as error:
        if len(files) == 1:
            slow = f"It takes more than {MAX_SECONDS} seconds to read. Split it into smaller files."
            damaged = "It is damaged, or needs too much memory. Open it and save it again."
            return [Extracted(About(files[0][0], damaged if isinstance(error, Died) else slow))]
    # One of them is to blame, and must not take the others with it.
    half = len(files) // 2
    return await extract_apart(files[:half], secret) + await extract_apart(files[half:], secret)


def extract(files: Sequence[File], secret: str) -> list[Extracted]:
    terms, hashes = Terms(), Hashes(secret)

    def indexed(passage: Passage, path: str) -> tuple[Passage, str]:
        return passage, " ".join(map(hashes.__getitem__, terms.of(passage.found_by(path))))

    return [
        Extracted(About(path, remark), [indexed(each, path) for each in passages])
        for path, content in files
        for passages, remark in [_passages(content, path.rpartition("/")[2])]
    ]


def _passages(content: bytes, name: str) -> tuple[list[Passage], str]:
    passages: list[Passage] = []
    notes: list[str] = []
    try:
        for piece in cut(content, name):
            if not isinstance(piece, Passage):
                notes.append(piece.words)
            elif len(passages) == MOST_PASSAGES:
                notes.insert(0, f"Only its first {MOST_PASSAGES:,} passages are read. Split it.")
                break
            else:
                passages.append(Passage(*map(_storable, (piece.place, piece.text, piece.heading))))
    except OnlyPictures as refusal:
        return [], f"{refusal} Only text can be searched, so add a copy that has its words as text."
    except (BadInput, TooLarge) as refusal:
        return [], str(refusal)
    return passages, " ".join(notes[:_MOST_NOTES]) or ("" if passages else "It has no text in it.")


def _storable(text: str) -> str:
    return text.encode(errors="replace").decode().replace("\0", "")


def _are_light(files: Sequence[File]) -> bool:
    plain = ("text", "Markdown", "CSV", "JSON", None)
    return sum(len(content) for _, content in files) <= LIGHT_BYTES and all(
        kind_of(content[:4096], path) in plain for path, content in files
    )
