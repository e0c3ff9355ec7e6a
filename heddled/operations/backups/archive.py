"""A backup's file: a .tar.gz laid out like a home, which begins with a manifest."""

import gzip
import io
import os
import tarfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, BinaryIO

import msgspec
from msgspec import Struct

from heddled.operations.backups.faults import Damaged, printable
from heddled.operations.backups.locking import MAGIC, NEWER, Locker, Unlocker
from heddled.record.clock import Millis
from heddled.record.errors import BadInput, NotFound
from heddled.store.migrate import HEAD

FOLDERS = ("agents", "tools", "work", "jarvis")
DATABASE, KEY = "data/heddled.db", "data/heddled.key"
_MANIFEST = "heddled-backup.json"
_FORMAT = 1
_BLOCK = 256 * 1024
_FOREIGN = "This file is not a backup that Heddled made."
_BARE_DATABASE = (
    "This is a database alone, not a whole backup. To go back to it, stop Heddled, put it in place "
    "as data/heddled.db, and delete the -wal and -shm files beside it."
)

# Called with each entry, and with its content if it is a file.
Receiver = Callable[[tarfile.TarInfo, IO[bytes] | None], None]


class Manifest(Struct, frozen=True):
    made_at: Millis = 0
    schema: str = ""
    format: int = _FORMAT


@contextmanager
def writing(out: BinaryIO, manifest: Manifest, passphrase: str | None) -> Iterator[tarfile.TarFile]:
    locker = Locker(out, passphrase) if passphrase else None
    with (
        gzip.GzipFile("", "wb", compresslevel=3, fileobj=locker or out) as packed,
        tarfile.open(fileobj=packed, mode="w|", encoding="utf-8") as tar,
    ):
        add_private(tar, _MANIFEST, io.BytesIO(msgspec.json.encode(manifest)), manifest.made_at)
        yield tar
    if locker:
        locker.finish()


def add_private(tar: tarfile.TarFile, name: str, content: IO[bytes], at: Millis) -> None:
    entry = tarfile.TarInfo(name)
    entry.size, entry.mode, entry.mtime = content.seek(0, os.SEEK_END), 0o600, at // 1000
    content.seek(0)
    tar.addfile(entry, content)


def is_locked(file: Path) -> bool:
    if not file.is_file():
        raise NotFound(f"There is no file {file}.")
    with file.open("rb") as source:
        return source.read(len(MAGIC)) == MAGIC


def is_backup(file: Path) -> bool:
    """By how it begins."""
    if not file.is_file():
        return False
    try:
        with tarfile.open(file, "r|gz") as tar:
            return getattr(tar.next(), "name", None) == _MANIFEST
    except tarfile.TarError:
        return is_locked(file)


def read(file: Path, passphrase: str | None, receive: Receiver | None = None) -> Manifest:
    """Reads to the last byte. What was received may be trusted only once this has returned."""
    with file.open("rb") as source:
        try:
            with (
                gzip.GzipFile(fileobj=_unlocked(source, passphrase), mode="rb") as packed,
                _tar_in(packed) as tar,
            ):
                manifest = _manifest(tar)
                _hand_over(tar, receive)
                while packed.read(_BLOCK):  # the checksum comes last
                    pass
        except (EOFError, gzip.BadGzipFile, zlib.error, tarfile.TarError) as error:
            raise Damaged from error
    return manifest


def _unlocked(source: BinaryIO, passphrase: str | None) -> BinaryIO:
    start = source.read(len(MAGIC))
    source.seek(0)
    if start == MAGIC:
        if not passphrase:
            raise BadInput("This backup is locked, and needs its passphrase.")
        return io.BufferedReader(Unlocker(source, passphrase))
    if not start.startswith(b"\x1f\x8b"):
        raise BadInput(_BARE_DATABASE if start.startswith(b"SQLite format 3") else _FOREIGN)
    return source


def _tar_in(packed: gzip.GzipFile) -> tarfile.TarFile:
    try:
        return tarfile.open(fileobj=packed, mode="r|", encoding="utf-8")
    except tarfile.ReadError:
        raise BadInput(_FOREIGN) from None


def _manifest(tar: tarfile.TarFile) -> Manifest:
    first = tar.next()
    if not (first and first.name == _MANIFEST and first.isreg()):
        raise BadInput(_FOREIGN)
    content = tar.extractfile(first)
    assert content is not None
    try:
        manifest = msgspec.json.decode(content.read(_BLOCK), type=Manifest)
    except msgspec.DecodeError:
        raise Damaged from None
    if manifest.format > _FORMAT or manifest.schema > HEAD:
        raise BadInput(NEWER)
    return manifest


def _hand_over(tar: tarfile.TarFile, receive: Receiver | None) -> None:
    """Only into folders that the backup itself has made, so nothing is written through a link."""
    folders, missing = set(FOLDERS), {DATABASE, KEY}
    while entry := tar.next():
        if entry.name in missing and entry.isreg():
            missing.remove(entry.name)
        elif not _belongs(entry, folders):
            raise Damaged(f"It holds '{printable(entry.name)}', which cannot be put in a home.")
        if entry.isdir():
            folders.add(entry.name)
        if receive:
            receive(entry, tar.extractfile(entry) if entry.isreg() else None)
    if missing:
        raise Damaged


def _belongs(entry: tarfile.TarInfo, folders: set[str]) -> bool:
    parent, _, name = entry.name.rpartition("/")
    unusable = "\0\\:" if os.name == "nt" else "\0"
    return (
        parent in folders
        and name not in ("", ".", "..")
        and not any(each in name for each in unusable)
        and "\0" not in entry.linkname
        and (entry.isreg() or entry.isdir() or entry.issym())
    )
