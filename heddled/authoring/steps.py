"""Changes to files as values, and the home as it would be after them."""

import posixpath
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property

from msgspec import Struct

from heddled.definitions.sources import MISSING, Listing, Source, Unreadable, pin, too_large
from heddled.definitions.values import PinnedFile


class Write(Struct, frozen=True, tag=True):
    path: str
    before: bytes | None  # None: it must not exist
    after: bytes


class Move(Struct, frozen=True, tag=True):
    """Of a file or a folder. Deleting is a move to the trash."""

    path: str
    to: str
    before: bytes | None = None  # if given, what the file must still hold


Step = Write | Move


def after(source: Source, steps: Iterable[Step]) -> Source:
    """Nothing is written: this is for checking a change before making it."""
    for step in steps:
        source = _Written(source, step) if isinstance(step, Write) else _Moved(source, step)
    return source


def inside(path: str, other: str) -> bool:
    return path == other or path.startswith(f"{other}/")


@dataclass(frozen=True)
class _Written:
    source: Source
    step: Write

    @cached_property
    def _file(self) -> PinnedFile:
        return pin(self.step.path, self.step.after)

    def read(self, path: str, limit: int) -> PinnedFile | Unreadable:
        if path != self.step.path:
            return self.source.read(path, limit)
        return too_large(limit) if len(self.step.after) > limit else self._file

    def listing(self, folder: str) -> Listing:
        return _with(self.source.listing(folder), folder, self.step.path, is_folder=False)


@dataclass(frozen=True)
class _Moved:
    source: Source
    step: Move

    def read(self, path: str, limit: int) -> PinnedFile | Unreadable:
        if inside(path, self.step.to):
            file = self.source.read(self._origin(path), limit)
            return (
                PinnedFile(path, file.content, file.digest)
                if isinstance(file, PinnedFile)
                else file
            )
        return MISSING if inside(path, self.step.path) else self.source.read(path, limit)

    def listing(self, folder: str) -> Listing:
        if inside(folder, self.step.to):
            return self.source.listing(self._origin(folder))
        if inside(folder, self.step.path):
            return Listing()
        listing = self.source.listing(folder)
        parent, name = posixpath.split(self.step.path)
        if folder != parent:  # nothing moves to another folder, except to the trash
            return listing
        rest = replace(
            listing,
            files=tuple(each for each in listing.files if each != name),
            folders=tuple(each for each in listing.folders if each != name),
        )
        return _with(rest, folder, self.step.to, is_folder=name in listing.folders)

    def _origin(self, path: str) -> str:
        return self.step.path + path.removeprefix(self.step.to)


def _with(listing: Listing, folder: str, path: str, *, is_folder: bool) -> Listing:
    if not path.startswith(f"{folder}/"):
        return listing
    name, deeper, _ = path.removeprefix(f"{folder}/").partition("/")
    if deeper or is_folder:
        return replace(listing, folders=tuple(sorted({*listing.folders, name})))
    return replace(listing, files=tuple(sorted({*listing.files, name})))
