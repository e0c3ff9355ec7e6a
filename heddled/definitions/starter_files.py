"""The examples that a home can start from."""

from collections.abc import Iterator
from importlib.resources import files
from importlib.resources.abc import Traversable

from heddled.definitions.layout import visible


def starter() -> dict[str, bytes]:
    """Content by path in the home. Tools come first, so they can be written before their agent."""
    return dict(sorted(shipped("starter").items(), reverse=True))


def shipped(*folder: str) -> dict[str, bytes]:
    return dict(_walk(files("heddled.definitions").joinpath(*folder), ""))


def _walk(folder: Traversable, prefix: str) -> Iterator[tuple[str, bytes]]:
    for name in visible(entry.name for entry in folder.iterdir()):
        if (folder / name).is_dir():
            yield from _walk(folder / name, f"{prefix}{name}/")
        else:
            yield prefix + name, (folder / name).read_bytes()
