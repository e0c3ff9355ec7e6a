"""Whether the database opens, is whole, and takes a write."""

import asyncio
import os
import secrets
import time
from collections.abc import Mapping
from contextlib import closing
from pathlib import Path

from sqlalchemy import Connection
from sqlalchemy.exc import OperationalError

from heddled.definitions.home import Home
from heddled.operations.doctor.folders import FULL_BYTES, MAKE_ROOM, free_bytes
from heddled.operations.doctor.report import PATIENCE_S, Check
from heddled.record.clock import Millis
from heddled.record.errors import HeddledError, Unavailable
from heddled.record.labels import file_size
from heddled.store import facts, sqlite
from heddled.store.addresses import Address, address_of, database_at
from heddled.store.database import Store
from heddled.store.migrate import revision

# About what accepting a message writes. A smaller write may fit where a message does not.
_TRIAL_BYTES = 64_000
_TRIAL_LASTS_MS = 1000
_WRITE_S = 5
_RESTORE = "Stop Heddled and put a backup in its place: heddled restore FILE"
_ADVICE = ("Check", "Delete", "Free", "In a", "Install", "Leave", "Put", "Update")


async def check_takes_work(home: Home, store: Store, now: Millis) -> None:
    """Raises unless a message could be accepted now."""
    if isinstance(store.address, Path) and free_bytes(home) < FULL_BYTES:
        raise Unavailable(f"The disk is full. {MAKE_ROOM}")
    try:
        async with asyncio.timeout(_WRITE_S):
            await store.write(_trial_write, now)
    except TimeoutError:
        raise Unavailable(f"The database took no write within {_WRITE_S} seconds.") from None


def _trial_write(conn: Connection, now: Millis) -> None:
    """Once a second at most, because anyone may ask."""
    if abs(now - int(facts.get(conn, "tried at") or 0)) >= _TRIAL_LASTS_MS:
        facts.put(conn, "trial", secrets.token_hex(_TRIAL_BYTES // 2))
        facts.put(conn, "tried at", str(now))


def why_shut(home: Home, environ: Mapping[str, str]) -> Check | None:
    """Looks without making or migrating anything."""
    try:
        address = address_of(home.database, environ)
        if isinstance(address, str) or os.access(address, os.F_OK):
            link = database_at(address).link()
            with closing(link), link.transaction(writing=False) as conn:
                if revision(conn):
                    return None
    except Unavailable as error:
        return unusable(error)
    fix = "If this is the wrong folder, set HEDDLED_ROOT. Otherwise start Heddled: heddled serve"
    return Check("database", "warning", "There is no database yet.", fix)


async def check_database(home: Home, store: Store, now: Millis, *, thorough: bool) -> Check:
    address = store.address
    try:
        await check_takes_work(home, store, now)
        whole = await store.read(_is_whole) if thorough and isinstance(address, Path) else None
    except Unavailable as error:
        return unusable(error)
    if whole is False:
        return Check("database", "failed", f"The file {address} is damaged.", _RESTORE)
    also = ", and no part of it is damaged" if whole else ""
    return Check("database", "ok", f"{name_of(address)} takes writes{also}.")


def name_of(address: Address) -> str:
    """Never the URL, which holds a password."""
    if isinstance(address, str):
        return "PostgreSQL"
    return f"SQLite ({file_size(address.stat().st_size)})"


def _is_whole(conn: Connection) -> bool | None:
    """None if it is too large to read through in the time."""
    raw, deadline = sqlite.driver(conn), time.monotonic() + PATIENCE_S
    raw.set_progress_handler(lambda: time.monotonic() > deadline, 1000)
    try:
        return bool(conn.exec_driver_sql("PRAGMA quick_check(1)").scalar() == "ok")
    except OperationalError:
        if time.monotonic() > deadline:
            return None
        raise
    finally:
        raw.set_progress_handler(None, 0)


def unusable(error: HeddledError) -> Check:
    """The store's own messages end with what to do."""
    cause, _, fix = str(error).rpartition(". ")
    if not cause or not fix.startswith(_ADVICE):
        return Check("database", "failed", str(error), "See docs/operating/troubleshooting.md.")
    return Check("database", "failed", f"{cause}.", _RESTORE if "a backup" in fix else fix)
