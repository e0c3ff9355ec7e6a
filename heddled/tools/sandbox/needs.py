"""The files that Python needs in order to run, wherever it was installed, and no others."""

import sys
import sysconfig
from collections.abc import Iterable, Iterator
from importlib.util import find_spec
from pathlib import Path

# Spreadsheets and Word files, what those two import, and time zones.
_LIBRARIES = ("openpyxl", "docx", "et_xmlfile", "lxml", "typing_extensions", "tzdata")
_SYSTEM = (
    *("/lib", "/lib64", "/usr/lib", "/usr/lib64", "/usr/local/lib"),
    *("/etc/ld.so.cache", "/usr/share/zoneinfo"),
)


def interpreter() -> Path:
    """The program itself, not a virtual environment's link to it."""
    return Path(getattr(sys, "_base_executable", sys.executable)).resolve()


def python_files() -> list[Path]:
    """The interpreter, its standard library, and the shared libraries that they load."""
    own = [interpreter(), standard_library(), *sorted(Path(sys.base_prefix).glob("lib/*.so*"))]
    return outermost(path for path in (*map(Path, _SYSTEM), *own) if path.exists())


def libraries() -> dict[str, Path]:
    """By the name that each is imported under: a package's folder, or a module's file."""
    found = {}
    for name in _LIBRARIES:
        if (spec := find_spec(name)) and spec.origin:
            origin = Path(spec.origin).resolve()
            found[name] = origin.parent if spec.submodule_search_locations else origin
    return found


def private(folders: Iterable[Path] = ()) -> list[Path]:
    """What must stay out of sight even if it lies within what Python needs."""
    heddled = Path(__file__).parents[2]
    installed = (Path(sysconfig.get_path("purelib")), standard_library() / "site-packages")
    paths = (heddled, *installed, *folders)
    return outermost(path.resolve() for path in paths if path.is_dir())


def outermost(paths: Iterable[Path]) -> list[Path]:
    every = set(paths)
    return sorted(path for path in every if every.isdisjoint(path.parents))


def without(path: Path, hidden: list[Path]) -> Iterator[Path]:
    """Paths that together cover `path`, apart from the hidden folders in it."""
    if path in hidden:
        return
    if not any(path in folder.parents for folder in hidden):
        yield path
        return
    for child in path.iterdir():
        if not child.is_symlink():  # A link opens whatever its target's own rule allows.
            yield from without(child, hidden)


def standard_library() -> Path:
    return Path(sysconfig.get_path("stdlib")).resolve()
