"""Getting what was deleted out of SQLite's files too. PostgreSQL's files are its server's."""

import asyncio
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from sqlalchemy import Connection

from heddled.record.ids import new_id
from heddled.store import facts, search_sqlite
from heddled.store.database import Store
from heddled.store.sqlite import driver, failures_in_words

# Writing the file anew holds up every other write. Up to this size, that is a few seconds at most.
LARGEST_REWRITTEN = 250 * 10**6
_PATIENCE_S = 5
_UNWIPED = "erased but not wiped"


@contextmanager
def overwriting(conn: Connection) -> Iterator[None]:
    """Pages that fall free meanwhile are zeroed."""
    if conn.dialect.name != "sqlite":
        yield
        return
    (before,) = driver(conn).execute("PRAGMA secure_delete").fetchone()
    driver(conn).execute("PRAGMA secure_delete=ON")
    try:
        yield
    finally:
        driver(conn).execute(f"PRAGMA secure_delete={('OFF', 'ON', 'FAST')[before]}")


def is_large(store: Store) -> bool:
    return isinstance(store.address, Path) and store.address.stat().st_size > LARGEST_REWRITTEN


def note_due(conn: Connection) -> None:
    """For `finish`, so that a crash only delays it."""
    facts.put(conn, _UNWIPED, new_id("e"))


async def finish(store: Store) -> bool:
    """Wipes, if that is due. False if it has to be tried again."""
    if not (note := await store.read(facts.get, _UNWIPED)):
        return True
    if wiped := await wipe(store, rewrite=not is_large(store)):
        await store.write(_note_wiped, note)
    return wiped


async def wipe(store: Store, *, rewrite: bool) -> bool:
    """False if a long read, such as a backup, still needs the old pages.

    Only a rewrite also reaches the scraps that SQLite leaves behind when it moves rows about.
    """
    if not isinstance(store.address, Path):
        return True
    more = await store.write(_merge_index, begin=True)
    while more:
        more = await store.write(_merge_index, begin=False)
    return await asyncio.to_thread(_empty_the_log, store.address, rewrite)


def _note_wiped(conn: Connection, note: str) -> None:
    if facts.get(conn, _UNWIPED) == note:
        facts.put(conn, _UNWIPED, "")


def _merge_index(conn: Connection, *, begin: bool) -> bool:
    with overwriting(conn):
        return search_sqlite.merge_some(conn, begin=begin)


def _empty_the_log(path: Path, rewrite: bool) -> bool:
    with failures_in_words(), closing(sqlite3.connect(path, timeout=_PATIENCE_S)) as raw:
        if rewrite:
            raw.execute("VACUUM")
        busy, *_ = raw.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()
    return not busy
