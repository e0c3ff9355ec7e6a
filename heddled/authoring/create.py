"""New agents and tools. Nothing here ever writes over a file."""

import os
from collections.abc import Mapping
from pathlib import Path

from heddled.definitions.blanks import blank_agent, blank_tool, check_name
from heddled.definitions.catalogue import Catalogue
from heddled.definitions.home import Home
from heddled.definitions.starter_files import starter
from heddled.record.errors import Conflict, Unavailable
from heddled.record.ids import new_id

STARTER_AGENT = "billing_support"


def take_starter(home: Home, catalogue: Catalogue) -> list[str]:
    """Writes the parts of the example whose names are free, and returns their paths."""
    taken = _names_in_use(catalogue)
    return _write(home, {p: content for p, content in starter().items() if _owner(p) not in taken})


def new_agent(home: Home, catalogue: Catalogue, name: str) -> list[str]:
    _check_free(catalogue, "agents", name)
    return _write(home, blank_agent(name))


def new_tool(home: Home, catalogue: Catalogue, name: str) -> list[str]:
    _check_free(catalogue, "tools", name)
    return _write(home, blank_tool(name))


def _names_in_use(catalogue: Catalogue) -> set[tuple[str, str]]:
    agents = {("agents", entry.name) for entry in catalogue.agents()}
    return agents | {("tools", entry.name) for entry in catalogue.tools()}


def _owner(path: str) -> tuple[str, str]:
    folder, name, *_ = path.split("/")
    return folder, name.partition(".")[0]


def _check_free(catalogue: Catalogue, folder: str, name: str) -> None:
    check_name(name)
    if (folder, name) in _names_in_use(catalogue):
        thing = "an assistant" if folder == "agents" else "an action"
        raise Conflict(f"There is already {thing} called '{name}'. Choose another name.")


def _write(home: Home, files: Mapping[str, bytes]) -> list[str]:
    # What is pointed at comes first, so that no definition is ever seen half there.
    paths = sorted(files, key=lambda path: (path.endswith(".yaml"), path.startswith("agents/")))
    written = [path for path in paths if not (home.root / path).exists()]
    for path in written:
        try:
            _write_whole(home.root / path, files[path])
        except OSError as error:
            raise Unavailable(f"{path} could not be written: {error.strerror}.") from error
    return written


def _write_whole(path: Path, content: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{new_id('draft')}")
    try:
        with draft.open("xb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
