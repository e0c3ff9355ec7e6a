"""The definitions under jarvis/, read and written without following any link."""

import shutil
import stat
import time
from collections.abc import Iterable, Mapping
from contextlib import suppress

from heddled.definitions.disk import DiskSource
from heddled.definitions.home import Home
from heddled.definitions.sources import (
    MISSING,
    Listing,
    PinnedSource,
    Source,
    Unreadable,
    pin,
    too_large,
)
from heddled.definitions.values import PinnedFile
from heddled.workspace.directory import Directory, NotOrdinary, inside
from heddled.workspace.faults import explained
from heddled.workspace.paths import shown

_A_LINK = Unreadable("is a link, or lies behind one", "Put the file itself there.")


class Tree(DiskSource):
    def __init__(self, home: Home) -> None:
        super().__init__(home, time.monotonic)
        self._root = home.root

    def put(self, files: Mapping[str, bytes]) -> None:
        for path, content in files.items():
            place, _, name = path.rpartition("/")
            with (
                explained(path),
                inside(self._root, place, make=True) as folder,
                folder.draft(content) as draft,
            ):
                folder.replace(draft, name)

    def remove(self, paths: Iterable[str]) -> None:
        """A folder with all that is in it; a link, but not what it leads to."""
        for path in paths:
            place, _, name = path.rpartition("/")
            with explained(path), suppress(FileNotFoundError), inside(self._root, place) as folder:
                if (status := folder.status(name)) and stat.S_ISDIR(status.st_mode):
                    whole = folder.path / name if folder.fd is None else name
                    shutil.rmtree(whole, dir_fd=folder.fd)
                else:
                    folder.remove(name)

    def _read(self, path: str, limit: int) -> PinnedFile | Unreadable:
        place, _, name = path.rpartition("/")
        try:
            with inside(self._root, place) as folder, folder.open(name) as file:
                content = file.read(limit + 1)
        except (NotOrdinary, NotADirectoryError):
            return _A_LINK
        return too_large(limit) if len(content) > limit else pin(path, content)

    def _list(self, folder: str) -> Listing:
        try:
            with inside(self._root, folder) as place:
                found = sorted((shown(name), _is_folder(place, name)) for name in place.names())
        except (NotOrdinary, NotADirectoryError):
            return Listing(failure=_A_LINK)
        return Listing(
            files=tuple(name for name, is_folder in found if not is_folder),
            folders=tuple(name for name, is_folder in found if is_folder),
        )


class Proposed:
    """A source as it would be with these files written."""

    def __init__(self, source: Source, files: Mapping[str, bytes]) -> None:
        self._source = source
        self._new = PinnedSource(pin(path, content) for path, content in files.items())

    def read(self, path: str, limit: int) -> PinnedFile | Unreadable:
        new = self._new.read(path, limit)
        return self._source.read(path, limit) if new is MISSING else new

    def listing(self, folder: str) -> Listing:
        old, new = self._source.listing(folder), self._new.listing(folder)
        return Listing(
            tuple(sorted({*old.files, *new.files})),
            tuple(sorted({*old.folders, *new.folders})),
            old.failure,
        )


def _is_folder(folder: Directory, name: str) -> bool:
    status = folder.status(name)
    return status is not None and stat.S_ISDIR(status.st_mode)
