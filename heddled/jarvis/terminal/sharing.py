"""In Docker, Heddled is root and the terminal is not, yet both must write to the workbench."""

import os
import stat
import sys
from contextlib import suppress
from itertools import islice
from pathlib import Path

TERMINAL_USER = 10001  # as in the terminal's Dockerfile
_MOST_FOLDERS, _DEEPEST = 2_000, 20


def share(workbench: Path) -> None:
    """Gives the terminal's user what Heddled made, and keeps it open to Heddled's group."""
    if sys.platform != "linux" or os.geteuid() != 0:
        return
    with suppress(OSError):  # Docker Desktop's shared folders have no owners, and need none.
        for path, folders, files, held in islice(os.fwalk(workbench), _MOST_FOLDERS):
            if len(Path(path).relative_to(workbench).parts) >= _DEEPEST:
                folders.clear()
            for name in (".", *files):
                with suppress(OSError):
                    _hand_over(name, held)


def _hand_over(name: str, folder: int) -> None:
    """By descriptor, since a command could put a link in the name's place at any moment."""
    if os.stat(name, dir_fd=folder, follow_symlinks=False).st_uid == TERMINAL_USER:
        return
    held = os.open(name, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK, dir_fd=folder)
    try:
        found = os.fstat(held)
        if stat.S_ISDIR(found.st_mode):
            mode = stat.S_ISGID | 0o770
        elif stat.S_ISREG(found.st_mode) and found.st_nlink == 1:
            mode = 0o660
        else:
            return
        os.fchown(held, TERMINAL_USER, os.getegid())
        os.fchmod(held, found.st_mode & 0o777 | mode)
    finally:
        os.close(held)
