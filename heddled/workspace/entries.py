"""A file or a folder as a list shows it."""

import base64
import hashlib
import os
import stat
from dataclasses import dataclass

from heddled.record.clock import Millis


@dataclass(frozen=True)
class Entry:
    path: str
    is_folder: bool
    status: os.stat_result

    @property
    def name(self) -> str:
        return self.path.rpartition("/")[2]

    @property
    def size(self) -> int:
        return self.status.st_size

    @property
    def changed(self) -> Millis:
        return self.status.st_mtime_ns // 10**6


def entry_of(path: str, status: os.stat_result | None) -> Entry | None:
    if status is None or not (stat.S_ISDIR(status.st_mode) or stat.S_ISREG(status.st_mode)):
        return None
    return Entry(path, stat.S_ISDIR(status.st_mode), status)


def version_of(status: os.stat_result) -> str:
    """Tells one writing of a file from the next.

    It is recorded, so it is no digest of the content, from which a hidden value could be guessed.
    """
    digest = hashlib.sha256(f"{status.st_mtime_ns} {status.st_size}".encode()).digest()
    return base64.b32encode(digest[:5]).decode().lower()
