"""What making a backup and restoring one ask of a database."""

import sqlite3
import time
from contextlib import closing
from pathlib import Path

from sqlalchemy import Connection, delete, select, text, update

from heddled.record.clock import Millis
from heddled.store import facts
from heddled.store.addresses import Address
from heddled.store.copying import transaction_on
from heddled.store.migrate import revision
from heddled.store.sqlite import failures_in_words
from heddled.store.tables import jobs, sign_ins, workers

_RESTORED = "restored at"
_DAMAGE = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)
_OTHERS = text(
    "SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() "
    "AND pid <> pg_backend_pid() AND application_name = current_setting('application_name')"
)


def is_sound(file: Path) -> bool:
    with failures_in_words(), closing(sqlite3.connect(file)) as raw:
        try:
            tables = raw.execute("SELECT 1 FROM sqlite_master WHERE name = 'alembic_version'")
            ours = bool(tables.fetchall())
            return ours and raw.execute("PRAGMA integrity_check(1)").fetchall() == [("ok",)]
        except sqlite3.DatabaseError as error:
            if error.sqlite_errorcode & 0xFF not in _DAMAGE:
                raise
            return False


def schema_of(address: Address) -> str:
    """Empty for a database with no tables."""
    with transaction_on(address) as conn:
        return revision(conn) or ""


def is_open_elsewhere(address: Address) -> bool:
    if isinstance(address, Path):
        return address.exists() and _is_locked(address)
    for _ in range(10):  # a connection that has just closed is still listed for a moment
        with transaction_on(address) as conn:
            if not conn.scalar(_OTHERS):
                return False
        time.sleep(0.1)
    return True


def _is_locked(file: Path) -> bool:
    """By anyone who has it open, even idly. It may be damaged: that is why people restore."""
    try:
        with closing(sqlite3.connect(file, timeout=0)) as raw:
            raw.executescript("PRAGMA locking_mode=EXCLUSIVE; BEGIN EXCLUSIVE; ROLLBACK")
    except sqlite3.DatabaseError as error:
        if error.sqlite_errorcode & 0xFF == sqlite3.SQLITE_BUSY:
            return True
        if error.sqlite_errorcode & 0xFF not in _DAMAGE:
            with failures_in_words():
                raise
    return False


def refs_due(conn: Connection, kind: str, at: Millis) -> set[str]:
    return set(conn.scalars(select(jobs.c.ref).where(jobs.c.kind == kind, jobs.c.run_at <= at)))


def forget_processes(conn: Connection, backup_job: str) -> None:
    """Those that ran when the copy was made, and the job that was making it."""
    conn.execute(delete(workers))
    conn.execute(delete(jobs).where(jobs.c.kind == backup_job))
    conn.execute(update(jobs).values(worker=None))


def note_restored(conn: Connection, at: Millis) -> None:
    facts.put(conn, _RESTORED, str(at))


def restored_at(conn: Connection) -> Millis:
    """What was asked before this may have been decided without the record knowing."""
    return int(facts.get(conn, _RESTORED) or 0)


def sign_everyone_out(conn: Connection) -> None:
    conn.execute(delete(sign_ins))
