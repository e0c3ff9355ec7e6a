"""Putting pruned events in the place of whole ones, so that their chain still holds."""

from collections.abc import Sequence
from typing import NamedTuple

from sqlalchemy import Connection, select, update

from heddled.record.clock import Millis
from heddled.record.events import Event
from heddled.store import log, search
from heddled.store.sessions import Session
from heddled.store.tables import events, sessions

_AT_ONCE = 200


class Swap(NamedTuple):
    whole: Event
    pruned: Event
    proof: bytes


def due(conn: Connection, idle_since: Millis, after: int) -> list[Session]:
    """The next few after the number `after`."""
    query = select(sessions).where(
        sessions.c.number > after,
        sessions.c.updated_at <= idle_since,
        sessions.c.pruned_to < sessions.c.last_seq,
        sessions.c.status.in_(("completed", "error")),
    )
    rows = conn.execute(query.order_by(sessions.c.number).limit(_AT_ONCE))
    return [Session(*row) for row in rows]


def swap(conn: Connection, session: Session, swaps: Sequence[Swap], since: int, to: int) -> bool:
    """False, with nothing done, if the session was carried on, erased or pruned meanwhile."""
    as_read = update(sessions).filter_by(id=session.id, last_seq=session.last_seq, pruned_to=since)
    if not conn.execute(as_read.values(pruned_to=to)).rowcount:
        return False
    search.forget(conn, session.number, [each.whole for each in swaps])
    search.index(conn, session.number, [each.pruned for each in swaps])
    for _, pruned, proof in swaps:
        this = update(events).filter_by(session_id=session.id, seq=pruned.seq)
        conn.execute(this.values(payload=log.as_stored(pruned).payload, proof=proof))
    return True
