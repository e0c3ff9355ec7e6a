"""Sending one notice from the outbox, and trying again until it is through or no longer needed."""

import asyncio
import logging
from dataclasses import dataclass

from sqlalchemy import Connection

from heddled.channels import email, slack, webhook
from heddled.channels.notice import ApprovalNotice, NotDelivered
from heddled.definitions.settings import Settings
from heddled.record.chatting import APP_TITLES
from heddled.record.clock import as_datetime
from heddled.record.errors import HeddledError
from heddled.record.events import ApprovalUndelivered
from heddled.record.sealing import hash_token
from heddled.store import approvals, jobs, log, outbox, sessions
from heddled.store.jobs import Job
from heddled.store.outbox import Notice
from heddled.turns.approvals import in_chat
from heddled.turns.approvals.notices import link_token
from heddled.turns.approvals.pending import inputs_in_euros
from heddled.turns.approvals.requests import Requests
from heddled.turns.engine import Engine
from heddled.turns.outgoing.patience import WORTH_RECORDING, scrubbed, wait_ms
from heddled.turns.outgoing.queueing import own_address

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class _Parcel:
    notice: Notice
    content: ApprovalNotice
    settings: Settings


async def deliver(engine: Engine, job: Job, _stopping: asyncio.Event) -> None:
    parcel = await engine.store.read(_pack, engine, job.ref)
    failure = await _send(engine, parcel) if parcel else None
    await engine.store.write(_settle, engine, job, parcel is not None, failure)


def _pack(conn: Connection, engine: Engine, notice_id: str) -> _Parcel | None:
    """None once the request has been decided. Read from the log as stored, so with markers."""
    notice = outbox.get(conn, notice_id)
    row = approvals.get(conn, notice.approval_id)
    if not row.waiting:
        return None
    settings, session = engine.vault.load(conn), sessions.get(conn, row.session_id)
    request = Requests(log.read(conn, row.session_id, row.seq - 1)).by_id[row.id]
    token = link_token(engine.vault.key, notice.id)
    decides = notice.link_hash == hash_token(token)  # not if it was made under another key
    path = f"approve/{token}" if decides else f"approvals?request={row.id}"
    content = ApprovalNotice(
        id=notice.id,
        approval_id=row.id,
        session_id=session.id,
        agent=session.agent,
        tool=request.asked.tool,
        arguments=request.arguments,
        in_euros=inputs_in_euros(conn, engine, row, request),
        reason=request.asked.reason,
        asked_by=session.caller,
        channel=session.channel,
        expires=as_datetime(request.expires_at, settings.timezone()),
        url=f"{own_address(conn, settings)}/{path}",
        needs_account=not decides,
        reminder=notice.reminder,
        corrections=request.corrections,
    )
    return _Parcel(notice, content, settings)


async def _send(engine: Engine, parcel: _Parcel) -> NotDelivered | None:
    content, settings = parcel.content, parcel.settings
    try:
        match parcel.notice.adapter:
            case app if app in APP_TITLES and parcel.notice.address is not None:
                await in_chat.send(engine, parcel.notice, content, settings)
            case "webhook":
                now = as_datetime(engine.clock.now())
                await webhook.send(content, engine.outbound, settings, engine.vault.key, now)
            case "slack":
                await slack.send(content, engine.outbound, settings)
            case _:
                await email.send(content, parcel.notice.address, settings, engine.tokens)
    except HeddledError as error:
        # A mail server that refuses a link quotes it.
        return scrubbed(error, settings, link=link_token(engine.vault.key, content.id))
    return None


def _settle(
    conn: Connection, engine: Engine, job: Job, tried: bool, failure: NotDelivered | None
) -> None:
    jobs.hold(conn, job)
    notice = outbox.get(conn, job.ref)
    attempts = notice.attempts + tried
    approvals.touch(conn, notice.approval_id)
    if failure is None:
        outbox.change(conn, notice.id, status="sent" if tried else "dropped", attempts=attempts)
        return jobs.finish(conn, job)
    status = "failed" if failure.final else "pending"
    outbox.change(conn, notice.id, status=status, attempts=attempts, error=str(failure))
    if failure.final or attempts == WORTH_RECORDING:
        _record_failure(conn, engine, notice, str(failure))
    if failure.final:
        return jobs.finish(conn, job)
    return jobs.postpone(conn, job, engine.clock.now() + wait_ms(attempts, failure))


def _record_failure(conn: Connection, engine: Engine, notice: Notice, error: str) -> None:
    row = approvals.get(conn, notice.approval_id)
    logger.warning("The %s notice of %s is not getting through. %s", notice.adapter, row.id, error)
    journal = engine.journal(conn, row.session_id)
    if row.waiting:
        journal.add(
            row.turn_id, ApprovalUndelivered(row.id, notice.adapter, notice.recipient, error)
        )
        journal.close(journal.session.status)
