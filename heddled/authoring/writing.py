"""Taking steps on the disk, each whole or not at all, and taking them back."""

import errno
import os
import shutil
import stat
import sys
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from heddled.authoring.steps import Move, Step, Write
from heddled.definitions.home import FOLDERS
from heddled.record.errors import Conflict, Unavailable
from heddled.record.ids import new_id
from heddled.workspace.directory import sync_folder


class Overtaken(Conflict):
    """A file is no longer as it was when the step was planned."""

    def __init__(self, path: str) -> None:
        super().__init__(f"{path} has just been changed by someone else. Try again.")


def take(root: Path, steps: Sequence[Step]) -> None:
    """After a failure, the steps before it have been taken back."""
    for done, step in enumerate(steps):
        try:
            _take(root, step)
        except Overtaken:
            take_back(root, steps[:done])
            raise
        except OSError as error:
            take_back(root, steps[: done + 1])
            raise unwritable(step.path, error) from error


def take_back(root: Path, steps: Sequence[Step]) -> None:
    """Passes over a step that was never taken, and a file that someone has changed since."""
    for step in reversed(steps):
        try:
            _take_back(root, step)
        except OSError as error:
            raise Unavailable(
                f"A change failed halfway, and {step.path} could not be put back: "
                f"{error.strerror}. Heddled tries again when it next starts."
            ) from error


def unwritable(path: str, error: OSError) -> Unavailable:
    return Unavailable(f"{path} could not be written: {error.strerror}. Nothing was changed.")


def write_whole(path: Path, content: bytes, mode: int = 0o666) -> None:
    """Keeps a link a link, and a file's mode and owner."""
    path = Path(os.path.realpath(path))
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{new_id('draft')}")
    try:
        with open(draft, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
            _copy_rights(path, draft)
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
    sync_folder(path.parent)


def _take(root: Path, step: Step) -> None:
    path = root / step.path
    if (isinstance(step, Write) or step.before is not None) and _content(path) != step.before:
        raise Overtaken(step.path)
    if isinstance(step, Write):
        write_whole(path, step.after)
    elif os.path.lexists(root / step.to):
        raise Overtaken(step.to)
    else:
        _move(path, root / step.to)


def _take_back(root: Path, step: Step) -> None:
    path = root / step.path
    if isinstance(step, Move):
        if os.path.lexists(root / step.to) and not os.path.lexists(path):
            _move(root / step.to, path)
    elif step.before is not None:
        if _content(path) == step.after:
            write_whole(path, step.before)
    else:
        if _content(path) == step.after:
            path.unlink()
        if path.parent not in [root / name for name in FOLDERS]:
            with suppress(OSError):  # it stays if anything else is in it
                path.parent.rmdir()


def _content(path: Path) -> bytes | None:
    return path.read_bytes() if path.is_file() else None


def _move(path: Path, to: Path) -> None:
    to.parent.mkdir(parents=True, exist_ok=True)
    try:
        path.rename(to)
    except OSError as error:
        if error.errno != errno.EXDEV:  # the trash may be on another volume
            raise
        _move_by_copying(path, to)
    sync_folder(to.parent)
    sync_folder(path.parent)


def _move_by_copying(path: Path, to: Path) -> None:
    """The original first steps aside whole, so that no folder is ever seen half deleted."""
    aside = path.rename(path.with_name(f".{new_id('moving')}"))
    is_folder = aside.is_dir() and not aside.is_symlink()
    try:
        if is_folder:
            shutil.copytree(aside, to, symlinks=True)
        else:
            shutil.copy2(aside, to, follow_symlinks=False)
    except OSError:
        aside.rename(path)
        raise
    if is_folder:
        shutil.rmtree(aside, ignore_errors=True)
    else:
        aside.unlink()


def _copy_rights(original: Path, draft: Path) -> None:
    with suppress(FileNotFoundError, PermissionError):  # only root may give a file away
        status = original.stat()
        draft.chmod(stat.S_IMODE(status.st_mode))
        if sys.platform != "win32":
            os.chown(draft, status.st_uid, status.st_gid)
