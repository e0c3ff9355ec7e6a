"""Sessions: a row for each conversation, kept in step with its events."""

from collections.abc import Iterable, Iterator
from functools import cache
from typing import Protocol

from msgspec import Struct, structs
from sqlalchemy import (
    ColumnElement,
    Connection,
    bindparam,
    exists,
    func,
    insert,
    literal_column,
    select,
    union_all,
    update,
)

from heddled.record import chain as proofs
from heddled.record.clock import Millis
from heddled.record.errors import NotFound
from heddled.record.events import ModelInvoked, OutcomeSettled, Status
from heddled.record.money import Micros
from heddled.record.sealing import Key
from heddled.store import keys
from heddled.store import search as full_text
from heddled.store.prepared import Prepared
from heddled.store.tables import erasures, events, sessions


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
    practice: bool = False
    unsure: int = 0
    refused: int = 0
    private: bool = False  # kept from viewers other than its caller
    parent: str | None = None
    root: str | None = None
    version: str | None = None
    calls_back: bool = False  # its key had a callback address when a message came
    source: str | None = None
    link: bytes | None = None
    pruned_to: int = 0
    number: int = 0
    is_new: bool = False  # not stored, so that no emptied session can begin its chain again

    @property
    def top(self) -> str:
        """The id of the conversation that someone began, which this one is or works for."""
        return self.root or self.id

    def first_link(self, key: Key) -> bytes:
        """Ties its events to who began it and where. Not to the agent, which can be renamed."""
        origin = (self.number, self.id, self.caller, self.channel, self.env, self.created_at)
        return proofs.vouch(key, "session", *origin, self.practice, self.parent, self.source)


class Reader(Protocol):
    """An account, or whoever is deciding a request."""

    @property
    def name(self) -> str: ...

    @property
    def role(self) -> str | None: ...


class Search(Struct, frozen=True):
    agent: str | None = None
    status: str | None = None
    channel: str | None = None
    caller: str | None = None
    words: str | None = None
    unsure: bool = False  # only those with an unknown outcome to settle
    refused: bool = False  # only those in which a rule did not let a call run
    since: Millis | None = None
    until: Millis | None = None
    before: str | None = None  # the id of the last session on the page before
    limit: int = 100
    reader: Reader | None = None  # only those that they may read
    top: bool = False  # only those that no other assistant began


# Not from a sequence, which would skip the numbers of writes that were rolled back.
_HIGHEST = union_all(
    select(func.max(sessions.c.number).label("number")), select(func.max(erasures.c.number))
).subquery()
_NEXT_NUMBER = select(func.coalesce(func.max(_HIGHEST.c.number), 0) + 1).scalar_subquery()
_INSERT = Prepared(insert(sessions).values(number=_NEXT_NUMBER).returning(sessions.c.number))
_BY_ID = Prepared(select(sessions).where(sessions.c.id == bindparam("id")))
_LOCKED = Prepared(select(sessions).where(sessions.c.id == bindparam("id")).with_for_update())
_LAST_SEQS = select(sessions.c.id, sessions.c.last_seq).where(
    sessions.c.id.in_(bindparam("ids", expanding=True))
)


def add(conn: Connection, session: Session) -> Session:
    row = structs.asdict(session)
    del row["number"], row["is_new"]
    return structs.replace(session, number=_INSERT.scalar(conn, row), is_new=True)


def get(conn: Connection, session_id: str, *, lock: bool = False) -> Session:
    row = (_LOCKED if lock else _BY_ID).first(conn, {"id": session_id})
    if row is None:
        raise missing(session_id)
    return Session(*row)


def call_back(conn: Connection, session_id: str) -> None:
    conn.execute(update(sessions).where(sessions.c.id == session_id).values(calls_back=True))


def pin(conn: Connection, child: Session, version: str) -> Session:
    """For its next turn."""
    conn.execute(update(sessions).where(sessions.c.id == child.id).values(version=version))
    return structs.replace(child, version=version)


def may_read(conn: Connection, session_id: str, reader: Reader) -> bool:
    return _may_read(reader.role).first(conn, {"id": session_id, "name": reader.name}) is not None


