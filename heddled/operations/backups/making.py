"""Making one backup. It gets its name only after it has been read back whole."""

import io
import os
import shutil
import threading
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory, mkstemp
from typing import BinaryIO

from heddled.definitions.home import Home
from heddled.operations.backups import archive
from heddled.operations.backups.archive import DATABASE, FOLDERS, KEY, Manifest
from heddled.operations.backups.faults import disk_failures_in_words
from heddled.operations.backups.packing import Packer
from heddled.record.clock import Clock, Millis
from heddled.record.errors import BadInput, HeddledError, Unavailable
from heddled.store import backups, copying
from heddled.workspace.directory import sync_folder

NOT_MADE = "No backup was made."
_DRAFT = ".unfinished-backup-"
_ABANDONED_AFTER_S = 24 * 3600


class Stopped(HeddledError):
    """Heddled is stopping, and does not wait for a backup."""


@dataclass(frozen=True)
class Made:
    file: Path
    at: Millis
    size: int
    files: int
    left_out: list[str]


@dataclass(frozen=True)
class Maker:
    home: Home
    environ: Mapping[str, str] = field(repr=False)
    clock: Clock
    passphrase: str | None = field(repr=False)
    stop: threading.Event = field(default_factory=threading.Event)

    def make(self, file: Path) -> Made:
        self._check_place(file)
        with disk_failures_in_words(NOT_MADE), scratch_in(self.home) as scratch:
            with _draft_of(file) as draft:
                with draft.open("wb") as out:
                    at, packer = self._write(out, scratch)
                    out.flush()
                    os.fsync(out.fileno())
                archive.read(draft, self.passphrase, lambda *_: self._check_wanted())
                draft.replace(file)
            sync_folder(file.parent)
            return Made(file, at, file.stat().st_size, packer.files, packer.left_out)

    def key_text(self) -> str:
        given = self.environ.get("HEDDLED_KEY", "").strip()
        return given or self.home.key_file.read_text("utf-8-sig", errors="replace").strip()

    def _write(self, out: BinaryIO, scratch: Path) -> tuple[Millis, Packer]:
        database = scratch / "heddled.db"
        try:
            copying.snapshot(copying.address_of(self.home.database, self.environ), database)
        except Unavailable as error:
            raise Unavailable(f"{NOT_MADE} {error}") from error
        at = self.clock.now()  # afterwards, so that nothing in the copy is later
        if not backups.is_sound(database):
            raise Unavailable(f"{NOT_MADE} The database is damaged. Keep your earlier backups.")
        with archive.writing(
            out, Manifest(at, backups.schema_of(database)), self.passphrase
        ) as tar:
            archive.add_private(tar, KEY, io.BytesIO(f"{self.key_text()}\n".encode()), at)
            with database.open("rb") as content:
                archive.add_private(tar, DATABASE, content, at)
            database.unlink()
            packer = Packer(tar, scratch, self._check_wanted)
            for name in FOLDERS:
                packer.add_folder(self.home.root / name)
        return at, packer

    def _check_place(self, file: Path) -> None:
        folder = file.parent.resolve()
        if not folder.is_dir():
            raise BadInput(f"{NOT_MADE} There is no folder {file.parent}.")
        for name in FOLDERS:
            if folder.is_relative_to((self.home.root / name).resolve()):
                raise BadInput(
                    f"{NOT_MADE} It holds the key to every secret, so it cannot go in {name}/, "
                    "where assistants or colleagues could read it."
                )

    def _check_wanted(self) -> None:
        if self.stop.is_set():
            raise Stopped


@contextmanager
def scratch_in(home: Home) -> Iterator[Path]:
    """Beside the database, so that no unlocked copy ever touches the backup's disk."""
    _sweep(home.database.parent)
    with TemporaryDirectory(prefix=_DRAFT, dir=home.database.parent) as folder:
        yield Path(folder)


@contextmanager
def _draft_of(file: Path) -> Iterator[Path]:
    """Only its owner can read it, from the first byte."""
    _sweep(file.parent)
    descriptor, name = mkstemp(prefix=_DRAFT, dir=file.parent)
    os.close(descriptor)
    try:
        yield Path(name)
    finally:
        Path(name).unlink(missing_ok=True)


def _sweep(folder: Path) -> None:
    """What a process that was killed left behind."""
    for path in folder.glob(f"{_DRAFT}*"):
        with suppress(OSError):  # another process got there first, or it is somebody else's
            if path.lstat().st_mtime < time.time() - _ABANDONED_AFTER_S:
                (shutil.rmtree if path.is_dir() else os.unlink)(path)
