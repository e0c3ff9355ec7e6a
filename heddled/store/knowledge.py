"""The index of documents. It holds only what is sealed or hashed under the key.

All of it can be made again from the disk, so its tables are not among those that are copied.
"""

from collections.abc import Collection, Sequence

from msgspec import Struct
from sqlalchemy import (
    BigInteger,
    Column,
    Connection,
    LargeBinary,
    MetaData,
    Table,
    Text,
    delete,
    func,
    insert,
    select,
    update,
)

from heddled.record.clock import Millis
from heddled.store import jobs, knowledge_words, tables
from heddled.store.prepared import Prepared

KNOWLEDGE_JOB = "knowledge"

_schema = MetaData()
_sources = Table(
    "knowledge_sources",
    _schema,
    Column("id", Text, primary_key=True),
    *(Column(name, Text) for name in ("path", "listing", "trouble")),
    *(Column(name, BigInteger) for name in ("asked", "answered", "waiting", "wanted_at")),
    *(Column(name, BigInteger) for name in ("documents", "unreadable", "passages")),
)
_documents = Table(
    "knowledge_documents",
    _schema,
    Column("id", Text, primary_key=True),
    *(Column(name, Text) for name in ("source", "stamp")),
    Column("passages", BigInteger),
    Column("about", LargeBinary),
)
_passages = Table(
    "knowledge_passages",
    _schema,
    Column("id", BigInteger, primary_key=True),
    Column("document", Text),
    Column("sealed", LargeBinary),
)
_ADD_PASSAGE = Prepared(insert(_passages))


class Source(Struct, frozen=True):
    """A file or a folder that some agent names. Those that name the same one share its index."""

    id: str
    path: str
    listing: str = ""  # a digest of what the disk held when it was last read in full
    trouble: str = ""
    asked: int = 1  # goes up when someone knows that the disk has changed
    answered: int = 0  # what `asked` was when the last finished reading began
    waiting: int = 0  # documents that the present reading has still to do
    wanted_at: Millis = 0
    documents: int = 0
    unreadable: int = 0
    passages: int = 0

    @property
    def behind(self) -> bool:
        return self.asked != self.answered or self.waiting > 0


class Portion(Struct, frozen=True):
    """Some passages of a document: a long one is written in several, so that turns get between."""

    document: str
    about: bytes
    offset: int
    passages: Sequence[tuple[bytes, str]]  # each sealed, with its terms
    stamp: str  # empty until the last, so that a half-written document is read again


class Stored(Struct, frozen=True):
    id: int
    document: str
    stamp: str
    about: bytes
    sealed: bytes


def get(conn: Connection, ids: Collection[str]) -> dict[str, Source]:
    rows = conn.execute(select(_sources).where(_sources.c.id.in_(ids))).mappings()
    return {row["id"]: Source(**row) for row in rows}


def followed(conn: Connection) -> set[str]:
    """Those that have both their row and their job."""
    refs = select(tables.jobs.c.ref).where(tables.jobs.c.kind == KNOWLEDGE_JOB)
    return set(conn.scalars(select(_sources.c.id).where(_sources.c.id.in_(refs))))


def ask(conn: Connection, paths: dict[str, str], now: Millis) -> None:
    """Has these sources, given by id, read at once."""
    for source, path in paths.items():
        again = update(_sources).filter_by(id=source)
        if not conn.execute(again.values(asked=_sources.c.asked + 1, wanted_at=now)).rowcount:
            new = Source(source, path, wanted_at=now)
            conn.execute(insert(_sources), {f: getattr(new, f) for f in new.__struct_fields__})
        jobs.add(conn, KNOWLEDGE_JOB, source, now)


def note(conn: Connection, /, source: str, **values: object) -> None:
    conn.execute(update(_sources).filter_by(id=source).values(**values))


def recount(conn: Connection, source: str) -> None:
    held = _documents.c.passages
    figures = select(func.count(), func.count().filter(held == 0), func.sum(held))
    every, unreadable, passages = conn.execute(figures.filter_by(source=source)).one()
    counts = {"documents": every - unreadable, "passages": int(passages or 0)}
    note(conn, source, unreadable=unreadable, **counts)


def stamps(conn: Connection, source: str) -> dict[str, str]:
    rows = conn.execute(select(_documents.c.id, _documents.c.stamp).filter_by(source=source))
    return {row.id: row.stamp for row in rows}


def documents_of(conn: Connection, source: str) -> list[tuple[str, int, bytes]]:
    wanted = select(_documents.c.id, _documents.c.passages, _documents.c.about)
    return [(r.id, r.passages, r.about) for r in conn.execute(wanted.filter_by(source=source))]


def add(conn: Connection, source: str, portions: Sequence[Portion]) -> None:
    remove(conn, [each.document for each in portions if not each.offset])
    last = conn.scalar(select(func.max(_passages.c.id))) or 0
    rows: list[dict[str, object]] = []
    terms: dict[int, str] = {}
    for portion in portions:
        for sealed, words in portion.passages if _extend(conn, source, portion) else ():
            last += 1
            rows.append({"id": last, "document": portion.document, "sealed": sealed})
            terms[last] = words
    if rows:
        _ADD_PASSAGE.run(conn, *rows)
        knowledge_words.add(conn, terms)


def remove(conn: Connection, documents: Collection[str]) -> None:
    theirs = _passages.c.document.in_(documents)
    knowledge_words.remove(conn, list(conn.scalars(select(_passages.c.id).where(theirs))))
    conn.execute(delete(_passages).where(theirs))
    conn.execute(delete(_documents).where(_documents.c.id.in_(documents)))


def drop(conn: Connection, source: str) -> None:
    remove(conn, list(stamps(conn, source)))
    conn.execute(delete(_sources).filter_by(id=source))


def passages(conn: Connection, source: str, ids: Collection[int]) -> list[Stored]:
    columns = (_passages.c.id, _documents.c.id, _documents.c.stamp, _documents.c.about)
    joined = select(*columns, _passages.c.sealed).join_from(
        _passages, _documents, _passages.c.document == _documents.c.id
    )
    rows = conn.execute(joined.add_columns(_documents.c.source).where(_passages.c.id.in_(ids)))
    # Asked to test the source, SQLite would go through all of its documents.
    return [Stored(*row[:-1]) for row in rows if row.source == source]


def _extend(conn: Connection, source: str, portion: Portion) -> bool:
    """False if another reader has begun the same document again meanwhile."""
    values = {"stamp": portion.stamp, "passages": portion.offset + len(portion.passages)}
    if portion.offset:
        so_far = update(_documents).filter_by(id=portion.document, passages=portion.offset)
        return bool(conn.execute(so_far.values(values)).rowcount)
    new = {"id": portion.document, "source": source, "about": portion.about}
    conn.execute(insert(_documents), {**new, **values})
    return True
