"""Whether this user may use the folders, and whether their disks have room."""

import os
import shlex
import shutil
import sys
from collections.abc import Iterator
from pathlib import Path

from heddled.definitions.home import FOLDERS, Home
from heddled.operations.doctor.report import Check
from heddled.record.labels import file_size

# Below this, the next message or its attachment may not fit.
FULL_BYTES = 10_000_000
_LOW_BYTES = 500_000_000
MAKE_ROOM = "Delete what you no longer need, such as old backups and var/trash/, or add space."


def check_folders(home: Home) -> list[Check]:
    if not _is_there(home.root):
        fix = "Set HEDDLED_ROOT to Heddled's folder, or make a new one there: heddled init"
        return [Check("folders", "failed", f"There is no folder {home.root}.", fix)]
    others = (home.root / name for name in FOLDERS if name != "data")
    # These may be mounted read-only on purpose, and conversations still run.
    found = [*shut_data(home), *(c for f in others if (c := _shut(f, vital=False)))]
    found += _cramped(home)
    free = file_size(free_bytes(home))
    return found or [Check("folders", "ok", f"{home.root} can be written to, with {free} free.")]


def shut_data(home: Home) -> Iterator[Check]:
    """Without these, nothing can start."""
    for folder in dict.fromkeys((home.database.parent, home.lasting)):
        if found := _shut(folder, vital=True):
            yield found
            return
    for file, mode in ((home.database, os.R_OK | os.W_OK), (home.key_file, os.R_OK)):
        if os.access(file, os.F_OK) and not os.access(file, mode):
            yield Check("folders", "failed", f"This user may not use {file}.", _take(file.parent))


def free_bytes(home: Home) -> int:
    return _free(home.database.parent)


def _shut(folder: Path, *, vital: bool) -> Check | None:
    if not os.path.lexists(folder):
        nearest = _nearest(folder)
        if os.access(nearest, os.W_OK | os.X_OK):
            return None  # it is made at the next start
        said = f"The folder {folder} is missing, and this user may not make it."
        return Check("folders", "failed", said, _take(nearest, inside=False))
    if not (os.access(folder, os.F_OK) and folder.is_dir()):
        fix = "If it is a link, connect the drive that it leads to. Otherwise move it away."
        return Check("folders", "failed", f"{folder} is not a folder.", fix)
    if os.access(folder, os.R_OK | os.W_OK | os.X_OK):
        return None
    said = f"This user may not write to the folder {folder}."
    return Check("folders", "failed" if vital else "warning", said, _take(folder))


def _take(folder: Path, *, inside: bool = True) -> str:
    if sys.platform == "win32":
        return f"Give this user full control of {folder}, under Properties → Security."
    if os.statvfs(folder).f_flag & os.ST_RDONLY:
        return "Its disk is mounted read-only. Mount it so that it can be written to."
    if not inside:
        return "Make it for this user, or set HEDDLED_ROOT to a folder that it may write to."
    named = shlex.quote(str(folder))
    return (
        f"Run Heddled as its owner, or take it over: sudo chown -R {os.getuid()} {named} "
        f"&& chmod -R u+rwX {named}"
    )


def _cramped(home: Home) -> Iterator[Check]:
    places = (home.root / "work", home.lasting, home.database.parent)
    for folder in {_nearest(place).stat().st_dev: place for place in places}.values():
        if (free := _free(folder)) < FULL_BYTES:
            yield Check("folders", "failed", f"The disk that holds {folder} is full.", MAKE_ROOM)
        elif free < _LOW_BYTES:
            said = f"The disk that holds {folder} has only {file_size(free)} free."
            yield Check("folders", "warning", said, MAKE_ROOM)


def _free(folder: Path) -> int:
    return shutil.disk_usage(_nearest(folder)).free


def _nearest(path: Path) -> Path:
    return next(each for each in (path, *path.parents) if os.access(each, os.F_OK))


def _is_there(folder: Path) -> bool:
    """One inside a folder that is shut may be, and the other checks say so."""
    return os.access(folder, os.F_OK) or not os.access(_nearest(folder), os.X_OK)
