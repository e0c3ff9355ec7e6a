"""An open directory, through which its own entries are reached and no link is followed.

Each step is taken from the descriptor of the step before, so a folder that is swapped for a link
after any check leads nowhere. Windows has no such descriptors. There, every folder on the way is
held open, which keeps it from being renamed or removed, and is then found to be no link.
"""

import errno
import os
import secrets
import shutil
import stat
import sys
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

from heddled.workspace.paths import HIDDEN_PREFIX

HAS_DESCRIPTORS = os.open in os.supports_dir_fd and hasattr(os, "O_NOFOLLOW")
_NO_FOLLOW = getattr(os, "O_NOFOLLOW", 0)
_BINARY = getattr(os, "O_BINARY", 0)
_DIRECTORY = getattr(os, "O_DIRECTORY", 0) | _NO_FOLLOW
_ONLY_TO_PASS = getattr(os, "O_PATH", 0)  # needs no right to list the folder
# Without O_NONBLOCK, opening a named pipe waits for a writer for ever.
_READ = os.O_RDONLY | _NO_FOLLOW | _BINARY | getattr(os, "O_NONBLOCK", 0)
_CREATE = os.O_WRONLY | os.O_CREAT | os.O_EXCL | _BINARY
_NAMES_ANOTHER_PLACE = 0x20000000  # in the tag of a Windows link or junction


class NotOrdinary(OSError):
    """A link, a pipe, a socket or a device, where a file or a folder was wanted."""


