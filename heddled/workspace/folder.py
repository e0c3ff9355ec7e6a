"""An assistant's folder: everything that is done to its files, by it or by a person."""

import errno
import itertools
import os
import stat
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from typing import BinaryIO

from heddled.definitions.home import Home
from heddled.definitions.problems import quoted
from heddled.record.clock import Clock, Millis, SystemClock
from heddled.record.errors import BadInput, Conflict, HeddledError, NotFound, TooLarge
from heddled.workspace import earlier
from heddled.workspace.authorship import note_written, wrote
from heddled.workspace.directory import (
    HAS_DESCRIPTORS,
    Directory,
    NotOrdinary,
    check_is_file,
    is_link,
    opened,
)
from heddled.workspace.paths import Parts, is_hidden, locate, safe_name, shown, split, split_suffix
from heddled.workspace.roots import EARLIER_COPIES, in_the_home, resolve_folder

__all__ = ["INBOX", "MAX_BYTES", "Entry", "Workspace", "resolve_folder", "safe_name", "wrote"]

MAX_BYTES = 50 * 10**6
INBOX = "inbox"  # where watchers put what other people sent


@dataclass(frozen=True)
class Entry:
    path: str
    is_folder: bool
    size: int
    changed: Millis

    @property
    def name(self) -> str:
        return self.path.rpartition("/")[2]


class Workspace:
    """Its methods block, so callers use a thread. Paths are relative to the folder."""

    def __init__(
        self,
        home: Home,
        agent: str,
        path: str,
        clock: Clock | None = None,
        *,
        descriptors: bool = HAS_DESCRIPTORS,
    ) -> None:
        self.root = resolve_folder(home, path)
        self._home = home
        self._agent = agent
        self._clock = clock or SystemClock()
        self._descriptors = descriptors

    def real_path(self, path: str) -> str:
        """Where the path leads, however it is spelled and through whatever links."""
        return shown(*locate(self.root, path))

    def entries(self, path: str = "") -> list[Entry]:
        """Folders first, then by name. What could not be opened is left out."""
        parts = locate(self.root, path)
        with self._top(path) as top, top.below(parts) as folder:
            names = (each.name for each in folder.entries() if not is_hidden(each.name))
            found = [entry for name in names if (entry := self._entry(folder, (*parts, name)))]
        return sorted(found, key=lambda entry: (not entry.is_folder, entry.path.casefold()))

    def entry(self, path: str) -> Entry:
        parts = self._file(path)
        with self._top(path) as top, top.below(parts[:-1]) as folder:
            if entry := self._entry(folder, parts):
                return entry
            raise FileNotFoundError

    def open(self, path: str) -> BinaryIO:
        """For a file of any size. The caller closes it."""
        parts = self._file(path)
        with self._top(path) as top, top.below(parts[:-1]) as folder:
            return folder.open(parts[-1])

    def read(self, path: str, limit: int = MAX_BYTES) -> bytes:
        with self.open(path) as file, _explained(path):
            return _whole(file, path, limit)

    def write(self, path: str, content: bytes, *, by_assistant: bool) -> Entry:
        """All at once or not at all. What it replaces is kept, and can be restored."""
        parts = self._file(path, content)
        with self._top(path) as top, top.below(parts[:-1], make=True) as folder:
            top.lock()
            if before := folder.status(parts[-1]):
                _check_replaceable(before)
            with folder.draft(content, like=before) as draft:
                if before:
                    self._keep(top, folder, parts, content)
                if by_assistant:
                    note_written(self._home, self._agent, self.root.joinpath(*parts), content)
                folder.replace(draft, parts[-1])
        return Entry(shown(*parts), False, len(content), self._clock.now())

    def add(self, path: str, content: bytes) -> str:
        """Never replaces: the same bytes get the same path, and others "name (2).ext"."""
        *above, name = split(path) or self._file(path)
        parts = locate(self.root, shown(*above))
        _check_size(path, len(content), MAX_BYTES)
        with self._top(path) as top, top.below(parts, make=True) as folder:
            with folder.draft(content) as draft:
                return shown(*parts, _place(folder, draft, name, content))

    def delete(self, path: str) -> None:
        """A file with its earlier copies, a link but not what it leads to, or an empty folder."""
        *above, name = split(path) or self._file(path)
        parts = (*locate(self.root, shown(*above)), name)
        with self._top(path) as top, top.below(parts[:-1]) as folder:
            top.lock()
            spellings = (each.name for each in folder.entries() if shown(each.name) == shown(name))
            name = name if folder.status(name) else next(spellings, name)
            status = folder.status(name)
            if status is None:
                raise FileNotFoundError
            if stat.S_ISDIR(status.st_mode):
                folder.remove_folder(name)
                return
            folder.remove(name)
            with suppress(FileNotFoundError), top.below([EARLIER_COPIES]) as shelf:
                for copy in earlier.copies(shelf, (*parts[:-1], name)):
                    shelf.remove(copy.id)

    def earlier_copies(self, path: str) -> list[earlier.Copy]:
        parts = self._file(path)
        with self._top(path) as top, suppress(FileNotFoundError):
            with top.below([EARLIER_COPIES]) as shelf:
                with suppress(OSError):  # a folder that is only for reading
                    earlier.thin_out(shelf, self._clock.now())
                return earlier.copies(shelf, parts)
        return []

    def open_earlier(self, path: str, copy_id: str) -> BinaryIO:
        if all(copy.id != copy_id for copy in self.earlier_copies(path)):
            raise NotFound(f"That earlier copy of {quoted(path)} is no longer kept.")
        with self._top(path) as top, top.below([EARLIER_COPIES]) as shelf:
            return shelf.open(copy_id)

    def restore(self, path: str, copy_id: str) -> Entry:
        """What the file holds now becomes an earlier copy in its turn."""
        with self.open_earlier(path, copy_id) as file, _explained(path):
            content = _whole(file, path, MAX_BYTES)
        return self.write(path, content, by_assistant=False)

    def _file(self, path: str, content: bytes = b"") -> Parts:
        parts = locate(self.root, path)
        if not parts or path.endswith(("/", "\\")):
            raise BadInput("Give the name of a file, like reports/march.csv")
        _check_size(path, len(content), MAX_BYTES)
        return parts

    @contextmanager
    def _top(self, path: str) -> Iterator[Directory]:
        # Elsewhere, a missing folder is a typo or a disk that is not mounted.
        make = in_the_home(self._home, self.root)
        with ExitStack() as held:
            try:
                top = held.enter_context(
                    opened(self.root, make=make, descriptors=self._descriptors)
                )
            except OSError as error:
                missing = isinstance(error, FileNotFoundError)
                why = "does not exist" if missing else f"cannot be opened ({error.strerror})"
                raise Conflict(
                    f"The assistant's folder {self.root} {why}. Check that its disk is connected, "
                    "or correct 'workspace' in the assistant's file."
                ) from error
            with _explained(path):
                yield top

    def _entry(self, folder: Directory, parts: Parts) -> Entry | None:
        status = folder.status(parts[-1])
        if status and is_link(status):
            status = self._led_to(parts)
        if status is None or not (stat.S_ISDIR(status.st_mode) or stat.S_ISREG(status.st_mode)):
            return None
        changed = status.st_mtime_ns // 10**6
        return Entry(shown(*parts), stat.S_ISDIR(status.st_mode), status.st_size, changed)

    def _led_to(self, link: Parts) -> os.stat_result | None:
        with suppress(HeddledError):
            parts = self._file(shown(*link))
            with self._top(shown(*link)) as top, top.below(parts[:-1]) as folder:
                return folder.status(parts[-1])
        return None

    def _keep(self, top: Directory, folder: Directory, parts: Parts, new: bytes) -> None:
        with folder.open(parts[-1]) as file:
            size = os.fstat(file.fileno()).st_size
            _check_size(shown(*parts), size, MAX_BYTES)  # or it could not be restored
            old = file.read(MAX_BYTES)
        if old != new:
            own = wrote(self._home, self._agent, self.root.joinpath(*parts), old)
            with top.below([EARLIER_COPIES], make=True) as shelf:
                earlier.keep(shelf, folder, parts, self._clock.now(), by_assistant=own)
                earlier.thin_out(shelf, self._clock.now())


