"""Confines this process, runs one call of one handler in it, and writes the reply."""

import os
import sys
import tempfile
from importlib.machinery import ModuleSpec, PathFinder
from importlib.util import spec_from_file_location
from typing import Any

from heddled.tools.sandbox.inside.confining import confine
from heddled.tools.worker.main import Context, Handler, failure, run_call
from heddled.tools.worker.pinned import PinnedModules
from heddled.tools.worker.wire import Wire

NO_SECRETS = "Python from Jarvis is given no secrets."
_EVERY_DESCRIPTOR = 1 << 20 if sys.platform == "linux" else 10_240


class _OneWayWire(Wire):
    """Heddled takes no questions from this process."""

    def __init__(self) -> None:
        self._out = os.fdopen(os.dup(1), "wb")
        self._output = os.fdopen(os.dup(2), "wb")
        os.dup2(2, 1)

    def ask(self, message: Any) -> Any:
        return {"missing": NO_SECRETS}

    def reply(self, message: Any) -> None:
        self._send(message)


class _Libraries:
    """Finds each library in its folder, which need not be one that can be listed."""

    def __init__(self, files: dict[str, str]) -> None:
        self._files = files

    def find_spec(self, name: str, path: object, target: object = None) -> ModuleSpec | None:
        if not (file := self._files.get(name)):
            return None
        return spec_from_file_location(
            name, file if file.endswith(".py") else f"{file}/__init__.py"
        )


def main(job: dict[str, Any]) -> None:
    # No sandbox takes back a file or socket that came open, and uvloop closes none for a child.
    os.closerange(3, _EVERY_DESCRIPTOR)
    wire = _OneWayWire()
    if job["scratch"]:
        tempfile.tempdir = job["scratch"]
        wire.reply(_answer(job, wire))
    else:
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as tempfile.tempdir:
            wire.reply(_answer(job, wire))
    os._exit(0)  # Nothing that the handler left behind runs after its answer.


def _answer(job: dict[str, Any], wire: Wire) -> dict[str, Any]:
    os.chdir(job["folder"] or tempfile.gettempdir())
    sys.meta_path.insert(sys.meta_path.index(PathFinder), _Libraries(job["libraries"]))
    try:
        confine(job)
    except OSError as error:
        return {"error": f"{error}", "started": False}
    modules = PinnedModules(job["files"])
    try:
        handler = Handler(modules)
    except BaseException as error:  # noqa: BLE001 - reported, whatever the code raises
        return {**failure(error, modules, "The handler could not be loaded: "), "started": False}
    return run_call(handler, job["args"], Context(wire, job["ctx"]), modules)
