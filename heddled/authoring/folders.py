"""The folders that an agent's file names: its workspace, and those it watches or searches."""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from heddled.authoring.steps import Move
from heddled.definitions.editing import Change, Set
from heddled.definitions.file_tools import watched_by
from heddled.definitions.home import Home
from heddled.definitions.nodes import Scalar
from heddled.definitions.renamed import followed
from heddled.definitions.values import Agent
from heddled.record.calls import Json
from heddled.workspace.authorship import notes_of
from heddled.workspace.memory import memory_of
from heddled.workspace.roots import UnusableFolder, in_the_home, resolve_folder
from heddled.workspace.unmounted import how_to_mount


def outside_the_home(root: Path, agent: Agent | None) -> set[Path]:
    if agent is None:
        return set()
    home = Home(root)
    paths = [*([agent.workspace] if agent.workspace else []), *watched_by(agent), *agent.knowledge]
    folders = set()
    for path in paths:
        with suppress(UnusableFolder):  # it is refused whenever it is used
            folders.add(resolve_folder(home, path))
    return {folder for folder in folders if not in_the_home(home, folder)}


def workspace_fault(home: Home, path: str) -> tuple[str, bool] | None:
    """What is wrong, and whether that is only a warning: a disk may yet be connected."""
    try:
        folder = resolve_folder(home, path)
    except UnusableFolder as error:
        return str(error), False
    if advice := how_to_mount(home, path, folder):
        return advice, True
    if in_the_home(home, folder) or folder.is_dir():
        return None
    return f"There is no folder {folder}. Make it, or correct the path.", True


def knowledge_fault(home: Home, path: str) -> tuple[str, bool] | None:
    """As `workspace_fault`, for what may also be a file, and is never made."""
    try:
        place = resolve_folder(home, path)
    except UnusableFolder as error:
        return str(error), False
    if os.path.exists(place):  # noqa: PTH110 - Path.exists raises where it may not look
        return None
    return how_to_mount(home, path, place) or f"There is no {place}. Correct the path.", True


def kept_for(root: Path, agent: str) -> list[str]:
    """Its notes, and the marks of what it wrote. Neither is for the next agent of that name."""
    return [path for path in (memory_of(agent), notes_of(agent)) if (root / path).is_dir()]


def moves_for_rename(root: Path, document: dict[str, Json], old: str, new: str) -> Iterator[Move]:
    if _has_own_folder(document) and (root / "work" / old).is_dir():
        yield Move(f"work/{old}", f"work/{new}")
    if (root / notes_of(old)).is_dir() and not (root / notes_of(new)).exists():
        yield Move(notes_of(old), notes_of(new))
    if (root / memory_of(old)).is_dir():
        yield Move(memory_of(old), memory_of(new))


def changes_for_rename(document: dict[str, Json], old: str, new: str) -> Iterator[Change]:
    """What it watches or searches in its own folder, it goes on watching or searching."""
    for place, path in _paths_in(document) if _has_own_folder(document) else ():
        if moved := followed(str(path), old, new):
            yield Set(place, moved)


def _paths_in(document: dict[str, Json]) -> Iterator[tuple[tuple[str | int, ...], Json]]:
    triggers, knowledge = document.get("triggers"), document.get("knowledge")
    for at, trigger in enumerate(triggers if isinstance(triggers, list) else ()):
        match trigger:
            case {"config": {"path": str(path)}}:
                yield ("triggers", at, "config", "path"), path
    if isinstance(knowledge, list):
        yield from ((("knowledge", at), path) for at, path in enumerate(knowledge))
    elif knowledge:
        yield ("knowledge",), knowledge


def _has_own_folder(document: dict[str, Json]) -> bool:
    return bool(Scalar(0, str(document.get("workspace")), plain=True).flag())
