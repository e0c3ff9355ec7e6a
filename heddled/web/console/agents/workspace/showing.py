"""Looking through an assistant's folder, at one file in it, and taking a copy away."""

import asyncio
import os
from collections.abc import Awaitable, Callable
from typing import NamedTuple

from litestar import get
from litestar.params import FromPath

from heddled.record.errors import BadInput, HeddledError, NotFound, TooLarge
from heddled.web.access import BUILDERS
from heddled.web.console.agents.opened import Opened, on_tab
from heddled.web.console.downloads import download
from heddled.web.rendering import Page
from heddled.web.visit import Visit
from heddled.workspace import earlier
from heddled.workspace.folder import MAX_BYTES, Entry, Workspace
from heddled.workspace.paths import shown, split
from heddled.workspace.reading import Part, kind_of
from heddled.workspace.reading.apart import read_apart

ADDRESS = "/agents/{name:str}/files"
_PER_PAGE = 100
_HEAD_BYTES = 4096
# Text that the assistant does not get quite as it is saved.
_HAS_A_SOURCE = ("CSV", "HTML", "mail")


class Row(NamedTuple):
    entry: Entry
    kind: str | None  # None for a folder, and for what is not text
    locked: bool = False


async def on_files(request: Visit, name: str, then: Callable[[Opened], Awaitable[Page]]) -> Page:
    return await on_tab(request, name, "Files", then)


async def workspace_of(opened: Opened) -> Workspace:
    services, agent = opened.request.services, opened.version.agent
    if agent.workspace is None:
        raise NotFound("This assistant does not work with files.")
    return await asyncio.to_thread(
        Workspace, services.home, agent.name, agent.workspace, services.engine.clock
    )


@get(ADDRESS, access=BUILDERS)
async def show_files(request: Visit, name: FromPath[str]) -> Page:
    folder = request.query_params.get("folder", "")
    return await on_files(request, name, lambda opened: show_folder(opened, folder))


@get(f"{ADDRESS}/view", access=BUILDERS)
async def show_file(request: Visit, name: FromPath[str]) -> Page:
    return await on_files(request, name, _show_file)


@get(f"{ADDRESS}/download", access=BUILDERS)
async def download_file(request: Visit, name: FromPath[str]) -> Page:
    return await on_files(request, name, _download)


async def show_folder(opened: Opened, folder: str, error: HeddledError | None = None) -> Page:
    request, parts = opened.request, split(folder)
    query, offset = request.query_params.get("q", "").strip(), request.number("offset", 0)
    rows, count, trouble = list[Row](), 0, None
    if opened.version.agent.workspace:
        try:
            workspace = await workspace_of(opened)
            rows, count = await asyncio.to_thread(_rows, workspace, folder, query, offset)
        except HeddledError as refusal:
            trouble = refusal
    return await opened.show(
        "files",
        error or (trouble if parts else None),
        trouble=trouble,
        parts=parts,
        rows=rows,
        count=count,
        query=query,
        offset=offset,
        per_page=_PER_PAGE,
        most_bytes=MAX_BYTES,
    )


def _rows(workspace: Workspace, folder: str, query: str, offset: int) -> tuple[list[Row], int]:
    wanted = shown(query).casefold()
    found = [each for each in workspace.entries(folder) if wanted in each.name.casefold()]
    return [_row(workspace, entry) for entry in found[offset : offset + _PER_PAGE]], len(found)


def _row(workspace: Workspace, entry: Entry) -> Row:
    if entry.is_folder:
        return Row(entry, None)
    try:
        with workspace.open(entry.path) as file:
            return Row(entry, kind_of(file.read(_HEAD_BYTES), entry.name))
    except (HeddledError, OSError):
        return Row(entry, None, locked=True)


async def _show_file(opened: Opened) -> Page:
    request, workspace = opened.request, await workspace_of(opened)
    parts, offset = split(request.query_params.get("path", "")), request.number("offset", 0)
    path = shown(*parts)
    row = await asyncio.to_thread(_file_row, workspace, path)
    as_saved = row.kind in _HAS_A_SOURCE and request.query_params.get("as") == "saved"
    part, unreadable = Part("", None), None
    try:
        content = await asyncio.to_thread(workspace.read, path)
        part = await read_apart(content, row.entry.name + (".txt" if as_saved else ""), offset)
    except (BadInput, TooLarge) as refusal:
        unreadable = refusal
    return await opened.show(
        "file",
        parts=parts,
        row=row,
        part=part,
        offset=offset,
        unreadable=unreadable,
        as_saved=as_saved,
        has_a_source=row.kind in _HAS_A_SOURCE,
        copies=await asyncio.to_thread(workspace.earlier_copies, path),
        kept_days=earlier.KEPT_DAYS,
    )


def _file_row(workspace: Workspace, path: str) -> Row:
    with workspace.open(path) as file:
        return _row(workspace, Entry(path, False, os.fstat(file.fileno())))


async def _download(opened: Opened) -> Page:
    workspace, query = await workspace_of(opened), opened.request.query_params
    path, version = query.get("path", ""), query.get("version")
    if version:
        return download(await asyncio.to_thread(workspace.open_version, path, version), path)
    return download(await asyncio.to_thread(workspace.open, path), path)


ROUTES = [show_files, show_file, download_file]
