"""What a file held before it was replaced.

The copies stay in a hidden folder of the workspace: they go wherever it goes, and nothing that was
in a file lands among Heddled's records.
"""

import hashlib
import os
import re
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass
from typing import BinaryIO

from heddled.record.clock import Millis
from heddled.workspace.directory import Directory
from heddled.workspace.entries import version_of
from heddled.workspace.paths import HIDDEN_PREFIX, Parts

KEPT_DAYS = 30
# Counted apart for the assistant's and for people's, so that no amount of writing by the
# assistant pushes out what a person made.
KEPT_PER_FILE = 10
MOST_BY_ASSISTANT = 2000
MOST_BYTES_BY_ASSISTANT = 500 * 10**6
_SHELF = (f"{HIDDEN_PREFIX}earlier",)
_NAME = re.compile(r"([0-9a-f]{24})-(\d{1,15})-([a-z2-7]{8})-(assistant|person)")


@dataclass(frozen=True)
class Copy:
    name: str  # on the shelf
    of: str
    replaced_at: Millis
    version: str
    by_assistant: bool  # who made what the copy holds
    size: int


def keep(
    top: Directory, folder: Directory, parts: Parts, now: Millis, *, by_assistant: bool
) -> None:
    with top.below(_SHELF, make=True) as shelf:
        at = max([now, *(copy.replaced_at + 1 for copy in _on(shelf, _key(parts)))])
        if status := folder.status(parts[-1]):
            maker = "assistant" if by_assistant else "person"
            folder.copy(parts[-1], shelf, f"{_key(parts)}-{at}-{version_of(status)}-{maker}")
        _thin_out(shelf, now)


def copies(top: Directory, parts: Parts, now: Millis) -> list[Copy]:
    with suppress(FileNotFoundError), top.below(_SHELF) as shelf:
        with suppress(OSError):  # a folder that is only for reading
            _thin_out(shelf, now)
        return _on(shelf, _key(parts))
    return []


def open_copy(top: Directory, copy: Copy) -> BinaryIO:
    with top.below(_SHELF) as shelf:
        return shelf.open(copy.name)


def forget(top: Directory, parts: Parts) -> None:
    with suppress(FileNotFoundError), top.below(_SHELF) as shelf:
        for copy in _on(shelf, _key(parts)):
            shelf.remove(copy.name)


def _on(shelf: Directory, of: str = "") -> list[Copy]:
    found = [
        Copy(name, said[1], int(said[2]), said[3], said[4] == "assistant", status.st_size)
        for name in shelf.names()
        if name.startswith(of)
        and (said := _NAME.fullmatch(name))
        and (status := shelf.status(name))
    ]
    return sorted(found, key=lambda copy: -copy.replaced_at)


def _thin_out(shelf: Directory, now: Millis) -> None:
    per_file, count, size = Counter[tuple[str, bool]](), 0, 0
    for copy in _on(shelf):
        per_file[copy.of, copy.by_assistant] += 1
        stays = (
            now - copy.replaced_at < KEPT_DAYS * 86_400_000
            and per_file[copy.of, copy.by_assistant] <= KEPT_PER_FILE
        )
        if stays and copy.by_assistant:
            count, size = count + 1, size + copy.size
            stays = count <= MOST_BY_ASSISTANT and size <= MOST_BYTES_BY_ASSISTANT
        if not stays:
            shelf.remove(copy.name)


def _key(parts: Parts) -> str:
    return hashlib.sha256(os.fsencode("/".join(parts))).hexdigest()[:24]
