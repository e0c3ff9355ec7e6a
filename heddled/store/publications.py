"""Which version runs in staging and prod, and how each came to."""

from typing import Literal

from msgspec import Struct, structs
from sqlalchemy import Connection, bindparam, delete, insert, select

from heddled.record.clock import Millis
from heddled.store.prepared import Prepared
from heddled.store.tables import publications, releases

How = Literal["published", "overruled", "rolled back", "unpublished"]


class Release(Struct, frozen=True):
    agent: str
    env: str
    version: str | None  # None: unpublished
    how: How
    reason: str | None  # why the tests were overruled
    by: str
    at: Millis


_VERSION = Prepared(
    select(publications.c.version).where(
        publications.c.agent == bindparam("agent"), publications.c.env == bindparam("env")
    )
)


def version_in(conn: Connection, agent: str, env: str) -> str | None:
    version: str | None = _VERSION.scalar(conn, {"agent": agent, "env": env})
    return version


def every(conn: Connection) -> dict[tuple[str, str], str]:
    """The version for each agent and environment that has one."""
    return {(row.agent, row.env): row.version for row in conn.execute(select(publications))}


def release(conn: Connection, what: Release) -> None:
    where = {"agent": what.agent, "env": what.env}
    conn.execute(delete(publications).filter_by(**where))
    if what.version:
        conn.execute(insert(publications), {**where, "version": what.version})
    conn.execute(insert(releases), structs.asdict(what))


def history(
    conn: Connection, agent: str, env: str | None = None, limit: int = 100
) -> list[Release]:
    """Newest first."""
    query = select(*releases.c[Release.__struct_fields__]).filter_by(agent=agent)
    query = query.filter_by(env=env) if env else query
    rows = conn.execute(query.order_by(releases.c.number.desc()).limit(limit))
    return [Release(*row) for row in rows]
