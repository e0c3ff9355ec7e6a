"""Renames, for published versions: they go on using old names, and must share the new totals."""

from typing import Literal

from sqlalchemy import Connection, bindparam, func, insert, select

from heddled.store.prepared import Prepared
from heddled.store.tables import renames, versions

Kind = Literal["agent", "tool"]

_SEEN = (
    select(versions.c.last_rename).where(versions.c.id == bindparam("version")).scalar_subquery()
)
_SINCE = Prepared(
    select(renames.c.old, renames.c.new)
    .where(renames.c.kind == bindparam("kind"), renames.c.number > _SEEN)
    .order_by(renames.c.number)
)


def add(conn: Connection, kind: Kind, old: str, new: str) -> None:
    conn.execute(insert(renames), {"kind": kind, "old": old, "new": new})


def newest(conn: Connection) -> int:
    return conn.scalar(select(func.max(renames.c.number))) or 0


def tool_now(conn: Connection, version_id: str, tool: str) -> str:
    return name_now(conn, version_id, "tool", tool)


def tools_since(conn: Connection, version_id: str) -> list[tuple[str, str]]:
    """Each old and new name, in order."""
    return [(old, new) for old, new in _SINCE.rows(conn, {"version": version_id, "kind": "tool"})]


def name_now(conn: Connection, version_id: str, kind: Kind, name: str) -> str:
    """Today's name for what this version calls `name`."""
    for old, new in _SINCE.rows(conn, {"version": version_id, "kind": kind}):
        name = new if name == old else name
    return name


def agent_now(conn: Connection, name: str) -> str:
    """Today's name for the last agent that was called `name`."""
    now = name
    query = select(renames.c.old, renames.c.new).where(renames.c.kind == "agent")
    for old, new in conn.execute(query.order_by(renames.c.number)):
        now = new if old in (name, now) else now
    return now
