"""The workbench's files as the tab Files shows them. A link is neither listed nor followed."""

from contextlib import suppress
from dataclasses import dataclass, field
from typing import BinaryIO, NamedTuple

from heddled.record.errors import HeddledError, NotFound
from heddled.workspace.folder import MAX_BYTES, Entry, Workspace
from heddled.workspace.paths import Parts, locate, shown, split

UPLOADS = "data"
_PER_PAGE = 100
_NEWEST = 4
_PURPOSES = {
    UPLOADS: "Files you gave it, and what it fetched",
    "scripts": "Code that it wrote",
    "out": "What it made for you",
    "tmp": "Scratch",
}


class Row(NamedTuple):
    entry: Entry
    about: str = ""
    inside: bool = False  # of the folder above it in the list


@dataclass(frozen=True)
class Listing:
    parts: Parts = ()
    rows: list[Row] = field(default_factory=list)
    next_offset: int | None = None
    trouble: str = ""

    most_bytes = MAX_BYTES


def list_folder(bench: Workspace, folder: str, offset: int) -> Listing:
    parts: Parts = ()
    try:
        parts = split(folder)
        found = _entries(bench, folder)
    except HeddledError as error:
        return Listing(parts, trouble=str(error))
    if not parts:
        order = {name: place for place, name in enumerate(_PURPOSES)}
        found.sort(key=lambda entry: order.get(entry.path, len(order)))
    end = offset + _PER_PAGE
    rows = [row for entry in found[offset:end] for row in _rows(bench, entry)]
    return Listing(parts, rows, end if end < len(found) else None)


def open_file(bench: Workspace, path: str) -> BinaryIO:
    _refuse_links(bench, path)
    return bench.open(path)


def _rows(bench: Workspace, entry: Entry) -> list[Row]:
    """The workbench's own folders show their newest files, so that work is seen as it arrives."""
    if not (entry.is_folder and entry.path in _PURPOSES):
        return [Row(entry)]
    inside = []
    with suppress(HeddledError):  # opening it says why
        inside = [] if entry.path == "tmp" else _entries(bench, entry.path)
    newest = sorted(inside, key=lambda each: -each.changed)[:_NEWEST]
    about = _PURPOSES[entry.path]
    if len(inside) > len(newest):
        about = f"{len(inside):,} in all, the newest below"
    return [Row(entry, about), *(Row(each, inside=True) for each in newest)]


def _entries(bench: Workspace, folder: str) -> list[Entry]:
    _refuse_links(bench, folder)
    return [each for each in bench.entries(folder) if not (bench.root / each.path).is_symlink()]


def _refuse_links(bench: Workspace, path: str) -> None:
    if shown(*locate(bench.root, path)) != shown(*split(path)):
        raise NotFound("That is a link, and links in the workbench are not followed.")
