"""Taking a session out of the database. Totals and spending are not its own, and stay."""

from collections.abc import Iterator

from msgspec import Struct, structs
from sqlalchemy import ColumnElement, Connection, delete, insert, select, update

from heddled.record.chain import vouch
from heddled.record.clock import Millis
from heddled.record.sealing import Key
from heddled.store import log, search, tables
from heddled.store.sessions import Session
from heddled.store.tables import approvals, completions, dispatches, jobs, outbox, sessions, turns
from heddled.store.turns import ERASED

_EVENTS_AT_ONCE = 500
_OWNED = (
    tables.events,
    tables.originals,
    tables.routes,
    tables.chat_seats,
    tables.jarvis_made,
    approvals,
)


class Erased(Struct, frozen=True):
    number: int
    id: str
    at: Millis
    by: str
    proof: bytes = b""


def proof_of(key: Key, erased: Erased) -> bytes:
    return vouch(key, "erased", erased.number, erased.id, erased.at, erased.by)


def begun_by(conn: Connection, caller: str) -> list[Session]:
    return _where(conn, (sessions.c.caller == caller) & sessions.c.parent.is_(None))


def with_offshoots(conn: Connection, session: Session) -> Iterator[Session]:
    """It, the sessions of the agents that it asked, the branches of all those, and so on."""
    waiting = [session]
    while waiting:
        yield (each := waiting.pop())
        waiting += _where(conn, sessions.c.root == each.id)
        waiting += _where(conn, sessions.c.source == each.id)


def erase(conn: Connection, key: Key, session: Session, at: Millis, by: str) -> None:
    for after in range(0, session.last_seq, _EVENTS_AT_ONCE):
        search.forget(conn, session.number, log.read(conn, session.id, after, _EVENTS_AT_ONCE))
    _drop_what_is_on_its_way(conn, session.id)
    _keep_only_keys(conn, session.id)
    for table in _OWNED:
        conn.execute(delete(table).where(table.c.session_id == session.id))
    conn.execute(delete(sessions).where(sessions.c.id == session.id))
    erased = Erased(session.number, session.id, at, by)
    erased = structs.replace(erased, proof=proof_of(key, erased))
    conn.execute(insert(tables.erasures).values(structs.astuple(erased)))


def _drop_what_is_on_its_way(conn: Connection, session_id: str) -> None:
    its_requests = select(approvals.c.id).where(approvals.c.session_id == session_id)
    conn.execute(delete(outbox).where(outbox.c.approval_id.in_(its_requests)))
    for name in (dispatches.c.id, jobs.c.ref):
        conn.execute(delete(name.table).where(name.startswith(session_id, autoescape=True)))


def _keep_only_keys(conn: Connection, session_id: str) -> None:
    """A message that is sent again under its idempotency key must not act again."""
    its = turns.c.session_id == session_id
    conn.execute(delete(turns).where(its, turns.c.idempotency_key.is_(None)))
    blank = {"session_id": "", "status": "completed", "version": None, "request_hash": ERASED}
    if conn.execute(update(turns).where(its).values(blank)).rowcount:
        requests = update(completions).where(completions.c.session_id == session_id)
        conn.execute(requests.values(session_id=None, follows=None, history=None))


def _where(conn: Connection, condition: ColumnElement[bool]) -> list[Session]:
    return [Session(*row) for row in conn.execute(select(sessions).where(condition))]
