"""Triggers: where each has got to, what it has handled, and what happened when it ran."""

from collections.abc import Collection
from typing import Literal

from msgspec import Struct, structs
from sqlalchemy import Connection, delete, insert, select, update

from heddled.record.clock import Millis
from heddled.record.errors import NotFound
from heddled.store.tables import alarms, trigger_items, trigger_runs, triggers

Kind = Literal["schedule", "folder", "mailbox"]
Outcome = Literal["started", "late", "missed", "skipped", "failed", "recovered"]

RUNS_KEPT = 200
_AT_ONCE = 5000


class TriggerRow(Struct, frozen=True):
    id: str
    agent: str
    kind: Kind
    place: str  # a schedule's cron and zone, or where a watcher looks
    digest: str  # of its whole entry in the file
    cursor: Millis  # a schedule's ticks up to here have been dealt with
    state: str | None = None  # a watcher's own JSON; None until its first check has worked
    paused_by: str | None = None
    removed_at: Millis | None = None
    checked_at: Millis | None = None
    found: int = 0  # by the last check
    next_at: Millis | None = None
    session_id: str | None = None  # the last that it started


class Run(Struct, frozen=True):
    trigger_id: str
    at: Millis
    outcome: Outcome
    note: str = ""  # Heddled's own words: never anything from a file or a mail
    session_id: str | None = None


def add(conn: Connection, row: TriggerRow) -> None:
    conn.execute(insert(triggers), structs.asdict(row))


def find(conn: Connection, trigger_id: str) -> TriggerRow | None:
    row = conn.execute(select(triggers).where(triggers.c.id == trigger_id)).first()
    return TriggerRow(*row) if row else None


def get(conn: Connection, trigger_id: str) -> TriggerRow:
    row = find(conn, trigger_id)
    if row is None or row.removed_at:
        raise NotFound("That trigger is no longer there. Its file may have been changed.")
    return row


def every(conn: Connection) -> list[TriggerRow]:
    """Those that were removed lately too."""
    return [TriggerRow(*row) for row in conn.execute(select(triggers).order_by(triggers.c.id))]


def change(conn: Connection, trigger_id: str, **values: object) -> None:
    conn.execute(update(triggers).where(triggers.c.id == trigger_id).values(values))


def forget(conn: Connection, trigger_id: str) -> None:
    for table in (trigger_items, trigger_runs, alarms):
        conn.execute(delete(table).where(table.c.trigger_id == trigger_id))
    conn.execute(delete(triggers).where(triggers.c.id == trigger_id))


def rename_agent(conn: Connection, old: str, new: str) -> None:
    for trigger_id in conn.scalars(select(triggers.c.id).where(triggers.c.agent == new)).all():
        forget(conn, trigger_id)
    conn.execute(update(triggers).where(triggers.c.agent == old).values(agent=new))


def known(conn: Connection, trigger_id: str, items: Collection[str]) -> set[str]:
    found, wanted = set[str](), list(items)
    of_trigger = select(trigger_items.c.item).where(trigger_items.c.trigger_id == trigger_id)
    for start in range(0, len(wanted), _AT_ONCE):
        some = wanted[start : start + _AT_ONCE]
        found.update(conn.scalars(of_trigger.where(trigger_items.c.item.in_(some))))
    return found


def claim(conn: Connection, trigger_id: str, items: Collection[str]) -> bool:
    """Notes them all as handled, and says whether none had been before."""
    new = set(items) - known(conn, trigger_id, items)
    if new:
        conn.execute(insert(trigger_items), [{"trigger_id": trigger_id, "item": i} for i in new])
    return len(new) == len(set(items))


def add_run(conn: Connection, run: Run) -> None:
    conn.execute(insert(trigger_runs), structs.asdict(run))
    own = trigger_runs.c.trigger_id == run.trigger_id
    newest_first = select(trigger_runs.c.number).where(own).order_by(trigger_runs.c.number.desc())
    too_old = newest_first.offset(RUNS_KEPT).limit(1).scalar_subquery()
    conn.execute(delete(trigger_runs).where(own, trigger_runs.c.number <= too_old))


def runs(conn: Connection, trigger_ids: Collection[str], limit: int) -> list[Run]:
    """Newest first."""
    query = select(*trigger_runs.c[Run.__struct_fields__])
    query = query.where(trigger_runs.c.trigger_id.in_(trigger_ids))
    rows = conn.execute(query.order_by(trigger_runs.c.number.desc()).limit(limit))
    return [Run(*row) for row in rows]
