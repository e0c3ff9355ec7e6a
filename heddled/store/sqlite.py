"""Connections to the SQLite file, and its failures in plain words."""

import sqlite3
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path

from sqlalchemy import Connection, Engine, NullPool, create_engine
from sqlalchemy.exc import DBAPIError

from heddled.record.errors import Unavailable
from heddled.store.links import Link

_BUSY_TIMEOUT_S = 30

_CAUSES = {
    sqlite3.SQLITE_FULL: "The disk is full. Free some space, then try again.",
    sqlite3.SQLITE_IOERR: "The disk reported an error. Check that it has space and is healthy.",
    sqlite3.SQLITE_BUSY: "Another program is keeping the database locked.",
    sqlite3.SQLITE_READONLY: "This user may not write to it. Check who owns the data folder.",
    sqlite3.SQLITE_CANTOPEN: "This user may not open it. Check who owns the data folder.",
    sqlite3.SQLITE_CORRUPT: "The file is damaged. Put a backup in its place.",
    sqlite3.SQLITE_NOTADB: "The file is not a database. Put a backup in its place.",
}


class Sqlite:
    def __init__(self, path: Path) -> None:
        self._engine = open_engine(path)

    def link(self) -> Link:
        return _Link(self._engine)


class _Link(Link):
    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._conn: Connection | None = None

    @contextmanager
    def transaction(self, *, writing: bool) -> Iterator[Connection]:
        with failures_in_words():
            self._conn = self._conn or self._engine.connect()
            with transaction(self._conn, writing=writing):
                yield self._conn

    def can_carry_on(self) -> bool:
        return self._conn is not None and driver(self._conn).in_transaction

    def failures_in_words(self) -> AbstractContextManager[None]:
        return failures_in_words()

    def close(self) -> None:
        if self._conn is not None:
            self._conn.close()


def open_engine(path: Path) -> Engine:
    def connect() -> sqlite3.Connection:
        raw = sqlite3.connect(path, timeout=_BUSY_TIMEOUT_S, check_same_thread=False)
        _use_wal(raw)
        # Full sync: an intent must be on disk before its effect, even if the power goes.
        # On macOS that also takes `fullfsync`: a plain sync there stops at the drive's cache.
        raw.executescript("PRAGMA synchronous=FULL; PRAGMA fullfsync=ON; PRAGMA secure_delete=FAST")
        return raw

    # Private from the start. SQLite gives its other files the same permissions.
    with suppress(OSError):  # it is there already, or connecting will say what is wrong
        path.touch(0o600, exist_ok=False)
    # Transactions are begun by hand, because the driver cannot be told to begin IMMEDIATE.
    return create_engine(
        "sqlite://",
        creator=connect,
        poolclass=NullPool,
        isolation_level="AUTOCOMMIT",
        hide_parameters=True,
    )


def _use_wal(raw: sqlite3.Connection) -> None:
    """SQLite does not wait its turn for this one statement, so two first starts can collide."""
    deadline = time.monotonic() + _BUSY_TIMEOUT_S
    while True:
        try:
            raw.execute("PRAGMA journal_mode=WAL")
            return
        except sqlite3.OperationalError as error:
            if _code(error) != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                raise
            time.sleep(0.02)


def keep_others_out(conn: Connection) -> bool:
    """Until `conn` is closed. False if another has the file open, even idly."""
    try:
        driver(conn).executescript(
            "PRAGMA busy_timeout=0; PRAGMA locking_mode=EXCLUSIVE; BEGIN EXCLUSIVE; COMMIT"
        )
    except sqlite3.OperationalError as error:
        if _code(error) != sqlite3.SQLITE_BUSY:
            raise
        return False
    return True


def driver(conn: Connection) -> sqlite3.Connection:
    raw = conn.connection.driver_connection
    assert isinstance(raw, sqlite3.Connection)
    return raw


@contextmanager
def transaction(conn: Connection, *, writing: bool) -> Iterator[None]:
    raw = driver(conn)
    raw.execute("BEGIN IMMEDIATE" if writing else "BEGIN")
    try:
        yield
        raw.execute("COMMIT")
    finally:
        if raw.in_transaction:
            raw.execute("ROLLBACK")


@contextmanager
def failures_in_words() -> Iterator[None]:
    try:
        yield
    except (DBAPIError, sqlite3.Error) as error:
        cause = _CAUSES.get(_code(error.orig if isinstance(error, DBAPIError) else error))
        if cause is None:
            raise
        raise Unavailable(f"The database data/heddled.db cannot be used. {cause}") from error


def _code(error: BaseException | None) -> int:
    return getattr(error, "sqlite_errorcode", 0) & 0xFF
