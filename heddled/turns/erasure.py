"""Erasing a conversation's hidden values once it has been idle. Their markers stay."""

import asyncio

from sqlalchemy import Connection

from heddled.definitions.settings import Settings
from heddled.record.clock import Millis
from heddled.record.events import ENDED
from heddled.store import jobs, sealed, sessions
from heddled.store.jobs import Job
from heddled.turns.engine import ERASE_JOB, Engine

_DAY_MS = 24 * 3600 * 1000


def schedule_erasure(conn: Connection, session_id: str, now: Millis, settings: Settings) -> None:
    jobs.add_for_later(conn, ERASE_JOB, session_id, now + _keep_ms(settings))


async def erase_if_idle(engine: Engine, job: Job, _stopping: asyncio.Event) -> None:
    def erase(conn: Connection) -> None:
        session = sessions.get(conn, job.ref, lock=True)
        due = session.updated_at + _keep_ms(engine.vault.load(conn))
        if session.status not in ENDED:
            jobs.finish(conn, job)  # the open turn schedules it again when it ends
        elif due > engine.clock.now():
            jobs.postpone(conn, job, due)
        else:
            sealed.erase(conn, session.id)
            jobs.finish(conn, job)

    await engine.store.write(erase)


def _keep_ms(settings: Settings) -> int:
    return int(settings.get("erase_sealed_after_days") or 0) * _DAY_MS
