"""Turns: a row for each accepted message, with its status and the version that ran it."""

from msgspec import Struct, structs
from sqlalchemy import Connection, bindparam, func, insert, select, update

from heddled.record.errors import NotFound
from heddled.record.events import ENDED, Status
from heddled.store.prepared import Prepared
from heddled.store.tables import sessions, turns

# The `request_hash` of a turn that is kept only for its idempotency key.
ERASED = "erased"


class Turn(Struct, frozen=True):
    id: str
    session_id: str
    first_seq: int
    status: Status = "queued"
    version: str | None = None
    idempotency_key: str | None = None
    request_hash: str | None = None
    awaited: bool = True


_INSERT = Prepared(insert(turns))
_UPDATE = Prepared(update(turns).where(turns.c.id == bindparam("turn")))
_BY_ID = Prepared(select(turns).where(turns.c.id == bindparam("turn")))
_BY_KEY = select(turns).where(turns.c.idempotency_key == bindparam("key"))
_OF_SESSION = (
    select(turns).where(turns.c.session_id == bindparam("session")).order_by(turns.c.first_seq)
)


def add(conn: Connection, turn: Turn) -> None:
    _INSERT.run(conn, structs.asdict(turn))


def change(conn: Connection, turn_id: str, **values: str | bool) -> None:
    _UPDATE.run(conn, {"turn": turn_id, **values})


def get(conn: Connection, turn_id: str) -> Turn:
    row = _BY_ID.first(conn, {"turn": turn_id})
    if row is None:
        raise NotFound(f"There is no turn with the id '{turn_id[:60]}'.")
    return Turn(*row)


def with_key(conn: Connection, idempotency_key: str) -> Turn | None:
    row = conn.execute(_BY_KEY, {"key": idempotency_key}).first()
    return Turn(*row) if row else None


def of_session(conn: Connection, session_id: str) -> list[Turn]:
    return [Turn(*row) for row in conn.execute(_OF_SESSION, {"session": session_id})]


def unfinished(conn: Connection, session_id: str) -> list[Turn]:
    return [turn for turn in of_session(conn, session_id) if turn.status not in ENDED]


def count_queued(conn: Connection, session_id: str) -> int:
    queued = (turns.c.session_id == session_id) & (turns.c.status == "queued")
    return conn.execute(select(func.count()).where(queued)).scalar_one()


def current(conn: Connection, session_id: str) -> Turn:
    """The turn that is running or is next to run; when all have ended, the last."""
    every = of_session(conn, session_id)
    return next((turn for turn in every if turn.status not in ENDED), every[-1])


def last_versions(conn: Connection, session_ids: list[str]) -> dict[str, str]:
    """Of each session, the version of its latest turn that has started."""
    ran = select(turns.c.session_id, turns.c.version).where(
        turns.c.session_id.in_(session_ids), turns.c.version.is_not(None)
    )
    return {row.session_id: row.version for row in conn.execute(ran.order_by(turns.c.first_seq))}


def at_the_top(conn: Connection, turn_id: str) -> Turn:
    """The turn that someone is waiting for: this one, or the one whose agent asked its agent."""
    turn = get(conn, turn_id)
    root = conn.scalar(select(sessions.c.root).where(sessions.c.id == turn.session_id))
    return current(conn, root) if root else turn


def versions_of(conn: Connection, session_id: str) -> dict[str, str | None]:
    return {turn.id: turn.version for turn in of_session(conn, session_id)}
