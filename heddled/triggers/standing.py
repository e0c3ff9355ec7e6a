"""How each trigger is doing: the facts that answer "did it run?" on every surface."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import tzinfo
from typing import Literal

from sqlalchemy import Connection

from heddled.definitions.settings import Settings
from heddled.definitions.values import Agent, Trigger
from heddled.record.clock import Millis
from heddled.store import alarms, pauses, triggers
from heddled.store.alarms import Alarm
from heddled.store.triggers import Kind, Run, TriggerRow
from heddled.triggers.roster import Entry, entries_of
from heddled.triggers.schedules import Timetable
from heddled.turns.engine import Engine
from heddled.turns.trigger_words import schedule_in_words, trigger_in_words

State = Literal["on", "paused", "failing", "overdue", "not started"]

NEXT_RUNS = 3
_OVERDUE_AFTER_MS = 5 * 60_000


@dataclass(frozen=True)
class Standing:
    agent: str
    row: TriggerRow  # with no id, for an entry that has not been taken up
    trigger: Trigger | None  # None while its file has an error
    in_file: bool
    zone: tzinfo
    now: Millis
    agent_paused: bool
    alarms: list[Alarm]
    runs: list[Run]  # newest first

    @property
    def kind(self) -> Kind:
        return self.row.kind

    @property
    def sentence(self) -> str:
        if self.trigger:
            return trigger_in_words(self.trigger)
        if self.kind == "schedule":
            return schedule_in_words(self.row.place.rpartition(" ")[0])
        if self.kind == "folder":
            return f"When a file arrives in {self.row.place}"
        return "When a mail arrives"

    @property
    def state(self) -> State:
        if not self.row.id:
            return "not started"
        if self.row.paused_by or self.agent_paused:
            return "paused"
        if self.alarms:
            return "failing"
        return "overdue" if self.due_at < self.now - _OVERDUE_AFTER_MS else "on"

    @property
    def due_at(self) -> Millis:
        """A row has no next time until the worker has seen it, which is due as it is made."""
        return self.row.next_at or self.row.cursor

    @property
    def next_runs(self) -> list[Millis]:
        """For a watcher, its next check."""
        if self.state in ("paused", "not started"):
            return []
        if self.kind != "schedule":
            return [self.due_at]
        table = Timetable(self.row.place.rpartition(" ")[0], self.zone)
        return table.next_runs(max(self.now, self.row.cursor), NEXT_RUNS)

    @property
    def last_at(self) -> Millis | None:
        """A watcher's last check, or a schedule's last run. None if there has been none."""
        if self.kind != "schedule":
            return self.row.checked_at
        started = (run.at for run in self.runs if run.outcome in ("started", "late"))
        return next(started, None)

    @property
    def finding(self) -> str:
        """What a watcher's last check came to."""
        found, thing = self.row.found, "file" if self.kind == "folder" else "mail"
        if found:
            return f"found {found:,} new {thing}{'s' if found > 1 else ''}"
        failed = any(alarm.part == "check" for alarm in self.alarms)
        return "failed" if failed else "found nothing new"


async def every_standing(engine: Engine) -> list[Standing]:
    """By assistant, and in the order of its file."""

    def read(conn: Connection) -> list[Standing]:
        survey = _Survey(conn, engine)
        return [each for name, agent in survey.live.items() for each in survey.of(name, agent)]

    return await engine.store.read(read)


async def standings_of(engine: Engine, in_file: Agent) -> list[Standing]:
    """The file's entries, then any that run although the file no longer has them."""
    return await engine.store.read(
        lambda conn: list(_Survey(conn, engine).of(in_file.name, in_file))
    )


def failing(conn: Connection) -> list[tuple[TriggerRow, Alarm]]:
    """The oldest fault of each trigger that has one. A paused one needs nobody's attention."""
    paused, found = pauses.every(conn), dict[str, tuple[TriggerRow, Alarm]]()
    for alarm in alarms.every(conn):
        row = triggers.find(conn, alarm.trigger_id)
        if row and not (row.paused_by or row.agent in paused):
            found.setdefault(row.id, (row, alarm))
    return list(found.values())


def _row_for(agent: str, entry: Entry) -> TriggerRow:
    """Stands in for the row that an entry does not have yet."""
    return TriggerRow("", agent, entry.kind, entry.place, entry.digest, cursor=0)


class _Survey:
    def __init__(self, conn: Connection, engine: Engine) -> None:
        self._conn, self._engine = conn, engine
        versions = engine.versions.all_triggered(conn)
        self.live = {name: each.agent if each else None for name, each in versions.items()}
        self._settings: Settings = engine.vault.load(conn)
        self._rows = [row for row in triggers.every(conn) if not row.removed_at]
        self._alarms = alarms.every(conn)
        self._paused = pauses.every(conn)

    def of(self, name: str, in_file: Agent | None) -> Iterator[Standing]:
        rows = {row.digest: row for row in self._rows if row.agent == name}
        for digest, entry in self._entries(in_file).items():
            row = rows.pop(digest, None) or _row_for(name, entry)
            yield self._standing(row, entry.trigger, in_file=True)
        running = self._entries(self.live.get(name)) if rows else {}
        for digest, row in rows.items():
            trigger = running[digest].trigger if digest in running else None
            yield self._standing(row, trigger, in_file=False)

    def _entries(self, agent: Agent | None) -> dict[str, Entry]:
        entries = entries_of(self._engine, agent, self._settings) if agent else []
        return {entry.digest: entry for entry in entries}

    def _standing(self, row: TriggerRow, trigger: Trigger | None, *, in_file: bool) -> Standing:
        timed = row.kind == "schedule"
        return Standing(
            agent=row.agent,
            row=row,
            trigger=trigger,
            in_file=in_file,
            zone=Timetable.of(row, self._settings).zone if timed else self._settings.timezone(),
            now=self._engine.clock.now(),
            agent_paused=row.agent in self._paused,
            alarms=[alarm for alarm in self._alarms if alarm.trigger_id == row.id],
            runs=triggers.runs(self._conn, [row.id], triggers.RUNS_KEPT),
        )
