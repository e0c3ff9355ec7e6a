"""The commands that were run in Jarvis's terminal, whoever typed them."""

from msgspec import Struct
from sqlalchemy import ColumnElement, Connection, Row, delete, func, insert, select, update

from heddled.record.clock import Millis
from heddled.record.errors import Conflict
from heddled.record.ids import new_id
from heddled.store.tables import terminal_commands as commands

KEPT = 200
AT_ONCE = 4
TOP = "~"
LOST = 125
# The process that runs a command writes to its row far more often than this.
_SILENT_MS = 20_000


class Entry(Struct, frozen=True):
    id: str
    by: str
    command: str
    cwd: str  # where it began; ~ is the workbench
    output: str
    status: int | None  # None while it runs
    at: Millis


def add(conn: Connection, by: str, command: str, now: Millis) -> Entry:
    running = [entry for entry in changed_since(conn, now, now) if entry.status is None]
    if len(running) >= AT_ONCE:
        raise Conflict(f"{AT_ONCE} commands are running, which is the limit. Stop one, or wait.")
    entry = Entry(new_id("cmd"), by, command, directory(conn), "", None, now)
    fields = {name: getattr(entry, name) for name in Entry.__struct_fields__}
    conn.execute(insert(commands), {**fields, "next_cwd": entry.cwd, "changed_at": now})
    newest = select(func.max(commands.c.number)).scalar_subquery()
    is_running = commands.c.id.in_([each.id for each in running])
    conn.execute(delete(commands).where((commands.c.number <= newest - KEPT) & ~is_running))
    return entry


def save(conn: Connection, entry: Entry, now: Millis, moved_to: str | None = None) -> None:
    its = update(commands).where(commands.c.id == entry.id)
    conn.execute(its.values(output=entry.output, status=entry.status, changed_at=now))
    if moved_to:
        newest = select(func.max(commands.c.number)).scalar_subquery()
        conn.execute(update(commands).where(commands.c.number == newest).values(next_cwd=moved_to))


def directory(conn: Connection) -> str:
    """Where the next command begins."""
    newest = select(commands.c.next_cwd).order_by(commands.c.number.desc()).limit(1)
    return conn.scalar(newest) or TOP


def ask_to_stop(conn: Connection, entry_id: str) -> None:
    conn.execute(update(commands).where(commands.c.id == entry_id).values(stop_asked=True))


def should_stop(conn: Connection, entry_id: str) -> bool:
    return bool(conn.scalar(select(commands.c.stop_asked).where(commands.c.id == entry_id)))


def latest(conn: Connection, limit: int, now: Millis) -> list[Entry]:
    """Oldest first."""
    rows = conn.execute(select(commands).order_by(commands.c.number.desc()).limit(limit))
    return [_entry(row, now) for row in rows][::-1]


def changed_since(conn: Connection, since: Millis, now: Millis) -> list[Entry]:
    """With those that run, and those that were given up for lost since then."""
    open_: ColumnElement[bool] = commands.c.status.is_(None)
    lately = (commands.c.changed_at >= since) | open_ & (
        commands.c.changed_at >= since - _SILENT_MS
    )
    rows = conn.execute(select(commands).where(lately).order_by(commands.c.number))
    return [_entry(row, now) for row in rows]


def with_note(output: str, note: str) -> str:
    return output + ("\n" if output and not output.endswith("\n") else "") + f"[{note}]\n"


def _entry(row: Row[tuple[object, ...]], now: Millis) -> Entry:
    output, status = row.output, row.status
    if status is None and now - row.changed_at > _SILENT_MS:
        output, status = with_note(output, "Heddled stopped while this was running."), LOST
    return Entry(row.id, row.by, row.command, row.cwd, output, status, row.at)
