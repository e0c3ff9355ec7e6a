"""The schedules that came from Jarvis: its own, and those of assistants that were taken."""

import asyncio
from collections.abc import Iterator
from dataclasses import dataclass

from sqlalchemy import Connection

from heddled.definitions.realm import is_jarvis, of_jarvis, own_name
from heddled.definitions.values import Agent, Schedule
from heddled.jarvis.shelf import Shelf
from heddled.record.clock import Millis
from heddled.store import pauses, triggers
from heddled.turns.engine import Engine
from heddled.turns.trigger_words import trigger_in_words


@dataclass(frozen=True)
class Job:
    agent: str  # as its file is named
    adopted: bool  # then it is the owner's, and outside Jarvis's daily budget
    sentence: str  # when it runs
    message: str
    paused: bool
    next_at: Millis | None
    trigger_id: str | None  # None until the worker has taken it up
    also_yours: bool  # of a copy that stayed behind, whose schedule the taken one runs


async def jobs(engine: Engine, shelf: Shelf) -> list[Job]:
    """Jarvis's own first, each by name."""
    own = [entry.version.agent for entry in await asyncio.to_thread(shelf.agents) if entry.version]

    def read(conn: Connection) -> list[Job]:
        live = engine.versions.all_live(conn).items()
        taken = [v.agent for name, v in live if v and v.agent.from_jarvis and not is_jarvis(name)]
        named = [(of_jarvis(own_name(a.name)), a) for a in own] + [(a.name, a) for a in taken]
        return [job for name, agent in named for job in _jobs_of(conn, name, agent, taken)]

    return await engine.store.read(read)


def _jobs_of(conn: Connection, name: str, agent: Agent, taken: list[Agent]) -> Iterator[Job]:
    schedules = [each for each in agent.triggers if isinstance(each, Schedule)]
    if not schedules:
        return
    rows = [row for row in triggers.every(conn) if row.agent == name and not row.removed_at]
    for schedule in schedules:
        row = next((row for row in rows if row.place.rpartition(" ")[0] == schedule.cron), None)
        rows = [other for other in rows if other is not row]
        paused = name in pauses.every(conn) or bool(row and row.paused_by)
        yield Job(
            agent=own_name(name),
            adopted=not is_jarvis(name),
            sentence=trigger_in_words(schedule),
            message=schedule.message,
            paused=paused,
            next_at=row.next_at if row and not paused else None,
            trigger_id=row.id if row else None,
            also_yours=is_jarvis(name)
            and any(each.name == own_name(name) and schedule in each.triggers for each in taken),
        )
