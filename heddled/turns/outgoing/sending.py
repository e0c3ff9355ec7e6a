"""Sending one answer or alert, and trying again for about a day if it does not get through."""

import asyncio
import logging

from sqlalchemy import Connection

from heddled.channels import messages
from heddled.channels.notice import NotDelivered
from heddled.definitions.home import Home
from heddled.definitions.settings import Settings
from heddled.record.clock import as_datetime
from heddled.record.errors import HeddledError
from heddled.record.events import MessageDelivered
from heddled.record.outgoing import Dispatch
from heddled.record.sealing import CannotUnseal
from heddled.store import dispatches, jobs, key_file
from heddled.store.jobs import Job
from heddled.turns.engine import Engine
from heddled.turns.outgoing import alerts, callbacks
from heddled.turns.outgoing.enclosures import enclosures_of
from heddled.turns.outgoing.patience import WORTH_RECORDING, scrubbed, wait_ms

logger = logging.getLogger(__name__)

MOST_ATTEMPTS = 30


async def send(engine: Engine, home: Home, job: Job, _stopping: asyncio.Event) -> None:
    try:
        dispatch = await engine.store.read(dispatches.get, engine.vault.key, job.ref)
    except CannotUnseal as error:
        logger.warning("%s", error)
        return await engine.store.write(_wait_for_the_key, engine, job)
    failure = await _attempt(engine, home, dispatch, await engine.store.read(engine.vault.load))
    return await engine.store.write(_settle, engine, job, dispatch, failure)


async def _attempt(
    engine: Engine, home: Home, dispatch: Dispatch, settings: Settings
) -> NotDelivered | None:
    try:
        if dispatch.recipient.key:
            await callbacks.post(engine, dispatch.recipient.key, dispatch.id, dispatch.data)
        elif dispatch.recipient.way == "email":
            enclosures = await enclosures_of(engine, home, dispatch)
            await messages.mail(dispatch, enclosures, settings, engine.tokens)
        else:
            now = as_datetime(engine.clock.now())
            await messages.post(dispatch, engine.outbound, settings, engine.vault.key, now)
    except HeddledError as error:
        return scrubbed(error, settings)
    return None


def _settle(
    conn: Connection, engine: Engine, job: Job, dispatch: Dispatch, failure: NotDelivered | None
) -> None:
    jobs.hold(conn, job)
    attempts = dispatches.count_attempt(conn, dispatch.id)
    last = failure is None or failure.final or attempts == MOST_ATTEMPTS
    if last or attempts == WORTH_RECORDING:
        record_delivery(conn, engine, dispatch, str(failure) if failure else None)
    if failure and not last:
        jobs.postpone(conn, job, engine.clock.now() + wait_ms(attempts, failure))
    else:
        _drop(conn, job)


def _wait_for_the_key(conn: Connection, engine: Engine, job: Job) -> None:
    if key_file.in_doubt(conn, engine.vault.key):
        return jobs.postpone(conn, job, engine.clock.now() + key_file.LOOK_AGAIN_MS)
    return _drop(conn, job)


def _drop(conn: Connection, job: Job) -> None:
    dispatches.remove(conn, job.ref)
    jobs.finish(conn, job)


def record_delivery(
    conn: Connection, engine: Engine, dispatch: Dispatch, error: str | None
) -> None:
    if not (dispatch.session_id and dispatch.turn_id):
        if error:
            logger.warning(
                "An alert by %s is not getting through. %s", dispatch.recipient.way, error
            )
        return
    journal, recipient = engine.journal(conn, dispatch.session_id), dispatch.recipient
    delivered = MessageDelivered(recipient.way, messages.name_of(recipient), error)
    hidden = journal.redactor.hide(delivered)
    journal.add(dispatch.turn_id, delivered)
    journal.close(journal.session.status)
    if not (trigger_id := dispatch.trigger_id):
        return
    # Replies count as one: whoever could not be answered may never write again.
    place = "reply" if recipient.asked else f"{recipient.way} {recipient.to}"
    target = engine.vault.key.hash(place)[:16]
    if hidden.error:
        alerts.failed(
            conn, engine, trigger_id, "delivery", hidden.error, journal.session.id, target
        )
    else:
        alerts.worked(conn, engine, trigger_id, "delivery", target)
