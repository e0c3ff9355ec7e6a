"""Backups that Heddled makes by itself. Each is a job, so one worker among many makes it."""

import asyncio
import logging
from dataclasses import dataclass
from datetime import timedelta

from msgspec.structs import replace
from sqlalchemy import Connection

from heddled.definitions.home import Home
from heddled.definitions.settings import Settings
from heddled.operations.backups import shelf
from heddled.operations.backups.faults import disk_failures_in_words
from heddled.operations.backups.making import NOT_MADE, Made, Maker, Stopped
from heddled.operations.backups.standing import Standing, put_standing, standing
from heddled.record.clock import Millis, as_datetime
from heddled.record.errors import HeddledError, Unavailable
from heddled.store import audit, jobs, key_file
from heddled.store.jobs import Job
from heddled.turns.engine import Engine
from heddled.turns.outgoing import alerts

logger = logging.getLogger(__name__)

BACKUP_JOB = "backup"  # its ref is the reason: scheduled or manual
PASSPHRASE = "backup_passphrase"
_NIGHT_HOUR = 3
_LOOK_EVERY_MS = 10_000
_RETRY_MS = 30 * 60_000
_QUIET_MS = 24 * 3600_000
_MOST_NAMED = 20


def passphrase_in(settings: Settings) -> str | None:
    """One that is lost must not quietly turn into backups that anyone can read."""
    passphrase = settings.get(PASSPHRASE)
    if not passphrase and PASSPHRASE in settings.unreadable:
        raise Unavailable(
            f"{NOT_MADE} The passphrase for backups was saved under a key that is no longer here. "
            "Enter it again in Settings, or give it as BACKUP_PASSPHRASE."
        )
    return passphrase


def next_due(settings: Settings, stands: Standing, now: Millis) -> Millis | None:
    """None while the schedule is off. A backup that was missed is due at once."""
    schedule, last = settings.get("backup_schedule"), stands.scheduled_at
    if schedule == "off":
        return None
    due = now if last is None or last > now else _tick_after(last, schedule, settings)
    return max(due, stands.failed_at + _RETRY_MS) if stands.failed_at else due


def _tick_after(moment: Millis, schedule: str | None, settings: Settings) -> Millis:
    if schedule == "hourly":
        return (moment // 3600_000 + 1) * 3600_000
    local = as_datetime(moment, settings.timezone())
    tick = local.replace(hour=_NIGHT_HOUR, minute=0, second=0, microsecond=0)
    while tick <= local or (schedule == "weekly" and tick.isoweekday() != 7):
        tick += timedelta(days=1)
    return int(tick.timestamp()) * 1000


def is_under_way(conn: Connection) -> bool:
    return jobs.any_of(conn, BACKUP_JOB)


def ask_for_one(conn: Connection, engine: Engine, by: str) -> None:
    if not is_under_way(conn):
        jobs.add(conn, BACKUP_JOB, "manual", engine.clock.now())
        audit.add(conn, engine.clock.now(), by, "setting", "backups", "Asked for a backup.")


def note_made(conn: Connection, made: Made) -> None:
    """For one that went elsewhere, and so does not show that an earlier failure is over."""
    left_out = tuple(made.left_out[:_MOST_NAMED])
    put_standing(conn, replace(standing(conn), good_at=made.at, left_out=left_out))


def note_shelved(conn: Connection, engine: Engine, made: Made, *, scheduled: bool = False) -> None:
    before = standing(conn)
    if before.told_at:
        _tell(conn, engine, "backups are working again", None)
    put_standing(conn, Standing(scheduled_at=made.at if scheduled else before.scheduled_at))
    note_made(conn, made)


@dataclass
class Keeper:
    engine: Engine
    home: Home
    _looked_at: Millis = 0

    async def keep_schedule(self) -> None:
        """A worker's chore. It writes only when a backup is due."""
        store, now = self.engine.store, self.engine.clock.now()
        if abs(now - self._looked_at) >= _LOOK_EVERY_MS:
            self._looked_at = now
            if await store.read(self._is_due):
                await store.write(self._start_if_due)

    def _start_if_due(self, conn: Connection) -> None:
        if self._is_due(conn):
            jobs.add(conn, BACKUP_JOB, "scheduled", self.engine.clock.now())

    async def back_up(self, job: Job, stopping: asyncio.Event) -> None:
        store = self.engine.store
        try:
            made = await self._make(job, await store.read(self.engine.vault.load), stopping)
        except Stopped:
            return  # the job goes to the next worker
        except HeddledError as error:
            logger.warning("%s", error)
            await store.write(self._failed, job, str(error))
        except Exception:  # a fault of ours must be seen by the owner, not only in the log
            logger.exception("A backup failed unexpectedly.")
            await store.write(self._failed, job, f"{NOT_MADE} Heddled's log says why.")
        else:
            await store.write(self._succeeded, job, made)

    async def _make(self, job: Job, settings: Settings, stopping: asyncio.Event) -> Made:
        maker = Maker(self.home, settings.environ, self.engine.clock, passphrase_in(settings))
        keep = int(str(settings.get("backup_keep")))

        def make() -> Made:
            if job.ref != "scheduled":
                return shelf.add(maker, "manual")
            made = shelf.add(maker, "scheduled")
            with disk_failures_in_words("A backup was made, but an old one cannot be deleted."):
                shelf.thin_out(self.home, made.file, keep)
            return made

        watching = asyncio.create_task(stopping.wait())
        watching.add_done_callback(lambda _: maker.stop.set())
        try:
            return await asyncio.to_thread(make)
        finally:
            watching.cancel()

    def _is_due(self, conn: Connection) -> bool:
        if key_file.in_doubt(conn, self.engine.vault.key):
            return False  # new backups would push out those that hold the old key
        now = self.engine.clock.now()
        due = next_due(self.engine.vault.load(conn), standing(conn), now)
        return due is not None and due <= now and not is_under_way(conn)

    def _succeeded(self, conn: Connection, job: Job, made: Made) -> None:
        jobs.hold(conn, job)
        jobs.finish(conn, job)
        note_shelved(conn, self.engine, made, scheduled=job.ref == "scheduled")

    def _failed(self, conn: Connection, job: Job, error: str) -> None:
        jobs.hold(conn, job)
        jobs.finish(conn, job)
        stands, now = standing(conn), self.engine.clock.now()
        if stands.told_at is None or now - stands.told_at >= _QUIET_MS:
            _tell(conn, self.engine, "a backup failed", error)
            stands = replace(stands, told_at=now)
        put_standing(conn, replace(stands, error=error, failed_at=now))


def _tell(conn: Connection, engine: Engine, news: str, error: str | None) -> None:
    about: dict[str, str | None] = {"agent": None, "trigger": "backup", "session_id": None}
    alerts.announce(conn, engine, f"Heddled: {news}", error, "settings/backups", about)
