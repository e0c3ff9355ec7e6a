"""Keeps Heddled from starting on a home that is being restored, or was left half restored."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from heddled.definitions.home import Home
from heddled.record.errors import Conflict, Unavailable
from heddled.store.links import InDoubt
from heddled.store.sqlite import failures_in_words


def check_not_restoring(home: Home) -> None:
    if _mark(home).exists():
        raise Unavailable(
            "A restore is under way, or was cut off. Let it finish, or run `heddled restore` again."
        )


@contextmanager
def barring(home: Home) -> Iterator[None]:
    mark = _mark(home)
    half_restored = mark.exists()
    mark.touch()
    # SQLite's lock works on every system, and ends with the process that holds it.
    with closing(sqlite3.connect(mark, timeout=0)) as lock:
        _take(lock)
        try:
            yield
            half_restored = False
        except InDoubt:
            half_restored = True
            raise
        finally:
            lock.close()
            if not half_restored:
                mark.unlink(missing_ok=True)


def _take(lock: sqlite3.Connection) -> None:
    with failures_in_words():
        try:
            lock.executescript("PRAGMA journal_mode=OFF; BEGIN EXCLUSIVE")
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode == sqlite3.SQLITE_BUSY:
                raise Conflict("Another restore of this home is under way.") from None
            raise


def _mark(home: Home) -> Path:
    return home.lasting / "restoring"
