"""Putting a home's folders in a backup while they are in use. No link in them is followed."""

import os
import shutil
import stat
import tarfile
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import SpooledTemporaryFile
from typing import IO

from heddled.operations.backups.faults import printable

# A backup without these would not be one. Elsewhere, one unreadable file must not stop them all.
_ESSENTIAL = ("agents", "tools")
_IN_MEMORY_BYTES = 16_000_000
_TRIES = 3
# Without waiting, in case a pipe has taken the file's place.
_FLAGS = getattr(os, "O_NOFOLLOW", 0) | getattr(os, "O_NONBLOCK", 0)


@dataclass
class Packer:
    tar: tarfile.TarFile
    scratch: Path
    check_wanted: Callable[[], None]
    files: int = 0
    left_out: list[str] = field(default_factory=list)

    def add_folder(self, folder: Path) -> None:
        """The folder itself may be a link, as only the owner can make that one."""
        waiting = _inside(folder.resolve(), folder.name) if folder.is_dir() else []
        while waiting:
            self.check_wanted()
            path, name = waiting.pop()
            with SpooledTemporaryFile(_IN_MEMORY_BYTES, dir=str(self.scratch)) as content:
                if found := self._look_at(path, name, content):
                    entry, children = found
                    content.seek(0)
                    self.tar.addfile(entry, content)
                    self.files += entry.isreg()
                    waiting += children

    def _look_at(
        self, path: Path, name: str, content: IO[bytes]
    ) -> tuple[tarfile.TarInfo, list[tuple[Path, str]]] | None:
        try:
            entry = _entry(path, name, content)
            return (entry, _inside(path, name) if entry.isdir() else []) if entry else None
        except (FileNotFoundError, NotADirectoryError):  # deleted since it was listed
            return None
        except OSError as error:
            # With no name, it is the disk or our own copy that failed, not this file.
            if name.startswith(_ESSENTIAL) or not str(error.filename).startswith(str(path)):
                raise
            self.left_out.append(printable(name))
            return None


def _inside(folder: Path, name: str) -> list[tuple[Path, str]]:
    children = sorted(folder.iterdir(), reverse=True)
    return [(each, f"{name}/{each.name}") for each in children if each.name != "__pycache__"]


def _entry(path: Path, name: str, content: IO[bytes]) -> tarfile.TarInfo | None:
    """None for a pipe, a socket or a device."""
    status, entry = path.lstat(), tarfile.TarInfo(name)
    entry.mode, entry.mtime = stat.S_IMODE(status.st_mode), status.st_mtime
    if stat.S_ISLNK(status.st_mode):
        entry.type, entry.linkname = tarfile.SYMTYPE, str(path.readlink())
    elif stat.S_ISDIR(status.st_mode):
        entry.type = tarfile.DIRTYPE
    elif stat.S_ISREG(status.st_mode):
        entry.size = _copy(path, content)
    else:
        return None
    return entry


def _copy(path: Path, content: IO[bytes]) -> int:
    """Again if it was written to meanwhile. One that never rests is taken as it was last read."""
    with open(path, "rb", opener=lambda name, flags: os.open(name, flags | _FLAGS)) as source:
        opened = os.fstat(source.fileno())
        if not stat.S_ISREG(opened.st_mode) or Path(os.path.realpath(path)) != path:
            raise FileNotFoundError  # a link has taken the place of a folder above it
        for _ in range(_TRIES):
            before = os.fstat(source.fileno()).st_mtime_ns
            source.seek(0)
            content.seek(0)
            shutil.copyfileobj(source, content)
            if os.fstat(source.fileno()).st_mtime_ns == before:
                break
    return content.tell()
