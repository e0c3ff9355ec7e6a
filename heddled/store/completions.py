"""Requests to /v1: which turn each began, and which history carries its conversation on."""

from typing import Literal

from msgspec import Struct, structs
from sqlalchemy import Connection, Executable, delete, exists, insert, select, update

from heddled.record.clock import Millis
from heddled.store.tables import completions, sessions

# awaited: its caller is still there. missed: they left without the outcome. heard: they have it.
Delivery = Literal["awaited", "missed", "heard"]


class Completion(Struct, frozen=True):
    id: str
    asked: str
    asked_at: Millis
    follows: str | None = None
    session_id: str | None = None
    turn_id: str | None = None  # None until the inbox has taken its message
    delivery: Delivery = "awaited"
    history: str | None = None


_LATER = completions.alias()
# Retention may have erased a conversation, and then there is nothing to go back to.
_STILL_KEPT = completions.c.session_id.is_(None) | exists().where(
    sessions.c.id == completions.c.session_id
)
_NEWEST = (
    select(completions)
    .where(_STILL_KEPT)
    .order_by(completions.c.asked_at.desc(), completions.c.id.desc())
    .limit(1)
)
_OPEN_END = _NEWEST.where(~exists().where(_LATER.c.follows == completions.c.id))


def add(conn: Connection, completion: Completion) -> None:
    conn.execute(insert(completions), structs.asdict(completion))


def change(conn: Connection, completion_id: str, /, **values: str | None) -> None:
    conn.execute(update(completions).filter_by(id=completion_id).values(values))


def miss(conn: Connection, completion_id: str) -> None:
    awaited = update(completions).filter_by(id=completion_id, delivery="awaited")
    conn.execute(awaited.values(delivery="missed"))


def withdraw(conn: Connection, refused: Completion) -> None:
    """A retry of it must not pass for one of an equal request that was answered before."""
    if conn.execute(delete(completions).filter_by(id=refused.id, turn_id=None)).rowcount:
        equal = update(completions).filter_by(asked=refused.asked, delivery="heard")
        conn.execute(equal.where(completions.c.id != refused.follows).values(asked=""))


def last_asked(conn: Connection, asked: str) -> Completion | None:
    return _first(conn, _NEWEST.where(completions.c.asked == asked))


def ending_in(conn: Connection, history: str) -> Completion | None:
    """The last request of a conversation that stands at exactly this history."""
    return _first(conn, _OPEN_END.where(completions.c.history == history))


def is_last(conn: Connection, completion_id: str) -> bool:
    return _first(conn, _OPEN_END.where(completions.c.id == completion_id)) is not None


def _first(conn: Connection, query: Executable) -> Completion | None:
    row = conn.execute(query).first()
    return Completion(*row) if row else None