def _place(folder: Directory, draft: str, name: str, content: bytes) -> str:
    stem, suffix = split_suffix(name)
    for number in itertools.count(2):
        try:
            folder.place(draft, name)
        except FileExistsError:
            if not _holds(folder, name, content):
                name = f"{stem} ({number}){suffix}"
                continue
        break
    return name


def _holds(folder: Directory, name: str, content: bytes) -> bool:
    with suppress(OSError), folder.open(name) as file:
        return os.fstat(file.fileno()).st_size == len(content) and file.read() == content
    return False


def _whole(file: BinaryIO, path: str, limit: int) -> bytes:
    size = os.fstat(file.fileno()).st_size
    _check_size(path, size, limit)
    content = file.read(size + 1)
    if len(content) > size:  # it is growing
        content += file.read(limit)
    _check_size(path, len(content), limit)
    return content


def _check_size(path: str, size: int, limit: int) -> None:
    if size > limit:
        raise TooLarge(f"{quoted(path)} is over the limit of {limit / 10**6:g} MB for a file.")


def _check_replaceable(status: os.stat_result) -> None:
    check_is_file(status)
    if not status.st_mode & 0o222:  # a rename would not ask
        raise PermissionError


@contextmanager
def _explained(path: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise _in_words(error, quoted(shown(path)) if path else "The folder") from error


def _in_words(error: OSError, it: str) -> HeddledError:
    if isinstance(error, FileNotFoundError):
        return NotFound(f"There is no {it} in the assistant's folder.")
    if isinstance(error, NotOrdinary) or error.errno == errno.ELOOP:
        return BadInput(f"{it} is not an ordinary file or folder, so it is refused.")
    if isinstance(error, IsADirectoryError):
        return BadInput(f"{it} is a folder, not a file.")
    if isinstance(error, NotADirectoryError):
        return BadInput(f"{it} has something that is not a folder where a folder should be.")
    if isinstance(error, PermissionError) or error.errno == errno.EROFS:
        return Conflict(f"{it} is read-only, open in another program, or closed to Heddled's user.")
    if error.errno == errno.ENOTEMPTY:
        return Conflict(f"{it} is not empty. Delete what is in it first.")
    return Conflict(f"{it} cannot be used: {error.strerror}.")
