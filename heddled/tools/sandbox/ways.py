"""The ways in which a job can be run, from the best protected to the bare."""

import asyncio
import logging
import mimetypes
import os
import tempfile
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Literal

from heddled.definitions.home import Home
from heddled.tools.sandbox import bubblewrap, needs
from heddled.tools.sandbox.job import ARGUMENTS, Job, Place, message
from heddled.tools.sandbox.running import Ended, Output, run_process

log = logging.getLogger(__name__)

Way = Literal["bubblewrap", "landlock", "container", "bare"]
# Takes a command, its input and a limit in seconds. Gives its status, output and errors.
Elsewhere = Callable[[list[str], bytes, float], Awaitable[tuple[int, bytes, bytes]]]


async def run_here(way: Way, job: Job, home: Home, folder: Path | None, output: Output) -> Ended:
    async with _scratch() as scratch:
        command, place = await asyncio.to_thread(_plan, way, home, folder, scratch)
        # -S: nothing that is installed beside Heddled.
        command = [*command, str(needs.interpreter()), "-S", *ARGUMENTS]
        disks = [scratch, folder] if folder else [scratch]
        return await run_process(command, message(job, place), disks, job.limits, output)


async def run_elsewhere(
    elsewhere: Elsewhere, job: Job, folder: Path | None, timeout_s: float, output: Output
) -> Ended:
    place = Place("." if folder else None, None, strict=True)
    status, reply, printed = await elsewhere(
        ["python3", *ARGUMENTS], message(job, place), timeout_s
    )
    output(printed)
    return Ended(status, reply)


def _plan(way: Way, home: Home, folder: Path | None, scratch: Path) -> tuple[Sequence[str], Place]:
    libraries = needs.libraries()
    # The database may be on another disk, behind a link.
    hidden = [home.root, home.database.parent]
    if way == "bubblewrap":
        command = bubblewrap.command(folder, programs=False, hidden=hidden, scratch=scratch)
        moved = {name: f"{bubblewrap.LIBRARIES}/{path.name}" for name, path in libraries.items()}
        return command, Place(bubblewrap.FOLDER if folder else None, "/tmp", True, moved)
    paths = _landlock_paths(hidden, folder, scratch) if way == "landlock" else None
    named = {name: str(path) for name, path in libraries.items()}
    return (), Place(str(folder) if folder else None, str(scratch), way != "bare", named, paths)


def _landlock_paths(hidden: list[Path], folder: Path | None, scratch: Path) -> dict[str, list[str]]:
    private = needs.private(hidden)
    needed = needs.outermost(path.resolve() for path in needs.python_files())
    readable = [part for path in needed for part in needs.without(path, private)]
    # The standard library skips these if they are missing, but fails if they cannot be opened.
    readable += filter(Path.is_file, map(Path, mimetypes.knownfiles))
    return {
        "list": [str(needs.standard_library())],  # Importing begins by listing it.
        "read": [*map(str, [*readable, *needs.libraries().values()]), "/dev/urandom"],
        "write": [*map(str, filter(None, (folder, scratch))), os.devnull],
    }


@asynccontextmanager
async def _scratch() -> AsyncIterator[Path]:
    folder = tempfile.TemporaryDirectory(prefix="heddled-sandbox-")
    try:
        yield Path(folder.name)
    finally:
        try:
            await asyncio.to_thread(folder.cleanup)
        except (OSError, RecursionError) as error:
            log.warning("%s could not be removed: %r", folder.name, error)
