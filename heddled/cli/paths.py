"""Files that are named on the command line."""

from pathlib import Path

import click

from heddled.record.errors import BadInput, Unavailable

FILE = click.Path(dir_okay=False, path_type=Path)


def read_at_most(path: Path, limit: int) -> bytes:
    """One byte more of a larger file, so that its reader can say what the limit is."""
    try:
        with path.open("rb") as file:
            return file.read(limit + 1)
    except OSError as error:
        raise BadInput(f"{path} cannot be opened: {error.strerror}.") from error


def write_out(path: Path, content: bytes) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
    except OSError as error:
        raise Unavailable(f"{path} cannot be written: {error.strerror}.") from error
