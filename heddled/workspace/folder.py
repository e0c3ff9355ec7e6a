"""An assistant's folder: everything that is done to its files, by it or by a person."""

import itertools
import os
import stat
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import BinaryIO

from heddled.definitions.home import Home
from heddled.definitions.problems import quoted
from heddled.record.clock import Clock, SystemClock
from heddled.record.errors import BadInput, HeddledError, NotFound
from heddled.workspace import earlier
from heddled.workspace.authorship import note_written, wrote
from heddled.workspace.directory import HAS_DESCRIPTORS, Directory, check_is_file, is_link, opened
from heddled.workspace.entries import Entry, entry_of, version_of
from heddled.workspace.faults import MAX_BYTES, check_size, explained, no_folder, read_whole
from heddled.workspace.paths import Parts, is_hidden, locate, safe_name, shown, split, split_suffix
from heddled.workspace.roots import UnusableFolder, in_the_home, resolve_folder
from heddled.workspace.unmounted import how_to_mount

__all__ = ["INBOX", "MAX_BYTES", "Entry", "Workspace", "resolve_folder", "safe_name", "wrote"]

INBOX = "inbox"  # where watchers put what other people sent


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
        self._path = path
        self._agent = agent
        self._clock = clock or SystemClock()
        self._descriptors = descriptors

    def entries(self, path: str = "") -> list[Entry]:
        """Folders first, then by name. What would be refused is left out."""
        parts = locate(self.root, path)
        with self._top(path) as top, top.below(parts) as folder:
            names = (name for name in folder.names() if not is_hidden(name))
            found = [entry for name in names if (entry := self._entry(folder, (*parts, name)))]
        return sorted(found, key=lambda entry: (not entry.is_folder, entry.path.casefold()))

    def open(self, path: str) -> BinaryIO:
        """For a file of any size. The caller closes it."""
        parts = self._file(path)
        with self._top(path) as top, top.below(parts[:-1]) as folder:
            return folder.open(parts[-1])

    def read(self, path: str, limit: int = MAX_BYTES) -> bytes:
        with self.open(path) as file:
            return read_whole(file, path, limit)

    def write(self, path: str, content: bytes, *, by_assistant: bool) -> Entry:
        """All at once or not at all. What it replaces is kept, and can be restored."""
        parts = self._file(path)
        check_size(path, len(content))
        with self._top(path) as top, top.below(parts[:-1], make=True) as folder:
            top.lock()
            if before := folder.status(parts[-1]):
                _check_replaceable(path, before)
            with folder.draft(content, succeeding=before) as draft:
                if before:
                    self._keep(top, folder, parts)
                if by_assistant:
                    note_written(self._home, self._agent, self.root.joinpath(*parts), content)
                status = folder.status(draft)
                folder.replace(draft, parts[-1])
        assert status is not None
        return Entry(shown(*parts), False, status)

    def add(self, path: str, content: bytes) -> str:
        """Never replaces: the same bytes get the same path, and others "name (2).ext".

        The file's name may be anyone's choice, so it is made safe rather than refused.
        """
        place, slash, name = path.rpartition("/")
        above, name = locate(self.root, place + slash), safe_name(name)
        check_size(path, len(content))
        with (
            self._top(path) as top,
            top.below(above, make=True) as folder,
            folder.draft(content) as draft,
        ):
            return shown(*above, _place(folder, draft, name, content))

    def delete(self, path: str) -> None:
        """A file with its earlier copies, a link but not what it leads to, or an empty folder."""
        above, name = self._unfollowed(path)
        with self._top(path) as top, top.below(above) as folder:
            top.lock()
            if folder.status(name) is None:
                name = next((each for each in folder.names() if shown(each) == shown(name)), name)
            if (status := folder.status(name)) is None:
                raise FileNotFoundError
            if stat.S_ISDIR(status.st_mode):
                folder.remove_folder(name)
            else:
                folder.remove(name)
                earlier.forget(top, (*above, name))

    def earlier_copies(self, path: str) -> list[earlier.Copy]:
        """The latest first."""
        with self._top(path) as top:
            return earlier.copies(top, self._file(path), self._clock.now())

    def open_version(self, path: str, version: str) -> BinaryIO:
        """The file as it once was written, whether it is still that or has been replaced."""
        with suppress(NotFound):
            file = self.open(path)
            if version_of(os.fstat(file.fileno())) == version:
                return file
            file.close()
        for copy in self.earlier_copies(path):
            if copy.version == version:
                with self._top(path) as top:
                    return earlier.open_copy(top, copy)
        raise NotFound(f"{quoted(path)} has since been changed or deleted, and that copy is gone.")

    def restore(self, path: str, version: str) -> Entry:
        """What the file holds now becomes an earlier copy in its turn."""
        with self.open_version(path, version) as file:
            content = read_whole(file, path)
        return self.write(path, content, by_assistant=False)

    def _file(self, path: str) -> Parts:
        parts = locate(self.root, path)
        if not parts or path.endswith(("/", "\\")):
            raise BadInput("Give the name of a file, like reports/march.csv")
        return parts

    def _unfollowed(self, path: str) -> tuple[Parts, str]:
        *above, name = split(path) or self._file(path)
        return locate(self.root, "/".join(above)), name

    @contextmanager
    def _top(self, path: str) -> Iterator[Directory]:
        # Elsewhere, a missing folder is a typo or a disk that is not mounted.
        opening = opened(self.root, in_the_home(self._home, self.root), self._descriptors)
        with ExitStack() as held:
            try:
                top = held.enter_context(opening)
            except OSError as error:
                if advice := how_to_mount(self._home, self._path, self.root):
                    raise UnusableFolder(advice) from error
                raise no_folder(self.root, error) from error
            with explained(path):
                yield top

    def _entry(self, folder: Directory, parts: Parts) -> Entry | None:
        path, status = shown(*parts), folder.status(parts[-1])
        if not (status and is_link(status)):
            return entry_of(path, status)
        with suppress(HeddledError):
            *above, name = self._file(path)
            with self._top(path) as top, top.below(above) as other:
                return entry_of(path, other.status(name))
        return None

    def _keep(self, top: Directory, folder: Directory, parts: Parts) -> None:
        with folder.open(parts[-1]) as file:
            own = wrote(self._home, self._agent, self.root.joinpath(*parts), file.read(MAX_BYTES))
        earlier.keep(top, folder, parts, self._clock.now(), by_assistant=own)


def _place(folder: Directory, draft: str, name: str, content: bytes) -> str:
    stem, suffix = split_suffix(name)
    for number in itertools.count(2):
        if folder.place(draft, name) or _holds(folder, name, content):
            break
        name = f"{stem} ({number}){suffix}"
    return name


def _holds(folder: Directory, name: str, content: bytes) -> bool:
    with suppress(OSError), folder.open(name) as file:
        return os.fstat(file.fileno()).st_size == len(content) and file.read() == content
    return False


def _check_replaceable(path: str, status: os.stat_result) -> None:
    check_is_file(status)
    check_size(path, status.st_size)  # or it could not be restored
    if not status.st_mode & 0o222:  # a rename would not ask
        raise PermissionError
