"""A schedule's turn to fire: the latest tick runs, and any before it are recorded as missed."""

from dataclasses import dataclass
from datetime import tzinfo
from itertools import islice
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from sqlalchemy import Connection

from heddled.definitions.realm import LEAST_MINUTES, is_jarvis
from heddled.definitions.settings import Settings
from heddled.definitions.values import Agent, Schedule
from heddled.record.clock import Millis
from heddled.record.events import ENDED, TriggerFired
from heddled.store import pauses, sessions, triggers
from heddled.store.sessions import Search
from heddled.store.triggers import Run, TriggerRow
from heddled.triggers import ticks
from heddled.triggers.starting import start
from heddled.turns import purse
from heddled.turns.engine import Engine
from heddled.turns.outgoing import alerts
from heddled.turns.trigger_words import moment_in_words, schedule_in_words

_LATE_AFTER_MS = 30_000
_MOST_COUNTED = 1000


@dataclass(frozen=True)
class Timetable:
    """Read from the row, so that a schedule whose file is broken still knows what it misses."""

    cron: str
    zone: tzinfo

    @classmethod
    def of(cls, row: TriggerRow, settings: Settings) -> "Timetable":
        cron, _, name = row.place.rpartition(" ")
        try:
            return cls(cron, ZoneInfo(name))
        except (ZoneInfoNotFoundError, ValueError):  # a machine's own zone may have no name
            return cls(cron, settings.timezone())

    def next_runs(self, after: Millis, count: int) -> list[Millis]:
        return list(islice(ticks.ticks_after(self.cron, self.zone, after), count))


def fire_if_due(
    conn: Connection, engine: Engine, row: TriggerRow, found: tuple[Agent, Schedule] | str
) -> Millis:
    """`found` is the schedule, or why its file cannot be read. Returns the next tick."""
    now, table = engine.clock.now(), Timetable.of(row, engine.vault.load(conn))
    tick = ticks.last_tick(table.cron, table.zone, row.cursor, now)
    if tick and triggers.claim(conn, row.id, [str(tick)]):
        _note_missed(conn, row, table, tick, now)
        triggers.change(conn, row.id, cursor=tick, checked_at=now)
        if isinstance(found, str):
            alerts.failed(conn, engine, row.id, "check", found)
        elif reason := why_not_now(conn, engine, row) or _too_soon(conn, row, now):
            triggers.add_run(conn, Run(row.id, now, "skipped", reason, row.session_id))
        else:
            due, late = moment_in_words(tick, table.zone), now - tick > _LATE_AFTER_MS
            fired = TriggerFired("schedule", row.id, schedule_in_words(table.cron), due, late)
            start(conn, engine, *found, fired, found[1].message)
    if not isinstance(found, str):
        alerts.worked(conn, engine, row.id, "check")
    return table.next_runs(max(now, row.cursor), 1)[0]


def why_not_now(conn: Connection, engine: Engine, row: TriggerRow) -> str | None:
    if is_jarvis(row.agent):
        today = purse.of_today(conn, engine.vault.load(conn), engine.clock.now())
        if not today.left:
            return today.refusal() if today.cap else "The daily budget for Jarvis's schedules is 0."
    if row.agent in pauses.every(conn):
        return "The assistant is paused."
    last_id = row.session_id or ""
    last = sessions.by_id(conn, [last_id]).get(last_id)  # it may have been erased
    if last is None or last.status in ENDED:
        return None
    doing = "waiting for someone" if last.status.startswith("waiting") else "going"
    return f"The last run is still {doing}."


def _too_soon(conn: Connection, row: TriggerRow, now: Millis) -> str | None:
    """Its file cannot show what a late run, an edit or a change of the clocks brings together."""
    if not is_jarvis(row.agent):
        return None
    since = now - LEAST_MINUTES * 60_000 + _LATE_AFTER_MS
    if sessions.find(conn, Search(row.agent, channel="schedule", since=since, top=True, limit=1)):
        return f"Its last run began less than {LEAST_MINUTES} minutes ago."
    return None


def _note_missed(
    conn: Connection, row: TriggerRow, table: Timetable, tick: Millis, now: Millis
) -> None:
    earlier = ticks.ticks_between(table.cron, table.zone, row.cursor, tick - 1)
    missed = list(islice(earlier, _MOST_COUNTED))
    if not missed:
        return
    first, count = moment_in_words(missed[0], table.zone), len(missed)
    if count == 1:
        note = f"Heddled was not running for the run of {first}."
    else:
        many = f"{count:,} or more" if count == _MOST_COUNTED else count
        note = f"Heddled was not running for {many} runs, from {first}."
    triggers.add_run(conn, Run(row.id, now, "missed", note))
