"""Which agents are paused."""

from sqlalchemy import Connection, bindparam, delete, insert, select

from heddled.record.clock import Millis
from heddled.record.errors import Conflict
from heddled.store.prepared import Prepared
from heddled.store.tables import pauses

_BY = Prepared(select(pauses.c.by).where(pauses.c.agent == bindparam("agent")))


def check_not_paused(conn: Connection, agent: str) -> None:
    if _BY.scalar(conn, {"agent": agent}):
        raise Conflict(f"{agent} is paused. It does nothing until someone resumes it.")


def every(conn: Connection) -> dict[str, str]:
    """Each paused agent, with who paused it."""
    return {row.agent: row.by for row in conn.execute(select(pauses))}


def add(conn: Connection, agent: str, by: str, now: Millis) -> None:
    remove(conn, agent)
    conn.execute(insert(pauses), {"agent": agent, "by": by, "at": now})


def remove(conn: Connection, agent: str) -> None:
    conn.execute(delete(pauses).where(pauses.c.agent == agent))
