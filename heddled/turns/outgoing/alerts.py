"""Telling people that unattended work fails: at once, then sparingly, and once when it is well."""

from sqlalchemy import Connection

from heddled.record.ids import new_id
from heddled.record.labels import in_words
from heddled.record.outgoing import Dispatch, Recipient
from heddled.store import alarms, triggers
from heddled.store.alarms import Alarm, Part
from heddled.store.triggers import Run, TriggerRow
from heddled.turns.engine import Engine
from heddled.turns.outgoing.queueing import own_address, queue

_QUIET_MS = 6 * 3600 * 1000
_NAMES = {"schedule": "schedule", "folder": "folder watcher", "mailbox": "mailbox watcher"}
_FAILS = {
    "check": "its {} cannot run",
    "turn": "a conversation from its {} failed",
    "delivery": "an answer from its {} is not getting through",
}
_WORKS = {
    "check": "its {} is working again",
    "turn": "conversations from its {} are finishing again",
    "delivery": "answers from its {} are getting through again",
}


def failed(
    conn: Connection,
    engine: Engine,
    trigger_id: str,
    part: Part,
    error: str,
    session_id: str | None = None,
) -> None:
    """`error` is stored and sent as it is, so what is sensitive in it is already a marker."""
    row, now, error = triggers.find(conn, trigger_id), engine.clock.now(), error[:1000]
    if row is None or row.removed_at:
        return
    earlier = alarms.find(conn, trigger_id, part)
    if not earlier or earlier.error != error or session_id or row.kind == "schedule":
        triggers.add_run(conn, Run(trigger_id, now, "failed", error, session_id))
    quiet = earlier is not None and now - earlier.told_at < _QUIET_MS
    told_at = earlier.told_at if earlier and quiet else now
    alarms.put(conn, Alarm(trigger_id, part, error, earlier.since if earlier else now, told_at))
    if not quiet:
        _tell(conn, engine, row, _FAILS[part], error, session_id)


def worked(conn: Connection, engine: Engine, trigger_id: str, part: Part) -> None:
    if alarms.remove(conn, trigger_id, part) and (row := triggers.find(conn, trigger_id)):
        news = _WORKS[part].format(_NAMES[row.kind])
        triggers.add_run(
            conn, Run(row.id, engine.clock.now(), "recovered", f"{news.capitalize()}.")
        )
        _tell(conn, engine, row, _WORKS[part], None, None)


def _tell(
    conn: Connection,
    engine: Engine,
    row: TriggerRow,
    news: str,
    error: str | None,
    session_id: str | None,
) -> None:
    settings = engine.vault.load(conn)
    subject = f"{in_words(row.agent)}: {news.format(_NAMES[row.kind])}"
    path = f"activity/{session_id}" if session_id else f"agents/{row.agent}/triggers"
    url = f"{own_address(conn, settings)}/{path}"
    data = {
        "type": "alert.raised" if error else "alert.recovered",
        **{"agent": row.agent, "trigger": row.kind, "session_id": session_id},
        **{"text": subject, "error": error, "url": url},
    }
    mail_to = settings.get("smtp_host") and (
        settings.get("alert_email") or settings.get("approval_email")
    )
    recipients = [
        *([Recipient("email", mail_to)] if mail_to else []),
        *([Recipient("slack")] if settings.get("slack_webhook_url") else []),
        *([Recipient("webhook")] if settings.get("approval_webhook_url") else []),
    ]
    text = f"{error}\n\n{url}" if error else url
    for recipient in recipients:
        queue(conn, engine, Dispatch(new_id("d"), recipient, subject, text, data))
