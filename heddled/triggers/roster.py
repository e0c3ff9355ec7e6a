"""Keeping a row and a job for each trigger that the files name.

A trigger has no name, and its place in the list means nothing. So an entry that has changed is
matched to the row that is most like it, and keeps its pause and its memory of what it has handled.
"""

import posixpath
from collections.abc import Callable, Iterable
from dataclasses import dataclass

import msgspec
from sqlalchemy import Connection

from heddled.definitions.settings import Settings
from heddled.definitions.values import Agent, Schedule, Trigger
from heddled.record.ids import new_id
from heddled.store import alarms, jobs, triggers
from heddled.store.triggers import Kind, TriggerRow
from heddled.turns.engine import Engine

TRIGGER_JOB = "trigger"
# A file that is away for a moment, as in a `git checkout`, must not make a watcher forget.
REMEMBERED_MS = 7 * 24 * 3600 * 1000


@dataclass(frozen=True)
class Entry:
    """A trigger in a file, with what its row is known by."""

    trigger: Trigger
    kind: Kind
    place: str
    digest: str


def entries_of(engine: Engine, agent: Agent, settings: Settings) -> list[Entry]:
    """In the file's order."""
    return [_entry(engine, trigger, settings) for trigger in agent.triggers]


async def bring_up_to_date(engine: Engine) -> None:
    """Only reads, unless something has changed."""

    def update(conn: Connection) -> None:
        rows = triggers.every(conn)
        for name, entries in _changes(conn, engine).items():
            _update(conn, name, entries, [r for r in rows if r.agent == name], engine.clock.now())

    if await engine.store.read(_changes, engine):
        await engine.store.write(update)


def _entry(engine: Engine, trigger: Trigger, settings: Settings) -> Entry:
    kind: Kind
    if isinstance(trigger, Schedule):
        kind, place = "schedule", f"{trigger.cron} {trigger.timezone or settings.timezone()}"
    elif trigger.source == "folder":
        kind, place = "folder", posixpath.normpath(trigger.config["path"].replace("\\", "/"))
    else:
        account, folder = trigger.config.get("account", ""), trigger.config.get("folder", "INBOX")
        kind, place = "mailbox", f"{account}/{folder}"
    whole = place + msgspec.json.encode(trigger, order="sorted").decode()
    return Entry(trigger, kind, place, engine.vault.key.hash(whole)[:16])


def _changes(conn: Connection, engine: Engine) -> dict[str, list[Entry]]:
    """The entries of each agent whose rows differ from them. One with an error keeps its rows."""
    live = engine.versions.all_triggered(conn)
    have: dict[str, set[str]] = {}
    for row in triggers.every(conn):
        if not row.removed_at:
            have.setdefault(row.agent, set()).add(row.digest)
    wanted: dict[str, list[Entry]] = {name: [] for name in have if live.get(name, True)}
    if starting := [each.agent for each in live.values() if each and each.agent.triggers]:
        settings = engine.vault.load(conn)
        wanted |= {agent.name: entries_of(engine, agent, settings) for agent in starting}
    return {
        name: entries
        for name, entries in wanted.items()
        if {entry.digest for entry in entries} != have.get(name, set())
    }


_LIKENESSES: tuple[Callable[[Entry, TriggerRow], bool], ...] = (
    lambda entry, row: entry.digest == row.digest,
    lambda entry, row: (entry.kind, entry.place) == (row.kind, row.place),
    lambda entry, row: entry.kind == row.kind == "schedule" and not row.removed_at,
)


def _update(
    conn: Connection, agent: str, entries: Iterable[Entry], rows: list[TriggerRow], now: int
) -> None:
    unmatched = {entry.digest: entry for entry in entries}
    rows.sort(key=lambda row: bool(row.removed_at))
    for alike in _LIKENESSES:
        for entry in list(unmatched.values()):
            if row := next((row for row in rows if alike(entry, row)), None):
                rows.remove(row)
                _carry_over(conn, row, unmatched.pop(entry.digest), now)
    for entry in unmatched.values():
        row = TriggerRow(new_id("g"), agent, entry.kind, entry.place, entry.digest, cursor=now)
        triggers.add(conn, row)
        jobs.add(conn, TRIGGER_JOB, row.id, now)
    for row in rows:
        if not row.removed_at:
            triggers.change(conn, row.id, removed_at=now, next_at=None)
            alarms.remove_all(conn, row.id)
            jobs.add(conn, TRIGGER_JOB, row.id, now + REMEMBERED_MS)


def _carry_over(conn: Connection, row: TriggerRow, entry: Entry, now: int) -> None:
    if row.digest == entry.digest and not row.removed_at:
        return
    # Times that a schedule did not name when they passed have not been missed.
    cursor = row.cursor if row.place == entry.place and not row.removed_at else now
    triggers.change(
        conn, row.id, place=entry.place, digest=entry.digest, cursor=cursor, removed_at=None
    )
    # The address that failed may be what was changed, and then nothing would end its alarm.
    alarms.remove_all(conn, row.id, "delivery")
    jobs.add(conn, TRIGGER_JOB, row.id, now)
