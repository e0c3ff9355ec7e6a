"""What goes wrong with a backup's file, in plain words."""

import errno
from collections.abc import Iterator
from contextlib import contextmanager

from heddled.record.errors import BadInput, Unavailable


class Damaged(BadInput):
    def __init__(self, how: str = "It is damaged, or was not copied whole.") -> None:
        super().__init__(f"This backup cannot be used. {how}")


@contextmanager
def disk_failures_in_words(outcome: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise Unavailable(f"{outcome} {cause_of(error)}") from error


def cause_of(error: OSError) -> str:
    if error.errno in (errno.ENOSPC, errno.EDQUOT):
        return "The disk is full. Free some space, then try again."
    where = f": {printable(str(error.filename))}" if error.filename else ""
    return f"{error.strerror or 'The disk reported an error'}{where}."


def printable(name: str) -> str:
    """A file's name may hold line ends, and bytes that are not text."""
    return "".join(each if each.isprintable() else "?" for each in name)[:300]
