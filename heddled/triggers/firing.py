"""A trigger's job. It never ends while the trigger exists: each run sets the time of the next."""

import asyncio
import logging

from sqlalchemy import Connection

from heddled.definitions.home import Home
from heddled.definitions.settings import Settings
from heddled.definitions.values import Agent, Schedule, Trigger, Watcher
from heddled.record.clock import Millis
from heddled.record.errors import HeddledError, NotFound
from heddled.record.scrubbing import Scrubber
from heddled.store import jobs, key_file, pauses, triggers
from heddled.store.jobs import Job, LeaseLost
from heddled.store.triggers import TriggerRow
from heddled.triggers.check import Check
from heddled.triggers.folders import check_folder
from heddled.triggers.mailboxes import check_mailbox
from heddled.triggers.roster import REMEMBERED_MS, TRIGGER_JOB, bring_up_to_date, entries_of
from heddled.triggers.schedules import fire_if_due
from heddled.turns.engine import Engine
from heddled.turns.outgoing import alerts

logger = logging.getLogger(__name__)

# For a watcher that is held up by a pause or by an error in its file.
_LOOK_AGAIN_MS = 10_000


async def fire(engine: Engine, home: Home, job: Job, stopping: asyncio.Event) -> None:
    row, settings, paused = await engine.store.read(_look_up, engine, job.ref)
    if row is None or row.removed_at or row.paused_by:
        return await engine.store.write(_rest, engine, job)
    found = await find_trigger(engine, row, settings)
    if found is None:  # the file has changed since the roster last looked
        await bring_up_to_date(engine)
        return await engine.store.write(_come_back, engine, job, row, engine.clock.now() + 1000)
    if row.kind == "schedule":
        return await engine.store.write(_run_schedule, engine, job, row, found)
    if paused or isinstance(found, str):
        error = found if isinstance(found, str) and not paused else None
        return await engine.store.write(_hold_back, engine, job, row, error)
    agent, watcher = found
    assert isinstance(watcher, Watcher)
    check = Check(engine, home, job, row, agent, watcher, settings, stopping)
    return await engine.store.write(_note_check, check, await _watch(check))


async def find_trigger(
    engine: Engine, row: TriggerRow, settings: Settings
) -> tuple[Agent, Trigger] | str | None:
    """The row's entry in its file, or what is wrong with that file, or None if it is gone."""
    try:
        agent = (await engine.versions.current(row.agent, "prod")).agent
    except NotFound:
        return None
    except HeddledError as error:
        return str(error)
    entries = entries_of(engine, agent, settings)
    return next(((agent, entry.trigger) for entry in entries if entry.digest == row.digest), None)


def _look_up(
    conn: Connection, engine: Engine, trigger_id: str
) -> tuple[TriggerRow | None, Settings, bool]:
    row = triggers.find(conn, trigger_id)
    return row, engine.vault.load(conn), bool(row and row.agent in pauses.every(conn))


async def _watch(check: Check) -> str | None:
    """What went wrong, if anything did."""
    store, key = check.engine.store, check.engine.vault.key
    try:
        if key.was_in_doubt:
            await store.read(key_file.check_sure, key, "it cannot tell what it has handled already")
        await (check_folder if check.watcher.source == "folder" else check_mailbox)(check)
    except HeddledError as error:
        return Scrubber(check.settings.sensitive_values()).text(str(error))
    except LeaseLost:
        raise
    except Exception:  # a fault of ours must be seen by the owner, not only in the log
        logger.exception("A watcher of %s failed unexpectedly.", check.agent.name)
        return "The check failed unexpectedly. Heddled's log says why."
    return None


def _run_schedule(
    conn: Connection, engine: Engine, job: Job, seen: TriggerRow, found: tuple[Agent, Trigger] | str
) -> None:
    jobs.hold(conn, job)
    row = triggers.find(conn, seen.id)
    if row is None or _changed(row, seen):
        return jobs.postpone(conn, job, engine.clock.now())
    if isinstance(found, str):
        next_at = fire_if_due(conn, engine, row, found)
    else:
        assert isinstance(found[1], Schedule)
        next_at = fire_if_due(conn, engine, row, (found[0], found[1]))
    return _come_back(conn, engine, job, seen, next_at)


def _hold_back(
    conn: Connection, engine: Engine, job: Job, row: TriggerRow, error: str | None
) -> None:
    _come_back(conn, engine, job, row, engine.clock.now() + _LOOK_AGAIN_MS)
    if error:
        alerts.failed(conn, engine, row.id, "check", error)


def _note_check(conn: Connection, check: Check, error: str | None) -> None:
    engine, row, now = check.engine, check.row, check.engine.clock.now()
    sooner = () if error or check.again_in_s is None else (check.again_in_s,)
    _come_back(
        conn, engine, check.job, row, now + round(min((check.watcher.every_s, *sooner)) * 1000)
    )
    triggers.change(conn, row.id, checked_at=now, found=check.found)
    if error:
        alerts.failed(conn, engine, row.id, "check", error)
    else:
        alerts.worked(conn, engine, row.id, "check")


def _come_back(conn: Connection, engine: Engine, job: Job, seen: TriggerRow, at: Millis) -> None:
    """At once, if the row has changed while this run was working from `seen`."""
    jobs.hold(conn, job)
    row = triggers.find(conn, seen.id)
    at = engine.clock.now() if row is None or _changed(row, seen) else at
    triggers.change(conn, seen.id, next_at=at)
    jobs.postpone(conn, job, at)
    if at <= engine.clock.now():
        jobs.add(conn, TRIGGER_JOB, seen.id, at)  # which wakes the worker


def _changed(row: TriggerRow, seen: TriggerRow) -> bool:
    return bool(row.removed_at or row.paused_by) or (row.agent, row.digest) != (
        seen.agent,
        seen.digest,
    )


def _rest(conn: Connection, engine: Engine, job: Job) -> None:
    jobs.hold(conn, job)
    row, now = triggers.find(conn, job.ref), engine.clock.now()
    if row is None or (row.removed_at and row.removed_at + REMEMBERED_MS <= now):
        triggers.forget(conn, job.ref)
        jobs.finish(conn, job)
    elif row.removed_at:
        jobs.postpone(conn, job, row.removed_at + REMEMBERED_MS)
    else:
        jobs.postpone(conn, job, jobs.NEVER if row.paused_by else now)
