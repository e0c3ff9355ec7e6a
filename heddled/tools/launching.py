"""Starting and killing a handler's process, on each operating system."""

import asyncio
import os
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any

from heddled.definitions.home import Home
from heddled.definitions.settings import Settings

# Finds this very copy of Heddled, installed or not, and leaves the import path as it was.
_START = (
    "import sys; sys.path.insert(0, sys.argv.pop()); from heddled.tools.worker.main import main; "
    "del sys.path[0]; main()"
)
_ALSO_PRIVATE = ("HEDDLED_DATABASE_URL", "ANTHROPIC_AUTH_TOKEN")


class Lifeline:
    """A pipe that nothing is written to. It closes when Heddled ends, however that happens."""

    def __init__(self) -> None:
        self._ours: int | None = None

    def open(self) -> int:
        theirs, self._ours = os.pipe()
        return theirs

    def cut(self) -> None:
        if self._ours is not None:
            os.close(self._ours)
            self._ours = None


async def launch(protocol: asyncio.SubprocessProtocol, home: Home, lifeline: Lifeline) -> None:
    theirs = lifeline.open()
    # In a group of its own, Ctrl-C in the terminal passes it by and its children can be found.
    apart: dict[str, Any]
    if sys.platform == "win32":
        apart = {"creationflags": subprocess.CREATE_NEW_PROCESS_GROUP}
    else:
        apart = {"start_new_session": True, "pass_fds": (theirs,)}
    try:
        await asyncio.get_running_loop().subprocess_exec(
            lambda: protocol,
            # -P: a file in the home cannot stand in for a module. -u: output outlives a kill.
            *(sys.executable, "-P", "-u", "-X", "utf8", "-X", "faulthandler", "-c", _START),
            *(str(theirs), str(Path(__file__).parents[2])),
            cwd=home.root,
            env=_environment(home),
            **apart,
        )
    finally:
        os.close(theirs)


def kill_family(pid: int) -> None:
    if sys.platform == "win32":
        command = ["taskkill", "/F", "/T", "/PID", str(pid)]
        subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    else:
        # macOS refuses to signal a group in which all have exited.
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(pid, signal.SIGKILL)


def _environment(home: Home) -> dict[str, str]:
    private = {*Settings(environ=os.environ).sensitive_values(), *_ALSO_PRIVATE}
    environment = {name: value for name, value in os.environ.items() if name not in private}
    if folders := environment.get("PYTHONPATH"):  # Relative to where Heddled was started.
        absolute = (str(Path(folder).absolute()) for folder in folders.split(os.pathsep))
        environment["PYTHONPATH"] = os.pathsep.join(absolute)
    if home.packages.is_dir():  # First, so that the versions which the owner listed win.
        first = (str(home.packages), environment.get("PYTHONPATH"))
        environment["PYTHONPATH"] = os.pathsep.join(filter(None, first))
    return environment
