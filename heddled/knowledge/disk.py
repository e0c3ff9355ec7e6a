"""What a source holds on disk. No link inside it is followed, and nothing hidden is seen."""

import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from heddled.definitions.home import Home
from heddled.definitions.problems import quoted
from heddled.record.errors import BadInput, HeddledError, TooLarge
from heddled.workspace.directory import Directory, is_link, opened
from heddled.workspace.faults import explained, read_whole
from heddled.workspace.paths import MAX_DEPTH, Parts, is_hidden, locate, shown
from heddled.workspace.roots import UnusableFolder, resolve_folder
from heddled.workspace.unmounted import how_to_mount

MOST_FILES = 20_000
# Beside people's documents, and not theirs: Office's locks, and what Windows keeps in a folder.
_LITTER = ("~$", "thumbs.db", "desktop.ini")


@dataclass(frozen=True)
class OnDisk:
    parts: Parts
    stamp: str  # tells one state of the file from the next
    size: int = 0
    fault: str = ""


class Place:
    """Where a source's path leads. Its methods block, and raise what a person can be told."""

    def __init__(self, home: Home, path: str) -> None:
        real = resolve_folder(home, path)
        if not os.path.exists(real):  # noqa: PTH110 - Path.exists raises where it may not look
            missing = f"There is no {quoted(path)}. Correct the path, or connect its disk."
            raise UnusableFolder(how_to_mount(home, path, real) or missing)
        self._only = None if real.is_dir() else real.name
        if self._only and is_hidden(self._only):
            raise UnusableFolder(f"{quoted(path)} is refused: its name starts with a dot.")
        if self._only and real.parent == home.root.resolve():
            raise UnusableFolder(
                f"{quoted(path)} lies among Heddled's own files. Move it to work/."
            )
        self.folder: Path = real.parent if self._only else real

    def files(self) -> dict[str, OnDisk]:
        found: dict[str, OnDisk] = {}
        with self._opened(()) as top:
            for file in _walk(top, (), [self._only] if self._only else top.names()):
                found[shown(*file.parts)] = file
                if len(found) > MOST_FILES:
                    raise TooLarge(
                        f"It holds more than {MOST_FILES:,} files. Name smaller folders."
                    )
        return found

    def read(self, file: OnDisk) -> bytes:
        if file.fault:
            raise BadInput(file.fault)
        name = shown(file.parts[-1])
        with self._opened(file.parts[:-1], name) as folder, folder.open(file.parts[-1]) as content:
            return read_whole(content, name)

    def still_holds(self, path: str, stamp: str) -> bool:
        try:
            *above, name = locate(self.folder, path)
            with self._opened(tuple(above)) as folder:
                status = folder.status(name)
        except HeddledError:
            return False
        return status is not None and _stamp(status) == stamp

    @contextmanager
    def _opened(self, parts: Parts, name: str = "") -> Iterator[Directory]:
        with explained(name), opened(self.folder, make=False) as top, top.below(parts) as folder:
            yield folder


def listing_of(files: dict[str, OnDisk]) -> str:
    """Differs once any file is added, changed or deleted."""
    return "\n".join(sorted(f"{path}\0{file.stamp}" for path, file in files.items()))


def _walk(folder: Directory, above: Parts, names: list[str]) -> Iterator[OnDisk]:
    for name in names:
        if is_hidden(name) or name.lower().startswith(_LITTER):
            continue
        parts, status = (*above, name), folder.status(name)
        if status is None:
            continue
        if is_link(status):
            yield OnDisk(parts, "link", fault="It is a link, and links are not followed.")
        elif stat.S_ISREG(status.st_mode):
            yield OnDisk(parts, _stamp(status), status.st_size)
        elif stat.S_ISDIR(status.st_mode):
            yield from _below(folder, parts)


def _below(folder: Directory, parts: Parts) -> Iterator[OnDisk]:
    if len(parts) >= MAX_DEPTH:
        yield OnDisk(parts, "deep", fault=f"It is more than {MAX_DEPTH} folders deep.")
        return
    try:
        with folder.below(parts[-1:]) as inner:
            yield from _walk(inner, parts, inner.names())
    except OSError as error:
        yield OnDisk(parts, "closed", fault=f"This folder cannot be opened: {error.strerror}.")


def _stamp(status: os.stat_result) -> str:
    # A copy may keep the time of its original, but not the time at which its entry changed.
    return f"{status.st_mtime_ns} {status.st_ctime_ns} {status.st_size}"
