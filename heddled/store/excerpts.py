"""Parts of a session's record, so that a long conversation is never read whole to show a page."""

from collections.abc import Collection, Iterator

import msgspec
from sqlalchemy import ColumnElement, Connection, func, or_, select, tuple_

from heddled.record.events import PAYLOADS, Event, Payload, TriggerFired
from heddled.record.questions import FROM_THE_ASKER, words_of_asker
from heddled.store import log
from heddled.store.tables import events, sessions, turns
from heddled.store.turns import Turn


def count_turns(conn: Connection, session_id: str, up_to_seq: int | None = None) -> int:
    query = select(func.count()).select_from(turns).where(turns.c.session_id == session_id)
    if up_to_seq is not None:
        query = query.where(turns.c.first_seq <= up_to_seq)
    return conn.execute(query).scalar_one()


def turns_from(conn: Connection, session_id: str, skip: int, limit: int) -> list[Turn]:
    query = select(turns).where(turns.c.session_id == session_id).order_by(turns.c.first_seq)
    return [Turn(*row) for row in conn.execute(query.offset(skip).limit(limit))]


def open_turn(conn: Connection, session_id: str) -> Turn | None:
    """The turn that is running, waiting or next to run."""
    unfinished = turns.c.status.not_in(("completed", "error"))
    query = select(turns).where(turns.c.session_id == session_id, unfinished)
    row = conn.execute(query.order_by(turns.c.first_seq).limit(1)).first()
    return Turn(*row) if row else None


def of_turns(conn: Connection, some: Collection[Turn]) -> list[Event]:
    """Turns overlap, and one can be added to long after its end, so a range of seqs won't do."""
    if not some:
        return []
    first = min(some, key=lambda turn: turn.first_seq)
    theirs = events.c.turn_id.in_([turn.id for turn in some])
    # What set a turn off stands just before its message.
    return _where(conn, first.session_id, events.c.seq >= first.first_seq - 1, theirs)


def of_kinds(conn: Connection, session_id: str, *kinds: type[Payload]) -> list[Event]:
    return _where(conn, session_id, events.c.type.in_([kind.type for kind in kinds]))


def causes(conn: Connection, session_ids: Collection[str]) -> dict[str, TriggerFired]:
    """What set off those that a trigger began: always their first event."""
    first = events.c.session_id.in_(session_ids), events.c.seq == 1
    query = select(events.c.session_id, events.c.payload)
    rows = conn.execute(query.where(*first, events.c.type == TriggerFired.type))
    return {row.session_id: msgspec.json.decode(row.payload, type=TriggerFired) for row in rows}


def messages_holding(conn: Connection, signs: Collection[str]) -> Iterator[tuple[str, str, str]]:
    """The agent, session and text of every message with one of `signs`. It reads them all."""
    place = tuple_(events.c.session_id, events.c.seq)
    holds = or_(*(events.c.payload.contains(sign, autoescape=True) for sign in signs))
    agent = select(sessions.c.agent).where(sessions.c.id == events.c.session_id).scalar_subquery()
    query = select(agent.label("agent"), *events.c["session_id", "seq", "type", "payload"])
    query = query.order_by(*place.clauses).limit(100)
    first = page = query.where(events.c.type.in_([kind.type for kind in FROM_THE_ASKER]), holds)
    while rows := conn.execute(page).all():
        for row in rows:
            text = words_of_asker(msgspec.json.decode(row.payload, type=PAYLOADS[row.type]))
            yield row.agent, row.session_id, text
        page = first.where(place > (rows[-1].session_id, rows[-1].seq))


def _where(conn: Connection, session_id: str, *conditions: ColumnElement[bool]) -> list[Event]:
    query = select(*log.COLUMNS).where(events.c.session_id == session_id, *conditions)
    return log.decoded(conn.execute(query.order_by(events.c.seq)))
