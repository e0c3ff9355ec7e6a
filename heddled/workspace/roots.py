"""Which folders an assistant may be given: any but Heddled's own."""

import os
import sys
from pathlib import Path

from heddled.definitions.home import FOLDERS, Home
from heddled.definitions.problems import quoted
from heddled.record.errors import BadInput
from heddled.workspace.paths import HIDDEN_PREFIX, MAX_NAME_BYTES

# Where the home is a checkout, `scripts` holds what starts Heddled.
_IN_THE_HOME = (*(name for name in FOLDERS if name != "work"), "scripts", ".git", ".venv", ".ci")
# A process's environment, and so its keys, can be read under /proc.
_OF_THE_SYSTEM = ("/proc", "/sys", "/dev") if os.name == "posix" else ()
_LONGEST_PATH_BYTES = 1000  # macOS takes 1,024


class UnusableFolder(BadInput):
    """About the folder as a whole. It says where that is, which not everyone should be told."""


def resolve_folder(home: Home, path: str) -> Path:
    """Where a path leads, from the home or absolute. The folder need not exist."""
    try:
        folder = _real(home.root / Path(path.replace("\\", "/")).expanduser())
    except (ValueError, RuntimeError) as error:  # a NUL, or the "~name" of nobody
        raise UnusableFolder(f"{quoted(path)} cannot be the path of a folder.") from error
    _check_length(path, folder)
    own = [_real(each) for each in _own_folders(home)]
    if (
        _within(_real(home.root), folder)
        or any(_within(folder, each) or _within(each, folder) for each in own)
        or any(part.casefold().startswith(HIDDEN_PREFIX) for part in folder.parts)
    ):
        raise UnusableFolder(
            f"{quoted(path)} is one of Heddled's own folders, or holds one, so no assistant may "
            "use it. Choose a folder under work/, or one outside Heddled's home."
        )
    return folder


def in_the_home(home: Home, folder: Path) -> bool:
    return folder.is_relative_to(_real(home.root))


def _check_length(path: str, folder: Path) -> None:
    longest = max(len(os.fsencode(part)) for part in folder.parts)
    if longest > MAX_NAME_BYTES or len(os.fsencode(folder)) > _LONGEST_PATH_BYTES:
        raise UnusableFolder(
            f"{quoted(path)} is too long for a folder. A name may be {MAX_NAME_BYTES} bytes, "
            f"and the whole path {_LONGEST_PATH_BYTES:,}."
        )


def _own_folders(home: Home) -> list[Path]:
    package = Path(__file__).parents[1]
    # What Python imports from; without a virtual environment, its prefix may be all of /usr.
    python = Path(sys.prefix) if sys.prefix != sys.base_prefix else Path(os.__file__).parent
    named = (*(home.root / name for name in _IN_THE_HOME), *map(Path, _OF_THE_SYSTEM))
    return [*named, home.lasting, package, python]


def _within(inner: Path, outer: Path) -> bool:
    """By identity too: another case of a name, or a second mount, is the same folder."""
    if inner.is_relative_to(outer):
        return True
    identity = _identity(outer)
    return identity is not None and identity in map(_identity, (inner, *inner.parents))


def _identity(path: Path) -> tuple[int, int] | None:
    try:
        status = path.stat()
    except OSError:
        return None
    return (status.st_dev, status.st_ino) if status.st_ino else None


def _real(path: Path) -> Path:
    return Path(os.path.realpath(path))
