"""Exchanging what is in a home's folders for what a backup held, all or nothing.

The folders may be mount points, each on a disk of its own. So what comes and what goes wait inside
each folder, and the exchange is renames alone: they need no space, and can be taken back.
"""

import os
import shutil
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from heddled.store.links import InDoubt
from heddled.workspace.directory import sync_folder

_WAITING = ".restore-"


@dataclass(frozen=True)
class Place:
    folder: Path
    label: str  # its name among what was replaced
    token: str
    names: Sequence[str] | None = None  # what goes from it. None: everything

    @property
    def coming(self) -> Path:
        return self.folder / f"{_WAITING}{self.token}-{self.label}-new"

    @property
    def going(self) -> Path:
        return self.folder / f"{_WAITING}{self.token}-{self.label}-old"

    def present(self) -> list[Path]:
        """With whatever a restore that was killed left here."""
        return [
            each
            for each in self.folder.iterdir()
            if not each.name.startswith(f"{_WAITING}{self.token}-")
            and (self.names is None or each.name in self.names or each.name.startswith(_WAITING))
        ]


@contextmanager
def prepared(places: Sequence[Place]) -> Iterator[None]:
    with ExitStack() as tidying:
        for place in places:
            place.folder.mkdir(parents=True, exist_ok=True)
            place.coming.mkdir(0o700)
            tidying.callback(shutil.rmtree, place.coming, ignore_errors=True)
            place.going.mkdir(0o700)
            tidying.callback(_remove_if_empty, place.going)
        yield


@contextmanager
def exchanged(places: Sequence[Place]) -> Iterator[None]:
    """If the block fails, everything goes back."""
    with ExitStack() as undoing:
        for place in places:
            moves = [(each, place.going / each.name) for each in place.present()]
            moves += [(each, place.folder / each.name) for each in place.coming.iterdir()]
            for source, target in moves:
                source.rename(target)
                undoing.callback(_take_back, target, source)
            sync_folder(place.folder)
        yield
        undoing.pop_all()


def gather(places: Sequence[Place], into: Path) -> list[Path]:
    """Moves what was replaced to one folder. Returns every folder that holds some of it."""
    holders = []
    for place in places:
        if place.going.exists():
            try:
                into.parent.mkdir(0o700, exist_ok=True)
                into.mkdir(0o700, exist_ok=True)
                shutil.move(place.going, into / place.label)
                holders.append(into)
            except OSError:  # on another disk, and there is no room. It is safe where it is.
                holders.append(place.going)
    return list(dict.fromkeys(holders))


def hand_to_owner(place: Place) -> None:
    """After `sudo heddled restore`, the user who runs Heddled must still be able to."""
    if os.name != "posix" or os.geteuid() != 0:
        return
    owner = place.folder.stat()
    for parent, folders, files in os.walk(place.coming):
        for name in (*folders, *files):
            with suppress(PermissionError):  # a shared folder may have no owners to set
                os.lchown(Path(parent, name), owner.st_uid, owner.st_gid)


def _take_back(moved: Path, origin: Path) -> None:
    """Never over something that could not be taken back itself."""
    try:
        if os.path.lexists(origin):
            raise FileExistsError
        moved.rename(origin)
    except OSError as error:
        raise InDoubt(
            "The restore failed halfway, and could not be undone. Nothing is deleted. "
            "Check the disk, then run it again."
        ) from error


def _remove_if_empty(folder: Path) -> None:
    with suppress(OSError):
        folder.rmdir()
