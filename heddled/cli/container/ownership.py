"""Becoming the user who owns the host's folders, so that both can edit what the other made."""

import os
import re
import stat
from collections.abc import Callable, MutableMapping
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from heddled.definitions.home import Home
from heddled.jarvis.terminal.sharing import TERMINAL_USER
from heddled.record.errors import BadInput

IMAGE_USER = 10002  # as in the Dockerfile
_USERS_HOME = Path("/home/heddled")
_MOST_FOLDERS = 5_000  # of one mount, so that a huge work/ does not hold up the start


@dataclass(frozen=True)
class User:
    uid: int
    gid: int

    @property
    def shares_by_group(self) -> bool:
        """The host's user shows as root, and on some Docker Desktops has only root's group."""
        return self.uid != 0 and self.gid == 0


def step_down(home: Home, environ: MutableMapping[str, str], thoroughly: bool) -> None:
    folders = [home.agents, home.tools, home.root / "work", home.jarvis.root, home.lasting]
    owners = [User((s := f.stat()).st_uid, s.st_gid) for f in folders if f.exists()]
    user = choose_user(environ.get("HEDDLED_USER", ""), owners, _rootless())
    for own in (home.database.parent, home.root / "var", _USERS_HOME):
        if own != home.lasting and own.exists() and own.stat().st_uid != user.uid:
            hand_over(own, user, lambda uid: uid != user.uid)
    for folder in folders:
        if folder.exists() and (thoroughly or folder.stat().st_uid == 0):
            hand_over(folder, user, lambda uid: uid in (0, IMAGE_USER) and uid != user.uid)
    # The terminal's group opens its socket; any other came from `group_add`.
    os.setgroups(sorted({*os.getgroups(), TERMINAL_USER} - {0}))
    os.setgid(user.gid)
    os.setuid(user.uid)
    os.umask(0o002 if user.shares_by_group else 0o022)
    environ.update(HOME=str(_USERS_HOME), USER="heddled", LOGNAME="heddled")
    with suppress(OSError):  # or Docker makes it, as root, for the terminal
        home.workbench.mkdir(exist_ok=True)


def choose_user(named: str, owners: list[User], rootless: bool) -> User:
    if named.strip():
        if not (numbers := re.fullmatch(r"([0-9]{1,9}):([0-9]{1,9})", named.strip())):
            raise BadInput("HEDDLED_USER must be two numbers, user and group, like 1000:1000.")
        return User(int(numbers[1]), int(numbers[2]))
    # Docker makes a missing folder as root, which says nothing of whose the others are.
    if person := next((owner for owner in owners if owner.uid not in (0, IMAGE_USER)), None):
        return person
    # Under rootless Docker, the container's root is the host's ordinary user.
    return User(0, 0) if rootless else User(IMAGE_USER, 0)


def hand_over(top: Path, user: User, is_wanted: Callable[[int], bool]) -> None:
    """Follows no link, and keeps out of whatever else is mounted below `top`."""
    mounts = _mount_points()
    for path, folders, files, held in islice(os.fwalk(top), _MOST_FOLDERS):
        folders[:] = [name for name in folders if f"{path}/{name}" not in mounts]
        for name in (".", *(name for name in files if f"{path}/{name}" not in mounts)):
            with suppress(OSError):  # Docker Desktop's shared folders may have no owners.
                if is_wanted(os.stat(name, dir_fd=held, follow_symlinks=False).st_uid):
                    _give(name, held, user)


def _give(name: str, folder: int, user: User) -> None:
    """By descriptor, since Jarvis's terminal could put a link in the name's place."""
    held = os.open(name, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK, dir_fd=folder)
    try:
        found = os.fstat(held)
        if stat.S_ISDIR(found.st_mode) or (stat.S_ISREG(found.st_mode) and found.st_nlink == 1):
            os.fchown(held, user.uid, user.gid)
            if user.shares_by_group and found.st_mode & stat.S_IRGRP:
                os.fchmod(held, found.st_mode & 0o777 | stat.S_IWGRP)
    finally:
        os.close(held)


def _mount_points() -> set[str]:
    lines = Path("/proc/self/mountinfo").read_bytes().splitlines()
    escaped = (line.split()[4] for line in lines)
    return {
        os.fsdecode(re.sub(rb"\\([0-7]{3})", lambda octal: bytes([int(octal[1], 8)]), point))
        for point in escaped
    }


def _rootless() -> bool:
    """Rootless engines map the container's root, alone, to the user who runs them."""
    with suppress(OSError):
        inside, outside, count = Path("/proc/self/uid_map").read_bytes().split()[:3]
        return (inside, count) == (b"0", b"1") and outside != b"0"
    return False
