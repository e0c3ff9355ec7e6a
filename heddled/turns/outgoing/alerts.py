"""Telling people that unattended work fails: at once, then sparingly, and once when it is well.

What comes and goes would send two alerts at each turn. So after a relapse the last word stays that
it fails, until it has been well for a while.
"""

import logging
from collections.abc import Mapping

from msgspec.structs import replace
from sqlalchemy import Connection

from heddled.definitions.realm import is_jarvis
from heddled.record.ids import new_id
from heddled.record.labels import in_words
from heddled.record.outgoing import Dispatch, Recipient
from heddled.store import alarms, triggers
from heddled.store.alarms import Alarm, Part
from heddled.store.triggers import Run, TriggerRow
from heddled.turns.engine import Engine
from heddled.turns.outgoing.queueing import own_address, queue

logger = logging.getLogger(__name__)

_QUIET_MS = 6 * 3600 * 1000
_STEADY_AFTER_MS = 3600 * 1000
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
    target: str = "",
) -> None:
    """`error` is stored and sent as it is, so what is sensitive in it is already a marker."""
    row, now, error = triggers.find(conn, trigger_id), engine.clock.now(), error[:1000]
    if row is None or row.removed_at:
        return
    earlier = alarms.find(conn, trigger_id, part, target)
    ongoing = earlier if earlier and earlier.well_since is None else None
    if not ongoing or ongoing.error != error or session_id or row.kind == "schedule":
        triggers.add_run(conn, Run(trigger_id, now, "failed", error, session_id))
    # Unless people were last told that it is well.
    known = earlier if ongoing or (earlier and earlier.relapsed) else None
    quiet = known is not None and now - known.told_at < _QUIET_MS
    told_at = known.told_at if known and quiet else now
    relapsed = ongoing.relapsed if ongoing else bool(earlier and not _is_steady(earlier, now))
    since = ongoing.since if ongoing else now
    alarms.put(conn, Alarm(trigger_id, part, target, error, since, told_at, relapsed))
    if not (ongoing and quiet):  # without the error, which may name a file or quote a mail
        what = _FAILS[part].format(_NAMES[row.kind])
        logger.warning("%s: %s. See why: heddled triggers", row.agent, what)
    if not quiet:
        _tell(conn, engine, row, _FAILS[part], error, session_id)


def worked(conn: Connection, engine: Engine, trigger_id: str, part: Part, target: str = "") -> None:
    alarm, now = alarms.find(conn, trigger_id, part, target), engine.clock.now()
    if alarm is None or (row := triggers.find(conn, trigger_id)) is None:
        return
    if alarm.well_since is None:
        alarms.put(conn, replace(alarm, well_since=now))
        news = _WORKS[part].format(_NAMES[row.kind])
        triggers.add_run(conn, Run(row.id, now, "recovered", f"{news.capitalize()}."))
        if not alarm.relapsed:
            _tell(conn, engine, row, _WORKS[part], None, None)
    elif _is_steady(alarm, now):
        alarms.remove(conn, alarm)
        if alarm.relapsed:
            _tell(conn, engine, row, _WORKS[part], None, None)


def _is_steady(alarm: Alarm, now: int) -> bool:
    return alarm.well_since is not None and now - alarm.well_since >= _STEADY_AFTER_MS


def _tell(
    conn: Connection,
    engine: Engine,
    row: TriggerRow,
    news: str,
    error: str | None,
    session_id: str | None,
) -> None:
    subject = f"{in_words(row.agent)}: {news.format(_NAMES[row.kind])}"
    listed_at = "activity/triggers" if is_jarvis(row.agent) else f"agents/{row.agent}/triggers"
    path = f"activity/{session_id}" if session_id else listed_at
    about = {"agent": row.agent, "trigger": row.kind, "session_id": session_id}
    announce(conn, engine, subject, error, path, about)


def announce(
    conn: Connection,
    engine: Engine,
    subject: str,
    error: str | None,
    path: str,
    about: Mapping[str, str | None],
) -> None:
    """To everywhere that alerts go. With no `error`, it is the news of a recovery."""
    settings = engine.vault.load(conn)
    url = f"{own_address(conn, settings)}/{path}"
    data = {
        "type": "alert.raised" if error else "alert.recovered",
        **about,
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
