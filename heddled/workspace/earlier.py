"""What a file held before it was replaced.

The copies stay in a hidden folder of the workspace: they go wherever it goes, and nothing that was
in a file lands among Heddled's records.
"""

import hashlib
import os
import re
from collections import Counter
from dataclasses import dataclass

from heddled.record.clock import Millis
from heddled.workspace.directory import Directory
from heddled.workspace.paths import Parts

KEPT_DAYS = 30
# Counted apart for the assistant's and for people's, so that no amount of writing by the
# assistant pushes out what a person made.
KEPT_PER_FILE = 10
MOST_BY_ASSISTANT = 2000
MOST_BYTES_BY_ASSISTANT = 500 * 10**6
_NAME = re.compile(r"([0-9a-f]{24})-(\d{1,15})-(assistant|person)")


@dataclass(frozen=True)
class Copy:
    id: str
    of: str
    replaced_at: Millis
    by_assistant: bool  # who made what the copy holds
    size: int


def copies(shelf: Directory, parts: Parts | None = None) -> list[Copy]:
    """The latest first."""
    of = "" if parts is None else _key(parts)
    found = [
        Copy(name[0], name[1], int(name[2]), name[3] == "assistant", status.st_size)
        for entry in shelf.entries()
        if entry.name.startswith(of)
        and (name := _NAME.fullmatch(entry.name))
        and (status := shelf.status(entry.name))
    ]
    return sorted(found, key=lambda copy: -copy.replaced_at)


def keep(
    shelf: Directory, folder: Directory, parts: Parts, now: Millis, *, by_assistant: bool
) -> None:
    at = max([now, *(copy.replaced_at + 1 for copy in copies(shelf, parts))])
    name = f"{_key(parts)}-{at}-{'assistant' if by_assistant else 'person'}"
    folder.copy(parts[-1], shelf, name)


def thin_out(shelf: Directory, now: Millis) -> None:
    per_file, count, size = Counter[tuple[str, bool]](), 0, 0
    for copy in copies(shelf):
        per_file[copy.of, copy.by_assistant] += 1
        stays = (
            now - copy.replaced_at < KEPT_DAYS * 86_400_000
            and per_file[copy.of, copy.by_assistant] <= KEPT_PER_FILE
        )
        if stays and copy.by_assistant:
            count, size = count + 1, size + copy.size
            stays = count <= MOST_BY_ASSISTANT and size <= MOST_BYTES_BY_ASSISTANT
        if not stays:
            shelf.remove(copy.id)


def _key(parts: Parts) -> str:
    return hashlib.sha256(os.fsencode("/".join(parts))).hexdigest()[:24]
