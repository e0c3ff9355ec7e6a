"""A `heddled.db` that was put in the host's `data/` takes the place of the one in the volume."""

import os
import shutil
import sqlite3
import tempfile
from collections.abc import Mapping
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path

from heddled.definitions.home import Home
from heddled.record.errors import Unavailable
from heddled.store.migrate import HEAD

_WAL_MODE_AT, _WAL_MODE = 18, b"\x02"  # in the file's header


def adopt(home: Home, environ: Mapping[str, str]) -> str | None:
    """Says what it did. The offer is moved last, so a crash midway only repeats the work."""
    offered, live = home.lasting / home.database.name, home.database
    if not home.in_container or not offered.exists():
        return None
    if environ.get("HEDDLED_DATABASE_URL", "").strip():
        return "data/heddled.db is left alone, because HEDDLED_DATABASE_URL is set."
    draft = live.with_name("incoming.db")
    try:
        _check_whole(offered)
        _remove(draft)
        _copy(offered, draft)
        _check(draft)
        _settle(live)
        kept = _new_folder(home)
        replaces = _keep(live, kept)
        _remove_log(live)
        draft.replace(live)
        _sync(live.parent)
        _remove_log(offered)
        offered.replace(kept / "adopted.db")
    except OSError as error:
        raise _refusal(f"could not be taken over: {error.strerror}") from error
    finally:
        _remove(draft)
    where = f"data/{kept.relative_to(home.lasting).as_posix()}"
    before = f" The one that it replaces is kept as {where}/replaced.db." if replaces else ""
    return f"data/heddled.db is now the database, and has moved to {where}/adopted.db.{before}"


def _refusal(why: str, fix: str = "Put another in its place, or move it away") -> Unavailable:
    return Unavailable(f"data/heddled.db {why}. Nothing is lost. {fix}, then start again.")


def _check_whole(offered: Path) -> None:
    """Nothing tells a file's own log from another's, and either mistake would cost data."""
    log = _beside(offered, "-wal")
    with offered.open("rb") as file:
        uses_a_log = file.read(_WAL_MODE_AT + 1)[_WAL_MODE_AT:] == _WAL_MODE
    if uses_a_log and log.exists() and log.stat().st_size:
        raise _refusal(
            "has a heddled.db-wal beside it, which may hold its newest changes",
            "If it is a backup, delete the -wal and -shm files; if a Heddled outside Docker "
            "uses it, run and stop that one cleanly",
        )


def _check(draft: Path) -> None:
    try:
        with closing(sqlite3.connect(draft)) as db:
            if db.execute("PRAGMA integrity_check(1)").fetchone() != ("ok",):
                raise _refusal("is damaged")
            tables = {name for (name,) in db.execute("SELECT name FROM sqlite_master")}
            if not {"alembic_version", "events"} <= tables:
                raise _refusal("is not a database of Heddled's")
            (revision,) = db.execute("SELECT max(version_num) FROM alembic_version").fetchone()
    except sqlite3.DatabaseError as error:
        raise _refusal(f"is damaged, or not a database ({error})") from error
    if (revision or "") > HEAD:
        raise _refusal("was made by a newer release", "Update Heddled, or move it away")


def _settle(live: Path) -> None:
    """Folds the log into the file, which also proves that nothing else has it open."""
    if not live.exists():
        return
    try:
        with closing(sqlite3.connect(live, timeout=0)) as db:
            db.executescript("PRAGMA locking_mode=EXCLUSIVE; BEGIN EXCLUSIVE; COMMIT;")
    except sqlite3.DatabaseError as error:
        # Damage is the usual reason to restore: such a file is kept as it is, with its log.
        if error.sqlite_errorcode & 0xFF == sqlite3.SQLITE_BUSY:
            raise _refusal(
                "cannot replace a database that is in use", "Stop every container of Heddled's"
            ) from error


def _new_folder(home: Home) -> Path:
    (parent := home.lasting / "restored").mkdir(0o700, exist_ok=True)
    return Path(tempfile.mkdtemp(prefix=f"{datetime.now(UTC):%Y%m%d-%H%M%S}-", dir=parent))


def _keep(live: Path, folder: Path) -> bool:
    for suffix in ("", "-wal"):
        if _beside(live, suffix).exists():
            _copy(_beside(live, suffix), folder / f"replaced.db{suffix}")
    return live.exists()


def _copy(source: Path, target: Path) -> None:
    target.touch(0o600)
    shutil.copyfile(source, target)
    _sync(target)


def _sync(path: Path) -> None:
    held = os.open(path, os.O_RDONLY)
    try:
        os.fsync(held)
    finally:
        os.close(held)


def _remove(database: Path) -> None:
    database.unlink(missing_ok=True)
    _remove_log(database)


def _remove_log(database: Path) -> None:
    for suffix in ("-wal", "-shm"):
        _beside(database, suffix).unlink(missing_ok=True)


def _beside(database: Path, suffix: str) -> Path:
    return database.with_name(database.name + suffix)
