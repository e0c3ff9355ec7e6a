"""Reading a session's events. The one way to add to them is `journal`."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import msgspec
from sqlalchemy import Connection, bindparam, select

from heddled.record.chain import Stored
from heddled.record.events import PAYLOADS, Event
from heddled.store.prepared import Prepared
from heddled.store.tables import events

_EVERYTHING = 2**31 - 1
_PAGE = 100

COLUMNS = tuple(events.c[name] for name in Stored._fields)
_FROM_SEQ = (
    select(*COLUMNS)
    .where(events.c.session_id == bindparam("session"), events.c.seq > bindparam("after"))
    .order_by(events.c.seq)
    .limit(bindparam("limit"))
)
_AFTER = Prepared(_FROM_SEQ)
_WITH_PROOFS = Prepared(_FROM_SEQ.add_columns(events.c.proof))


def read(
    conn: Connection, session_id: str, after: int = 0, limit: int = _EVERYTHING
) -> list[Event]:
    return decoded(_AFTER.rows(conn, {"session": session_id, "after": after, "limit": limit}))


def decoded(rows: Iterable[Sequence[Any]]) -> list[Event]:
    """Of rows with the `COLUMNS`."""
    return [
        Event(session, seq, turn, ts, msgspec.json.decode(payload, type=PAYLOADS[kind]))
        for session, seq, turn, kind, ts, payload in rows
    ]


def with_proofs(
    conn: Connection, session_id: str, after: int = -_EVERYTHING
) -> Iterator[tuple[Stored, bytes]]:
    """Holds one page at a time, and decodes nothing: the rows may have been tampered with."""
    while True:
        rows = _WITH_PROOFS.rows(conn, {"session": session_id, "after": after, "limit": _PAGE})
        yield from ((Stored(*row[:-1]), row[-1]) for row in rows)
        if len(rows) < _PAGE:
            return
        after = rows[-1][1]


def as_stored(event: Event) -> Stored:
    payload = msgspec.json.encode(event.payload).decode()
    return Stored(event.session_id, event.seq, event.turn_id, event.payload.type, event.ts, payload)


def as_event(stored: Stored) -> Event:
    payload = msgspec.json.decode(stored.payload, type=PAYLOADS[stored.type])
    return Event(stored.session_id, stored.seq, stored.turn_id, stored.ts, payload)
