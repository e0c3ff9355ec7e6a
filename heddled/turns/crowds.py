"""Limits on the queue, so that a flood is refused at the door and people go first."""

from sqlalchemy import Connection

from heddled.definitions.realm import CHANNEL as JARVIS
from heddled.definitions.setting_values import SHORTEST_QUEUE
from heddled.record.clock import Millis
from heddled.record.errors import TooMany
from heddled.record.events import ENDED
from heddled.store import jobs, turns
from heddled.store.sessions import Session
from heddled.store.settings import Vault

MOST_UNANSWERED = 200

_SOMEONE_WAITS = ("webchat", "chat", "cli", "telegram", "slack", "teams", JARVIS)
_RETRY_AFTER_S = 5


def crowd_of(session: Session) -> str | None:
    return None if session.channel in _SOMEONE_WAITS else session.agent


def check_room(conn: Connection, vault: Vault, session: Session, now: Millis) -> None:
    if session.last_seq and session.status not in ENDED:
        if turns.count_queued(conn, session.id) >= MOST_UNANSWERED:
            raise TooMany(
                f"This conversation has {MOST_UNANSWERED} messages waiting for their turn. "
                "Send this one again once some have been answered.",
                _RETRY_AFTER_S,
            )
    elif (
        crowd_of(session) and (size := jobs.crowd_size(conn, session.agent, now)) >= SHORTEST_QUEUE
    ):
        limit = int(vault.load(conn).get("queue_limit") or 0)
        if size >= limit:
            raise TooMany(
                f"{session.agent} has {size:,} conversations to get through, and the setting "
                f"queue_limit is {limit:,}. Send this one again shortly.",
                _RETRY_AFTER_S,
            )
