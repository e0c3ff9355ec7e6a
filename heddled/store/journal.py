"""The one way into the log. Rows that summarise the events change in the same transaction."""

import msgspec
from sqlalchemy import Connection, bindparam, insert, update

from heddled.record.clock import Millis
from heddled.record.events import (
    Event,
    MessageReceived,
    ModelResponded,
    Payload,
    Status,
    ToolResult,
    TurnCompleted,
    TurnStarted,
)
from heddled.store import turns
from heddled.store.sessions import Session
from heddled.store.tables import events, sessions
from heddled.store.writer import news

_TITLE_LENGTH = 80

_INSERT = insert(events)
_UPDATE_SESSION = update(sessions).where(sessions.c.id == bindparam("session"))


class Journal:
    """Collects events for a session whose row this transaction has locked, until `close`."""

    def __init__(self, conn: Connection, session: Session, now: Millis) -> None:
        self.conn = conn
        self.session = session
        self.now = now
        self._added: list[Event] = []

    def add(self, turn_id: str, payload: Payload) -> Event:
        seq = self.session.last_seq + len(self._added) + 1
        event = Event(self.session.id, seq, turn_id, self.now, payload)
        self._added.append(event)
        return event

    def close(self, status: Status) -> None:
        if not self._added:
            return
        self.conn.execute(_INSERT, [_row(event) for event in self._added])
        self.conn.execute(_UPDATE_SESSION, self._session_row(status))
        for event in self._added:
            self._update_turn(event)
        news(self.conn).events.extend(self._added)

    def _session_row(self, status: Status) -> dict[str, object]:
        title, cost, tokens = self.session.title, self.session.cost, self.session.tokens
        for event in self._added:
            match event.payload:
                case MessageReceived(text=text) if not title:
                    title = _title(text)
                case ModelResponded(reply=reply):
                    cost += reply.cost or 0
                    tokens += reply.usage.total
                case ToolResult() as result:
                    cost += result.cost
        return {
            "session": self.session.id,
            "title": title,
            "status": status,
            "last_seq": self._added[-1].seq,
            "cost": cost,
            "tokens": tokens,
            "updated_at": self.now,
        }

    def _update_turn(self, event: Event) -> None:
        match event.payload:
            case TurnStarted(version=version):
                turns.change(self.conn, event.turn_id, status="running", version=version)
            case TurnCompleted(status=status):
                turns.change(self.conn, event.turn_id, status=status)


def _row(event: Event) -> dict[str, object]:
    return {
        "session_id": event.session_id,
        "seq": event.seq,
        "turn_id": event.turn_id,
        "type": event.payload.type,
        "ts": event.ts,
        "payload": msgspec.json.encode(event.payload).decode(),
    }


def _title(text: str) -> str:
    words = " ".join(text.lstrip()[: _TITLE_LENGTH * 4].split())
    if len(words) <= _TITLE_LENGTH:
        return words
    return words[:_TITLE_LENGTH].rsplit(" ", 1)[0] + "…"
