"""What a path inside a workspace may look like, and where it leads."""

import os
import re
import unicodedata
from pathlib import Path

from heddled.definitions.problems import quoted
from heddled.record.errors import BadInput

# A path below the workspace, name by name. The workspace itself is ().
Parts = tuple[str, ...]

HIDDEN_PREFIX = ".heddled-"  # of what Heddled itself keeps among the files
MAX_NAME_BYTES = 255
MAX_DEPTH = 20
_LONGEST_STEM_BYTES = 180
_ABSOLUTE = re.compile(r"[/\\]|[A-Za-z]:[/\\]|~[/\\]")
# With the marks that turn text round, by which "fdp.exe" passes for "exe.pdf".
_UNPRINTABLE = re.compile(r"[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_NOT_ON_WINDOWS = re.compile(
    r'[<>:"|?*]|[. ]$|^(con|prn|aux|nul|com[0-9]|lpt[0-9])(?=\.|$)', re.IGNORECASE
)


def split(path: str) -> Parts:
    parts = tuple(part for part in re.split(r"[/\\]", path) if part not in ("", "."))
    if _ABSOLUTE.match(path) or ".." in parts:
        raise BadInput(
            f"{quoted(path)} is refused: nothing outside the assistant's folder can be reached. "
            "Give a path inside it, with no '..' and no '/' at the start, like reports/march.csv"
        )
    if len(parts) > MAX_DEPTH:
        raise BadInput(f"A path may be at most {MAX_DEPTH} folders deep.")
    for name in parts:
        _check_name(name)
    return parts


def locate(root: Path, path: str) -> Parts:
    """The path with its links followed. A guide only: `Directory` is what confines."""
    place = root
    for name in split(path):
        place /= _as_on_disk(place, name)
    try:
        real = Path(os.path.realpath(place))
    except OSError:  # a link went while it was being followed
        real = place
    if not real.is_relative_to(root) or any(map(is_hidden, real.relative_to(root).parts)):
        raise BadInput(f"{quoted(path)} is a link that leads outside the assistant's folder.")
    return real.relative_to(root).parts


def is_hidden(name: str) -> bool:
    """Out of reach: settings and keys of other programs, earlier copies, half-written files."""
    return name.startswith(".")


def shown(*parts: str) -> str:
    """The one spelling of a path that can be printed, stored and asked for again."""
    return unicodedata.normalize("NFC", _UNPRINTABLE.sub("\ufffd", "/".join(parts)))


def safe_name(name: str) -> str:
    """A file's name as someone else chose it, made fit for any disk."""
    name = _UNPRINTABLE.sub("", re.split(r"[/\\]", name)[-1]).strip(". ")
    name = _NOT_ON_WINDOWS.sub(lambda found: f"{found[1] or ''}_", shown(name))
    stem, suffix = split_suffix(name)
    return (stem.encode()[:_LONGEST_STEM_BYTES].decode(errors="ignore") or "file") + suffix


def split_suffix(name: str) -> tuple[str, str]:
    found = re.search(r"(\.tar)?\.\w{1,10}$", name)
    return (name[: found.start()], found[0]) if found else (name, "")


def _check_name(name: str) -> None:
    if _UNPRINTABLE.search(name) or (os.name == "nt" and _NOT_ON_WINDOWS.search(name)):
        raise BadInput(f"{quoted(shown(name))} cannot be the name of a file or a folder.")
    if len(name.encode()) > MAX_NAME_BYTES:
        raise BadInput(f"The name {quoted(name)} is over {MAX_NAME_BYTES} bytes long.")
    if is_hidden(name):
        raise BadInput(f"{quoted(name)} is refused: names that start with a dot are out of reach.")


def _as_on_disk(folder: Path, name: str) -> str:
    """A Mac spells "ü" as two characters, and an old disk in bytes that are no UTF-8."""
    if name.isascii() or os.path.lexists(folder / name):
        return name
    wanted = shown(name)
    try:
        return next((each.name for each in folder.iterdir() if shown(each.name) == wanted), name)
    except OSError:  # opening it will say why
        return name
