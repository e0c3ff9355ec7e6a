"""Reading a session's events. The one way to add to them is `journal`."""

import msgspec
from sqlalchemy import Connection, bindparam, select

from heddled.record.events import PAYLOADS, Event
from heddled.store.prepared import Prepared
from heddled.store.tables import events

_EVERYTHING = 2**31 - 1

_AFTER = Prepared(
    select(events)
    .where(events.c.session_id == bindparam("session"), events.c.seq > bindparam("after"))
    .order_by(events.c.seq)
    .limit(bindparam("limit"))
)


def read(
    conn: Connection, session_id: str, after: int = 0, limit: int = _EVERYTHING
) -> list[Event]:
    rows = _AFTER.rows(conn, {"session": session_id, "after": after, "limit": limit})
    return [
        Event(session, seq, turn, ts, msgspec.json.decode(payload, type=PAYLOADS[kind]))
        for session, seq, turn, kind, ts, payload in rows
    ]
