"""Moving a home from SQLite to PostgreSQL, so that it never runs on both."""

from contextlib import closing
from pathlib import Path

from sqlalchemy import Connection, func, select

from heddled.record.errors import Conflict, NotFound, Unavailable
from heddled.store import copying, facts
from heddled.store.addresses import Address
from heddled.store.migrate import migrate
from heddled.store.sqlite import Sqlite, keep_others_out
from heddled.store.tables import sessions

_MOVED = "moved to PostgreSQL"


def move(file: Path, url: str) -> int:
    """Returns how many conversations went. The file stays, marked as left behind."""
    if not file.exists():
        raise NotFound(f"There is nothing to move: {file} does not exist.")
    with closing(Sqlite(file).link()) as link:
        migrate(link)
        with link.transaction(writing=False) as conn:
            if facts.get(conn, _MOVED):
                raise Conflict(f"{file} has already been moved, and is out of date by now.")
        if not keep_others_out(conn):
            raise Conflict("Heddled is running on this database. Stop it, then move it.")
        with link.transaction(writing=True) as conn:
            copying.fill(conn, url, replace=False)
            facts.put(conn, _MOVED, "yes")
            return conn.execute(select(func.count()).select_from(sessions)).scalar_one()


def check_is_current(conn: Connection, address: Address, file: Path) -> None:
    """Refuses the database that was left behind, and an empty one that nothing has moved to yet.

    The first would run unfinished work a second time. The second would be anybody's to claim.
    """
    if isinstance(address, Path):
        if facts.get(conn, _MOVED):
            raise Unavailable("This home has moved to PostgreSQL. Set HEDDLED_DATABASE_URL.")
    elif not copying.is_in_use(conn) and _waits_to_be_moved(file):
        raise Unavailable(
            f"The PostgreSQL database is empty, and {file} is not. Run `heddled move-to-postgres`, "
            "or take that file away to start afresh."
        )


def _waits_to_be_moved(file: Path) -> bool:
    if not file.exists():
        return False
    with copying.transaction_on(file) as conn:
        return copying.is_in_use(conn) and not facts.get(conn, _MOVED)
