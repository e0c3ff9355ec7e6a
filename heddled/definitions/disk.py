"""The home's files as they are now, at the cost of one `stat` for each that has not changed."""

import os
import stat
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Generic, TypeVar

from heddled.definitions.home import Home
from heddled.definitions.sources import MISSING, Listing, Unreadable, pin, too_large
from heddled.definitions.values import PinnedFile

# Two writes within one tick of a file system's clock can leave the same `stat`. The coarsest
# tick (FAT's) is two seconds, so a `stat` is trusted once a read that late has confirmed it.
SETTLES_AFTER_S = 2.5

_NOT_A_FILE = Unreadable("is not an ordinary file", "Put a file in its place.")
_LEADS_OUTSIDE = Unreadable(
    "is a link to somewhere outside agents/ and tools/", "Put the file itself there."
)
# Without O_NONBLOCK, opening a named pipe waits for a writer for ever.
_OPEN_FLAGS = getattr(os, "O_NONBLOCK", 0)

T = TypeVar("T")


@dataclass(frozen=True)
class _Seen(Generic[T]):
    signature: tuple[int, ...]
    since: float
    settled: bool
    answer: T


class DiskSource:
    def __init__(self, home: Home, monotonic: Callable[[], float]) -> None:
        self._home = home
        self._prefix = f"{home.root}{os.sep}"
        self._monotonic = monotonic
        self._files: dict[str, _Seen[PinnedFile | Unreadable]] = {}
        self._folders: dict[str, _Seen[Listing]] = {}

    def read(self, path: str, limit: int) -> PinnedFile | Unreadable:
        try:
            return self._recall(self._files, path, limit, lambda: self._read(path, limit))
        except OSError as error:
            self._files.pop(path, None)
            return _explain(error)

    def listing(self, folder: str) -> Listing:
        try:
            return self._recall(self._folders, folder, 0, lambda: self._list(folder))
        except OSError as error:
            self._folders.pop(folder, None)
            failure = _explain(error)
            return Listing(failure=None if failure is MISSING else failure)

    def _recall(
        self, memory: dict[str, _Seen[T]], path: str, limit: int, look: Callable[[], T]
    ) -> T:
        s = os.stat(self._prefix + path)  # noqa: PTH116 - a Path costs more than the call itself
        signature = (s.st_dev, s.st_ino, s.st_mode, s.st_size, s.st_mtime_ns, s.st_ctime_ns, limit)
        seen = memory.get(path)
        if seen and seen.signature == signature and seen.settled:
            return seen.answer
        now = self._monotonic()
        since = seen.since if seen and seen.signature == signature else now
        answer = look()
        memory[path] = _Seen(signature, since, now - since > SETTLES_AFTER_S, answer)
        return answer

    def _read(self, path: str, limit: int) -> PinnedFile | Unreadable:
        real = Path(os.path.realpath(self._prefix + path))
        trees = (self._home.agents, self._home.tools)
        if not any(real.is_relative_to(os.path.realpath(tree)) for tree in trees):
            return _LEADS_OUTSIDE
        status = real.stat()
        if not stat.S_ISREG(status.st_mode):
            return _NOT_A_FILE
        if status.st_size > limit:
            return too_large(limit)
        with open(real, "rb", opener=lambda p, flags: os.open(p, flags | _OPEN_FLAGS)) as file:
            content = file.read(status.st_size + 1)
            if len(content) > status.st_size:  # it is growing
                content += file.read(limit)
        if len(content) > limit:
            return too_large(limit)
        # One shared object spares the hash, and lets comparisons stop at its identity.
        before = self._files[path].answer if path in self._files else None
        if isinstance(before, PinnedFile) and before.content == content:
            return before
        return pin(path, content)

    def _list(self, folder: str) -> Listing:
        with os.scandir(self._prefix + folder) as entries:
            found = sorted((_storable(entry.name), _is_folder(entry)) for entry in entries)
        return Listing(
            files=tuple(name for name, is_folder in found if not is_folder),
            folders=tuple(name for name, is_folder in found if is_folder),
        )


def _storable(name: str) -> str:
    """A name in some old encoding could be neither printed nor stored as it stands."""
    return name.encode(errors="replace").decode()


def _is_folder(entry: os.DirEntry[str]) -> bool:
    try:
        return entry.is_dir()
    except OSError:  # a link that loops: reading it as a file says so
        return False


def _explain(error: OSError) -> Unreadable:
    if isinstance(error, FileNotFoundError | NotADirectoryError):
        return MISSING
    if isinstance(error, PermissionError):
        return Unreadable("may not be read by Heddled", "Give Heddled's user the right to read it.")
    return Unreadable(f"cannot be read ({error.strerror})", "Check the file and its disk.")
