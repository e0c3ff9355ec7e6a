"""An agent's history: each version that its files have been, with who made it so and when."""

from collections.abc import Iterable

from msgspec import Struct
from sqlalchemy import Connection, func, insert, select

from heddled.definitions.values import Version
from heddled.record.clock import Millis
from heddled.record.errors import NotFound
from heddled.record.sealing import Key
from heddled.store import versions
from heddled.store.tables import changes


class Change(Struct, frozen=True):
    agent: str
    version: str
    by: str | None  # None: the files were changed on disk
    at: Millis
    number: int


def unkept(conn: Connection, current: Iterable[Version]) -> list[Version]:
    newest = select(func.max(changes.c.number)).group_by(changes.c.agent)
    query = select(changes.c.agent, changes.c.version).where(changes.c.number.in_(newest))
    kept = {row.agent: row.version for row in conn.execute(query)}
    return [version for version in current if kept.get(version.agent.name) != version.id]


def keep(
    conn: Connection, key: Key, current: Iterable[Version], by: str | None, now: Millis
) -> None:
    for version in unkept(conn, current):
        versions.save(conn, key, version, now)
        row = {"agent": version.agent.name, "version": version.id, "by": by, "at": now}
        conn.execute(insert(changes), row)


def of_agent(
    conn: Connection, agent: str, limit: int = 100, before: int | None = None
) -> list[Change]:
    """Newest first."""
    query = select(changes).where(changes.c.agent == agent)
    if before:
        query = query.where(changes.c.number < before)
    rows = conn.execute(query.order_by(changes.c.number.desc()).limit(limit))
    return [Change(*row) for row in rows]


def check_had(conn: Connection, agent: str, version_id: str) -> None:
    had = select(changes.c.number).filter_by(agent=agent, version=version_id)
    if conn.scalar(had.limit(1)) is None:
        raise NotFound(f"{agent} has no version {version_id[:40]}.")
