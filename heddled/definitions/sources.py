"""Where definitions are read from: the disk, or files that were pinned earlier."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Protocol

from heddled.definitions.values import PinnedFile

MEGABYTE = 1024 * 1024


@dataclass(frozen=True)
class Unreadable:
    """Why a file or folder gave nothing. `reason` follows its name in a sentence."""

    reason: str
    fix: str


MISSING = Unreadable("does not exist", "Create it, or correct the name.")


@dataclass(frozen=True)
class Listing:
    files: tuple[str, ...] = ()
    folders: tuple[str, ...] = ()
    failure: Unreadable | None = None


class Source(Protocol):
    """Paths are relative to the home, with forward slashes and no `..`."""

    def read(self, path: str, limit: int) -> PinnedFile | Unreadable: ...

    def listing(self, folder: str) -> Listing:
        """Sorted names. A folder that is not there is empty."""


def pin(path: str, content: bytes) -> PinnedFile:
    return PinnedFile(path, content, hashlib.sha256(content).hexdigest())


def too_large(limit: int) -> Unreadable:
    return Unreadable(f"is larger than {limit // MEGABYTE} MB", "Make it smaller, or split it.")


class PinnedSource:
    def __init__(self, files: Iterable[PinnedFile]) -> None:
        self._files = {file.path: file for file in files}

    def read(self, path: str, limit: int) -> PinnedFile | Unreadable:
        file = self._files.get(path)
        if file is None:
            return MISSING
        return too_large(limit) if len(file.content) > limit else file

    def listing(self, folder: str) -> Listing:
        prefix = f"{folder}/"
        inside = [p.removeprefix(prefix) for p in self._files if p.startswith(prefix)]
        return Listing(
            files=tuple(sorted(path for path in inside if "/" not in path)),
            folders=tuple(sorted({path.partition("/")[0] for path in inside if "/" in path})),
        )
