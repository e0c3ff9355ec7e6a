"""What goes wrong with a file, in words."""

import errno
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from heddled.definitions.problems import quoted
from heddled.record.errors import BadInput, Conflict, HeddledError, NotFound, TooLarge
from heddled.workspace.directory import NotOrdinary
from heddled.workspace.paths import shown
from heddled.workspace.roots import UnusableFolder

MAX_BYTES = 50 * 10**6


def check_size(path: str, size: int, limit: int = MAX_BYTES) -> None:
    if size > limit:
        raise TooLarge(f"{quoted(path)} is over the limit of {limit / 10**6:g} MB for a file.")


def read_whole(file: BinaryIO, path: str, limit: int = MAX_BYTES) -> bytes:
    with explained(path):
        size = os.fstat(file.fileno()).st_size
        check_size(path, size, limit)
        content = file.read(size + 1)
        if len(content) > size:  # it is growing
            content += file.read(limit)
    check_size(path, len(content), limit)
    return content


@contextmanager
def explained(path: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise _in_words(error, quoted(shown(path)) if path else "The folder") from error


def no_folder(root: Path, error: OSError) -> HeddledError:
    missing = isinstance(error, FileNotFoundError)
    why = "does not exist" if missing else f"cannot be opened ({error.strerror or 'it is a link'})"
    return UnusableFolder(
        f"The assistant's folder {root} {why}. Check that its disk is connected, "
        "or correct 'workspace' in the assistant's file."
    )


def _in_words(error: OSError, it: str) -> HeddledError:
    if isinstance(error, FileNotFoundError):
        return NotFound(f"There is no {it} in the assistant's folder.")
    if isinstance(error, NotOrdinary) or error.errno == errno.ELOOP:
        return BadInput(f"{it} is not an ordinary file or folder, so it is refused.")
    if isinstance(error, IsADirectoryError):
        return BadInput(f"{it} is a folder, not a file.")
    if isinstance(error, NotADirectoryError):
        return BadInput(f"{it} is a file and not a folder, or has a file where a folder should be.")
    if isinstance(error, PermissionError) or error.errno == errno.EROFS:
        return Conflict(f"{it} is read-only, open in another program, or closed to Heddled's user.")
    if error.errno == errno.ENOTEMPTY:
        return Conflict(f"{it} is not empty, though what is in it may be hidden. Empty it first.")
    return Conflict(f"{it} cannot be used: {error.strerror}.")
