"""What is on the workbench before a step, so that the files which the step adds are known."""

from contextlib import suppress

from heddled.record.errors import HeddledError
from heddled.workspace.folder import Workspace

_MOST_FILES_FOLLOWED = 1000
# Not data/: a file that turns up there during a command may be one that the person has added.
_OWN_FOLDERS = ("scripts", "out", "tmp")


def own_files(bench: Workspace) -> set[str] | None:
    """None when there are too many to tell which are new."""
    files, folders, seen = set[str](), list(_OWN_FOLDERS), 0
    while folders:
        with suppress(HeddledError):
            for entry in bench.entries(folders.pop()):
                if (seen := seen + 1) > _MOST_FILES_FOLLOWED:
                    return None
                if entry.path.startswith(tuple(f"{each}/" for each in _OWN_FOLDERS)):
                    (folders.append if entry.is_folder else files.add)(entry.path)
    return files
