"""The workbench: the one folder that Jarvis's files, terminal, Python and assistants share."""

from contextlib import suppress

from heddled.definitions.home import Home
from heddled.definitions.realm import BUILDER
from heddled.record.clock import Clock
from heddled.record.errors import HeddledError, Unavailable
from heddled.workspace.directory import inside
from heddled.workspace.folder import Workspace

FOLDERS = ("data", "scripts", "out", "tmp")


def open_bench(home: Home, clock: Clock) -> Workspace:
    name = home.workbench.name
    try:
        with inside(home.jarvis.root, name, make=True) as bench:
            for folder in FOLDERS:
                # A command may have put something else there, which stops nothing.
                with suppress(OSError), bench.below([folder], make=True):
                    pass
    except OSError as error:
        raise Unavailable(
            f"jarvis/{name} must be a folder that Heddled may write to, and not a link."
        ) from error
    return Workspace(home.jarvis, BUILDER, name, clock)


def has_file(bench: Workspace, path: str) -> bool:
    with suppress(HeddledError), bench.open(path):
        return True
    return False
