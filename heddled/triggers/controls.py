"""What a person can do to a trigger: run it now, pause it and resume it."""

from sqlalchemy import Connection

from heddled.definitions.values import Schedule
from heddled.record.errors import Conflict, NotFound
from heddled.record.events import TriggerFired
from heddled.store import audit, jobs, pauses, triggers
from heddled.triggers.firing import find_trigger
from heddled.triggers.roster import TRIGGER_JOB
from heddled.triggers.schedules import why_not_now
from heddled.triggers.starting import start
from heddled.turns.engine import Engine
from heddled.turns.trigger_words import schedule_in_words


async def run_now(engine: Engine, trigger_id: str, by: str) -> str | None:
    """A schedule gives the id of its conversation. A watcher checks as soon as it can."""
    row = await engine.store.read(triggers.get, trigger_id)
    found = await find_trigger(engine, row, await engine.store.read(engine.vault.load))
    if found is None:
        raise NotFound("That trigger has just been changed. Reload the page.")
    if isinstance(found, str):
        raise Conflict(found)
    agent, trigger = found

    def run(conn: Connection) -> str | None:
        row = triggers.get(conn, trigger_id)
        pauses.check_not_paused(conn, row.agent)
        if not isinstance(trigger, Schedule):
            if row.paused_by:
                raise Conflict("This watcher is paused. Resume it, and it checks at once.")
            jobs.add(conn, TRIGGER_JOB, row.id, engine.clock.now())
            return None
        if reason := why_not_now(conn, engine, row):
            raise Conflict(f"It was not started. {reason}")
        fired = TriggerFired("schedule", row.id, schedule_in_words(trigger.cron), by=by)
        return start(conn, engine, agent, trigger, fired, trigger.message)

    return await engine.store.write(run)


def pause(conn: Connection, engine: Engine, trigger_id: str, by: str) -> None:
    row = triggers.get(conn, trigger_id)
    triggers.change(conn, row.id, paused_by=by, next_at=None)
    audit.add(conn, engine.clock.now(), by, "agent", row.agent, f"Paused its {row.kind} trigger.")


def resume(conn: Connection, engine: Engine, trigger_id: str, by: str) -> None:
    """A watcher takes up what came meanwhile. A schedule does not make up for its runs."""
    row, now = triggers.get(conn, trigger_id), engine.clock.now()
    if row.paused_by:
        triggers.change(conn, row.id, paused_by=None, cursor=now)
        jobs.add(conn, TRIGGER_JOB, row.id, now)
        audit.add(conn, now, by, "agent", row.agent, f"Resumed its {row.kind} trigger.")