@dataclass(frozen=True)
class Directory:
    path: Path
    fd: int | None

    @contextmanager
    def below(self, names: Iterable[str], *, make: bool = False) -> Iterator["Directory"]:
        with ExitStack() as held:
            here, names = self, list(names)
            for depth, name in enumerate(names, 1):
                if make and here.status(name) is None:
                    with suppress(FileExistsError):
                        os.mkdir(here._at(name), dir_fd=here.fd)
                here = here._enter(name, held, last=depth == len(names))
            yield here

    def status(self, name: str) -> os.stat_result | None:
        try:
            return os.stat(self._at(name), dir_fd=self.fd, follow_symlinks=False)
        except FileNotFoundError:
            return None

    def names(self) -> list[str]:
        return os.listdir(self.path if self.fd is None else self.fd)  # noqa: PTH208 - a descriptor

    def open(self, name: str) -> BinaryIO:
        seen = self.status(name)
        if seen is None:
            raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT))
        check_is_file(seen)  # before opening too: to open a device may set it going
        file = os.fdopen(os.open(self._at(name), _READ, dir_fd=self.fd), "rb")
        opened = os.fstat(file.fileno())
        if not stat.S_ISREG(opened.st_mode) or not (self.fd or os.path.samestat(seen, opened)):
            file.close()
            raise NotOrdinary
        return file

    @contextmanager
    def draft(self, content: bytes, succeeding: os.stat_result | None = None) -> Iterator[str]:
        """The name of a hidden file that is wholly on disk. It goes unless it is renamed."""
        name = f"{HIDDEN_PREFIX}{secrets.token_hex(8)}.tmp"
        try:
            with self._create(name) as file:
                file.write(content)
                file.flush()
                if succeeding:
                    _succeed(file.fileno(), succeeding)
            yield name
        finally:
            self.remove(name)

    def replace(self, draft: str, name: str) -> None:
        os.replace(self._at(draft), self._at(name), src_dir_fd=self.fd, dst_dir_fd=self.fd)
        self.flush()

    def place(self, draft: str, name: str) -> bool:
        """As `replace`, but False if the name is taken."""
        try:
            if not self._link(draft, self, name):
                os.close(os.open(self._at(name), _CREATE, 0o666, dir_fd=self.fd))
                self.replace(draft, name)
        except FileExistsError:
            return False
        self.flush()
        return True

    def copy(self, name: str, to: "Directory", new_name: str) -> None:
        """For a file that is about to be replaced: the two may share their bytes on disk."""
        if not self._link(name, to, new_name):
            with self.open(name) as source, to._create(new_name) as target:
                shutil.copyfileobj(source, target)
        to.flush()

    def remove(self, name: str) -> None:
        with suppress(FileNotFoundError):
            os.unlink(self._at(name), dir_fd=self.fd)

    def remove_folder(self, name: str) -> None:
        os.rmdir(self._at(name), dir_fd=self.fd)

    def flush(self) -> None:
        if self.fd is not None:
            with suppress(OSError):  # a network disk may not know how
                os.fsync(self.fd)

    def lock(self) -> None:
        """Until it is closed, other threads and processes that lock it wait."""
        if sys.platform != "win32" and self.fd is not None:
            import fcntl

            with suppress(OSError):  # a network disk may have no locks
                fcntl.flock(self.fd, fcntl.LOCK_EX)

    def _at(self, name: str) -> str:
        return str(self.path / name) if self.fd is None else name

    def _enter(self, name: str, held: ExitStack, *, last: bool) -> "Directory":
        path = self.path / name
        if self.fd is None:
            _hold(path, held)
            seen = path.lstat()
            if is_link(seen):
                raise NotOrdinary
            if not stat.S_ISDIR(seen.st_mode):
                raise NotADirectoryError(errno.ENOTDIR, os.strerror(errno.ENOTDIR))
            return Directory(path, None)
        fd = os.open(name, _DIRECTORY | (0 if last else _ONLY_TO_PASS), dir_fd=self.fd)
        held.callback(os.close, fd)
        return Directory(path, fd)

    @contextmanager
    def _create(self, name: str) -> Iterator[BinaryIO]:
        with os.fdopen(os.open(self._at(name), _CREATE, 0o666, dir_fd=self.fd), "wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())

    def _link(self, name: str, to: "Directory", new_name: str) -> bool:
        """False on a disk that has no hard links."""
        try:
            os.link(
                self._at(name),
                to._at(new_name),
                src_dir_fd=self.fd,
                dst_dir_fd=to.fd,
                follow_symlinks=False,
            )
        except FileExistsError:
            raise
        except (OSError, NotImplementedError):
            return False
        return True


@contextmanager
def opened(path: Path, make: bool, descriptors: bool = HAS_DESCRIPTORS) -> Iterator[Directory]:
    """A folder by its real path, walked from the top of its disk."""
    with ExitStack() as held:
        fd = os.open(path.anchor, _DIRECTORY | _ONLY_TO_PASS) if descriptors else None
        if fd is not None:
            held.callback(os.close, fd)
        yield held.enter_context(Directory(Path(path.anchor), fd).below(path.parts[1:], make=make))


def sync_folder(folder: Path) -> None:
    """So that a power cut keeps what was renamed in it. Windows and some shares cannot."""
    with suppress(OSError):
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def is_link(status: os.stat_result) -> bool:
    tag = getattr(status, "st_reparse_tag", 0)
    return stat.S_ISLNK(status.st_mode) or bool(tag & _NAMES_ANOTHER_PLACE)


def check_is_file(status: os.stat_result) -> None:
    if stat.S_ISDIR(status.st_mode):
        raise IsADirectoryError(errno.EISDIR, os.strerror(errno.EISDIR))
    if is_link(status) or not stat.S_ISREG(status.st_mode):
        raise NotOrdinary


def _succeed(fd: int, before: os.stat_result) -> None:
    """Takes over a file's rights, with a time of its own though the clock has not ticked."""
    if sys.platform != "win32":
        with suppress(OSError):  # some disks keep no rights, and only root may give a file away
            if 0 <= before.st_mtime_ns - os.fstat(fd).st_mtime_ns < 10**9:
                os.utime(fd, ns=(before.st_atime_ns, before.st_mtime_ns + 1000))
            os.fchmod(fd, before.st_mode & 0o666)
            os.fchown(fd, -1, before.st_gid)
            os.fchown(fd, before.st_uid, -1)


def _hold(path: Path, held: ExitStack) -> None:
    if sys.platform == "win32":
        import _winapi

        to_list, shared_but_not_for_deleting, the_folder_itself = 0x1, 0x3, 0x02200000
        handle = _winapi.CreateFile(
            str(path),
            to_list,
            shared_but_not_for_deleting,
            _winapi.NULL,
            _winapi.OPEN_EXISTING,
            the_folder_itself,
            _winapi.NULL,
        )
        held.callback(_winapi.CloseHandle, handle)


@contextmanager
def inside(root: Path, folder: str, *, make: bool = False) -> Iterator[Directory]:
    """`root` is the owner's to place, so it alone may be a link."""
    with opened(root.resolve(), make) as top, top.below(folder.split("/"), make=make) as below:
        yield below
