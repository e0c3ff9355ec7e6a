"""The one way into the log. Rows that summarise the events change in the same transaction."""

from msgspec import structs
from sqlalchemy import Connection, bindparam, insert, update

from heddled.record import chain
from heddled.record.clock import Millis
from heddled.record.events import (
    ApprovalRequested,
    ApprovalResolved,
    ApprovalSigned,
    Event,
    MessageReceived,
    ModelResponded,
    OutcomeSettled,
    Payload,
    QuestionAnswered,
    SessionBranched,
    Status,
    ToolResult,
    TriggerFired,
    TurnCompleted,
    TurnResumed,
    TurnStarted,
    TurnWaiting,
)
from heddled.record.fencing import unfenced
from heddled.record.redaction import Hiding, Redactor
from heddled.record.sealing import Key
from heddled.store import approvals, log, sealed, search, turns
from heddled.store.approvals import ApprovalRow
from heddled.store.prepared import Prepared
from heddled.store.sessions import Session
from heddled.store.tables import events, sessions
from heddled.store.writer import news

_TITLE_LENGTH = 80

_INSERT = Prepared(insert(events))
_UPDATE_SESSION = Prepared(update(sessions).where(sessions.c.id == bindparam("session")))


class Journal:
    """Collects events for a session whose row this transaction has locked, until `close`.

    Callers deal in real values throughout. Only what is stored and announced holds markers.
    """

    def __init__(
        self,
        conn: Connection,
        key: Key,
        session: Session,
        now: Millis,
        redactor: Redactor | None = None,
    ) -> None:
        """`redactor` is an earlier journal's, if nobody has written to the session since."""
        self.conn = conn
        self.session = session
        self.now = now
        self.redactor = redactor or sealed.redactor_for(conn, key, session)
        self._key = key
        self._added: list[Event] = []

    def read(self, after: int = 0) -> list[Event]:
        events = (
            log.read(self.conn, self.session.id, after) if after < self.session.last_seq else []
        )
        if not self.redactor.hiding:
            return events
        return [structs.replace(e, payload=self.redactor.reveal(e.payload)) for e in events]

    def hide_also(self, hiding: Hiding) -> None:
        if hiding and hiding != self.redactor.hiding:
            self.redactor.hiding |= hiding

    def add(self, turn_id: str, payload: Payload) -> Event:
        seq = self.session.last_seq + len(self._added) + 1
        self._added.append(
            Event(self.session.id, seq, turn_id, self.now, self.redactor.hide(payload))
        )
        return Event(self.session.id, seq, turn_id, self.now, payload)

    def close(self, status: Status) -> None:
        if not self._added:
            return
        link = self._insert_events()
        _UPDATE_SESSION.run(self.conn, {**self._session_row(status), "link": link})
        if self.redactor.unsaved:
            sealed.save(self.conn, self._key, self.session.id, self._added[-1].seq, self.redactor)
        for event in self._added:
            self._update_rows(event)
        search.index(self.conn, self.session.number, self._added)
        news(self.conn).events.extend(self._added)

    def _insert_events(self) -> bytes:
        """Returns the link that the next event is chained to."""
        session = self.session
        link = session.first_link(self._key) if session.is_new else session.link or b""
        rows = []
        for stored in map(log.as_stored, self._added):
            proof, link = chain.extend(self._key, link, stored)
            rows.append({**stored._asdict(), "proof": proof})
        _INSERT.run(self.conn, *rows)
        return link

    def _session_row(self, status: Status) -> dict[str, object]:
        title, cost, tokens = self.session.title, self.session.cost, self.session.tokens
        unsure, refused = self.session.unsure, self.session.refused
        for event in self._added:
            match event.payload:
                case TriggerFired(kind="folder" | "mailbox", about=about):
                    title = _title(about)
                case MessageReceived(text=text) if not title:
                    title = _title(text)
                case ModelResponded(reply=reply):
                    cost += reply.cost or 0
                    tokens += reply.usage.total
                case ToolResult() as result:
                    cost += result.cost + result.child_cost
                    tokens += result.child_tokens
                    tokens += result.model_use.tokens if result.model_use else 0
                    unsure += result.outcome.status == "unknown"
                    refused += result.by_rule
                case OutcomeSettled():
                    unsure = max(0, unsure - 1)
                case SessionBranched():  # they are the original's to settle
                    unsure = refused = 0
        return {
            "session": self.session.id,
            "title": title,
            "status": status,
            "last_seq": self._added[-1].seq,
            "cost": cost,
            "tokens": tokens,
            "unsure": unsure,
            "refused": refused,
            "updated_at": self.now,
            "hiding": sealed.as_stored(self.redactor.hiding),
        }

    def _update_rows(self, event: Event) -> None:
        match event.payload:
            case TurnStarted(version=version):
                turns.change(self.conn, event.turn_id, status="running", version=version)
            case TurnCompleted(status=status):
                turns.change(self.conn, event.turn_id, status=status)
            case TurnWaiting(status=waits):
                turns.change(self.conn, event.turn_id, status=waits)
            case TurnResumed() | QuestionAnswered():
                turns.change(self.conn, event.turn_id, status="running")
            case ApprovalRequested(approval_id=approval_id):
                row = ApprovalRow(
                    approval_id,
                    event.session_id,
                    event.turn_id,
                    event.seq,
                    practice=self.session.practice,
                )
                approvals.add(self.conn, row)
            case ApprovalSigned(approval_id=approval_id):
                approvals.touch(self.conn, approval_id)
            case ApprovalResolved(approval_id=approval_id):
                approvals.close(self.conn, approval_id)
                turns.change(self.conn, event.turn_id, status="running")


def _title(text: str) -> str:
    own = unfenced(text)[0] or text.lstrip()
    typed = own[: _TITLE_LENGTH * 4].partition('\n\nAttached file: "')[0]
    words = " ".join(typed.split())
    if len(words) <= _TITLE_LENGTH:
        return words
    return words[:_TITLE_LENGTH].rsplit(" ", 1)[0] + "…"
