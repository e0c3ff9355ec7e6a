"""Sessions: a row for each conversation, kept in step with its events."""

from collections.abc import Iterable

from msgspec import Struct, structs
from sqlalchemy import Connection, bindparam, exists, func, insert, or_, select

from heddled.record.clock import Millis
from heddled.record.errors import BadInput, NotFound
from heddled.record.events import MessageReceived, MessageSent, Status
from heddled.record.money import Micros
from heddled.store.tables import events, sessions


class Session(Struct, frozen=True):
    id: str
    agent: str
    channel: str
    caller: str | None  # None on the command line
    env: str
    title: str = ""
    status: Status = "queued"
    last_seq: int = 0
    cost: Micros = 0
    tokens: int = 0
    created_at: Millis = 0
    updated_at: Millis = 0
    hiding: str | None = None


class Search(Struct, frozen=True):
    agent: str | None = None
    status: str | None = None
    channel: str | None = None
    caller: str | None = None
    words: str | None = None
    before: str | None = None  # the id of the last session on the page before
    limit: int = 100


_LONGEST_SEARCH = 200

_INSERT = insert(sessions)
_BY_ID = select(sessions).where(sessions.c.id == bindparam("id"))
_LOCKED = _BY_ID.with_for_update()
_LAST_SEQS = select(sessions.c.id, sessions.c.last_seq).where(
    sessions.c.id.in_(bindparam("ids", expanding=True))
)


def add(conn: Connection, session: Session) -> None:
    conn.execute(_INSERT, structs.asdict(session))


def get(conn: Connection, session_id: str, *, lock: bool = False) -> Session:
    row = conn.execute(_LOCKED if lock else _BY_ID, {"id": session_id}).first()
    if row is None:
        raise missing(session_id)
    return Session(*row)


def missing(session_id: str) -> NotFound:
    return NotFound(f"There is no conversation with the id '{session_id[:60]}'.")


def last_seqs(conn: Connection, ids: Iterable[str]) -> dict[str, int]:
    return {row.id: row.last_seq for row in conn.execute(_LAST_SEQS, {"ids": list(ids)})}


def find(conn: Connection, search: Search) -> list[Session]:
    """Newest first."""
    query = select(sessions).order_by(sessions.c.id.desc()).limit(search.limit)
    for name in ("agent", "status", "channel", "caller"):
        if value := getattr(search, name):
            query = query.where(sessions.c[name] == value)
    if search.before:
        query = query.where(sessions.c.id < search.before)
    if len(search.words or "") > _LONGEST_SEARCH:
        raise BadInput(f"A search is at most {_LONGEST_SEARCH} characters.")
    for word in (search.words or "").split():
        said = exists().where(
            events.c.session_id == sessions.c.id,
            events.c.type.in_((MessageReceived.type, MessageSent.type)),
            func.casefold(func.json_extract(events.c.payload, "$.text")).contains(
                word.casefold(), autoescape=True
            ),
        )
        query = query.where(or_(sessions.c.id == word, said))
    return [Session(*row) for row in conn.execute(query)]
