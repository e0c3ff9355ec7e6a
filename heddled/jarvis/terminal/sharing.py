"""In Docker, Heddled and the terminal are different users, yet both must write to the workbench."""

import os
import stat
import sys
from contextlib import suppress
from itertools import islice
from pathlib import Path

TERMINAL_USER = 10001  # as in the terminal's Dockerfile
_MOST_FOLDERS, _DEEPEST = 2_000, 20


def share(workbench: Path) -> None:
    """Opens what Heddled made to the terminal, and what that will make to Heddled's group.

    Only root can give a file away. Anyone else opens it to all, and closes the folder above the
    workbench, which the terminal's mount does not pass through.
    """
    if sys.platform != "linux":
        return
    with suppress(OSError):  # Docker Desktop's shared folders have no owners, and need none.
        if os.geteuid() != 0:
            workbench.parent.chmod(stat.S_IMODE(workbench.parent.stat().st_mode) & ~stat.S_IRWXO)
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
        if os.geteuid() == 0:
            os.fchown(held, TERMINAL_USER, os.getegid())
        else:
            mode |= mode >> 3 & stat.S_IRWXO
        os.fchmod(held, found.st_mode & 0o777 | mode)
    finally:
        os.close(held)
