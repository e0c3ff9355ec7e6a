"""Files that a person attaches to a message: how they get into it, and how they show in it."""

import asyncio
import re
from collections.abc import Sequence
from typing import NamedTuple

from heddled.record.errors import BadInput, TooLarge
from heddled.workspace.folder import Workspace
from heddled.workspace.reading.apart import read_apart
from heddled.workspace.reading.kinds import OnlyPictures

MOST_FILES = 10
MOST_CHARACTERS = 60_000  # of all the files whose text goes in one message
FOLDER = "attachments"
_LOOKED_AT = 100_000  # of the end of a message
_ATTACHED = re.compile(
    r'(?:\A|\n\n)Attached file: "(?P<path>[^"\n]{1,600})"'
    r"(?:\n(?P<fence>`{3,})\n(?>.*?\n(?P=fence)))?(?=\n\n|\Z)",
    re.DOTALL,
)


class Upload(NamedTuple):
    name: str
    content: bytes


async def with_files(text: str, files: Sequence[Upload], workspace: Workspace | None) -> str:
    """The message names each file. With no workspace to put it in, it holds the file's text."""
    if workspace:
        paths = (workspace.add(f"{FOLDER}/{file.name}", file.content) for file in files)
        return with_paths(text, await asyncio.to_thread(list, paths))
    room = MOST_CHARACTERS
    for file in files:
        words = await _text_of(file, room)
        room -= len(words)
        fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", words))])
        text = f"{with_paths(text, [file.name])}\n{fence}\n{words}\n{fence}"
    return text


def with_paths(text: str, paths: Sequence[str]) -> str:
    named = (f'Attached file: "{path}"' for path in paths)
    return "\n\n".join(filter(None, (text.rstrip(), *named)))


def words_and_files(message: str) -> tuple[str, list[str]]:
    """What the person typed, and the names of what they attached."""
    names, start, end = list[str](), len(message), max(0, len(message) - _LOOKED_AT)
    while len(names) < MOST_FILES and (found := _ATTACHED.search(message, end)):
        if not names or found.start() != end:  # what came before was typed
            names, start = [], found.start()
        names.append(found["path"].rpartition("/")[2])
        end = found.end()
    return (message[:start], names) if end == len(message) else (message, [])


async def _text_of(file: Upload, room: int) -> str:
    try:
        part = await read_apart(file.content, file.name, length=max(room, 1))
    except OnlyPictures as error:
        why = "It can be attached only for an assistant with a folder, and not in practice."
        raise BadInput(f"{error.advice(sees=False)} {why}") from None
    if part.next_offset is not None:
        raise TooLarge(
            f"{file.name} is too long to go in a message, which takes {MOST_CHARACTERS:,} "
            "characters of attached text. Attach only the part that matters."
        )
    return "\n".join([*(f"[{note}]" for note in part.notes), part.text.rstrip("\n")])
