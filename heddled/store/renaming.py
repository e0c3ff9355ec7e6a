"""Carrying conversations and totals over to a new name, so that a rename resets no cap."""

from sqlalchemy import ColumnElement, Connection, Table, delete, insert, select, update

from heddled.record.errors import Conflict
from heddled.store import former_names, keys, tables, triggers
from heddled.store.tables import pauses, rate_marks, sessions, spending, totals

_SUMS = {totals: ("used",), spending: ("calls", "cost", "moved", "tokens", "unpriced")}
_HISTORY = (
    *(tables.changes, tables.publications, tables.releases),
    *(tables.saved_tests, tables.replays),
)


def rename_agent(conn: Connection, old: str, new: str) -> None:
    if conn.scalar(select(tables.publications.c.env).filter_by(agent=new).limit(1)):
        raise Conflict(f"An assistant called {new} is still published. Unpublish that first.")
    if conn.scalar(select(tables.chat_bots.c.id).filter_by(agent=new).limit(1)):
        raise Conflict(f"A bot still answers for {new}. Remove it under Settings, Chat apps.")
    former_names.add(conn, "agent", old, new)
    conn.execute(delete(pauses).where(pauses.c.agent == new))
    for table in (sessions, rate_marks, pauses, tables.chat_bots, *_HISTORY):
        conn.execute(update(table).where(table.c.agent == old).values(agent=new))
    triggers.rename_agent(conn, old, new)
    keys.rename_agent(conn, old, new)
    for table in _SUMS:
        _merge(conn, table, table.c.agent == old, {"agent": new})


def rename_tool(conn: Connection, old: str, new: str) -> None:
    """A turn that is still open would go on counting under the old name."""
    former_names.add(conn, "tool", old, new)
    conn.execute(update(rate_marks).where(rate_marks.c.tool == old).values(tool=new))
    _merge(conn, totals, totals.c.tool == old, {"tool": new})
    _merge(conn, spending, (spending.c.kind == "tool") & (spending.c.name == old), {"name": new})


def _merge(
    conn: Connection, table: Table, which: ColumnElement[bool], renamed: dict[str, str]
) -> None:
    """Something that was deleted may have left rows under the new name. They are added to."""
    rows = [{**row, **renamed} for row in conn.execute(select(table).where(which)).mappings()]
    conn.execute(delete(table).where(which))
    for row in rows:
        same = [column == row[column.name] for column in table.primary_key]
        sums = {name: table.c[name] + row[name] for name in _SUMS[table]}
        if not conn.execute(update(table).where(*same).values(sums)).rowcount:
            conn.execute(insert(table), row)