@cache
def _may_read(role: str | None) -> Prepared:
    """Every open stream asks twice a second."""
    readable = _readable_by(role, bindparam("name"))
    return Prepared(select(sessions.c.id).where(sessions.c.id == bindparam("id"), *readable))


def missing(session_id: str) -> NotFound:
    return NotFound(f"There is no conversation with the id '{session_id[:60]}'.")


def by_id(conn: Connection, ids: Iterable[str]) -> dict[str, Session]:
    """Without those that have been erased."""
    rows = conn.execute(select(sessions).where(sessions.c.id.in_(list(ids))))
    return {row.id: Session(*row) for row in rows}


def chain(conn: Connection, session: Session) -> list[Session]:
    """From the conversation that someone began, down to this one."""
    return [*chain(conn, get(conn, session.parent)), session] if session.parent else [session]


def relatives_ever_unsure(conn: Connection, session: Session) -> list[Session]:
    """The others under the same top that have had an unknown outcome, settled or not."""
    settled = exists().where(
        events.c.session_id == sessions.c.id, events.c.type == OutcomeSettled.type
    )
    query = select(sessions).where(
        (sessions.c.root == session.top) | (sessions.c.id == session.top),
        sessions.c.id != session.id,
        (sessions.c.unsure > 0) | settled,
    )
    return [Session(*row) for row in conn.execute(query)]


def relative_is_at_a_model(conn: Connection, session: Session) -> bool:
    """Then some of what is set aside under their common top is about to be given back."""
    latest = (events.c.session_id == sessions.c.id) & (events.c.seq == sessions.c.last_seq)
    query = (
        select(sessions.c.id)
        .join(events, latest)
        .where(sessions.c.root == session.top, sessions.c.id != session.id)
        .where(sessions.c.status == "running", events.c.type == ModelInvoked.type)
    )
    return conn.execute(query.limit(1)).first() is not None


def last_seqs(conn: Connection, ids: Iterable[str]) -> dict[str, int]:
    return {row.id: row.last_seq for row in conn.execute(_LAST_SEQS, {"ids": list(ids)})}


def find(conn: Connection, search: Search) -> list[Session]:
    """Newest first."""
    query = select(sessions).where(*_conditions(conn, search))
    query = query.order_by(sessions.c.number.desc()).limit(search.limit)
    return [Session(*row) for row in conn.execute(query)]


def with_status(
    conn: Connection, statuses: Iterable[Status], agent: str | None = None
) -> list[Session]:
    """All of them, newest first."""
    query = select(sessions).where(sessions.c.status.in_(list(statuses)))
    query = query.where(sessions.c.agent == agent) if agent else query
    return [Session(*row) for row in conn.execute(query.order_by(sessions.c.number.desc()))]


def count(conn: Connection, search: Search) -> int:
    return conn.execute(
        select(func.count()).select_from(sessions).where(*_conditions(conn, search))
    ).scalar_one()


def _readable_by(role: str | None, name: str | ColumnElement[str]) -> Iterator[ColumnElement[bool]]:
    """The one place that says who may read which conversations."""
    own = sessions.c.caller == name
    if role == "key":
        yield own & keys.within_reach(name, sessions.c.agent)
    elif role == "viewer":
        yield ~sessions.c.private | own


def _conditions(conn: Connection, search: Search) -> Iterator[ColumnElement[bool]]:
    if search.reader:
        yield from _readable_by(search.reader.role, search.reader.name)
    for name in ("agent", "status", "channel", "caller"):
        if value := getattr(search, name):
            yield sessions.c[name] == value
    if search.top:
        yield sessions.c.parent.is_(None)
    if search.unsure:
        yield sessions.c.unsure > literal_column("0")  # as a literal, or its index is not used
    if search.refused:
        yield sessions.c.refused > literal_column("0")
    if search.since is not None:
        yield sessions.c.created_at >= search.since
    if search.until is not None:
        yield sessions.c.created_at < search.until
    if search.before:
        last = sessions.alias()
        yield (
            sessions.c.number
            < select(last.c.number).where(last.c.id == search.before).scalar_subquery()
        )
    yield from full_text.conditions(conn, search.words or "")
