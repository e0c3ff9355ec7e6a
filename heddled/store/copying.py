"""Copying a whole database, within one kind or from one kind to the other."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from sqlalchemy import Connection, MetaData, Table, delete, func, insert, select, tuple_

from heddled.record.errors import Conflict
from heddled.store import log, search
from heddled.store.addresses import Address, address_of, database_at
from heddled.store.migrate import HEAD, migrate, revision, upgrade
from heddled.store.sqlite import failures_in_words
from heddled.store.tables import accounts, metadata, sessions

__all__ = ["address_of", "is_in_use", "load", "snapshot", "transaction_on"]

_ROWS_AT_ONCE = 200


def snapshot(address: Address, to: Path) -> None:
    """Writes the database as it is at one moment, as a new SQLite file. Work goes on meanwhile."""
    to.touch(0o600)
    if isinstance(address, Path):
        read_only = f"{address.resolve().as_uri()}?mode=ro"
        with failures_in_words(), closing(sqlite3.connect(read_only, uri=True)) as raw:
            raw.execute("VACUUM INTO ?", [str(to)])
        return
    with transaction_on(address) as source, transaction_on(to, writing=True) as target:
        found = revision(source) or HEAD
        upgrade(target, to=found)
        # Before a migration the tables are not yet as this release declares them.
        _copy(source, target, metadata if found == HEAD else _tables_in(target))
        if found == HEAD:
            _index_again(target)
    with closing(sqlite3.connect(to)) as raw:
        raw.execute("PRAGMA journal_mode=DELETE")


def load(path: Path, url: str, *, replace: bool) -> None:
    """Fills a PostgreSQL database from a SQLite file, whole or not at all."""
    with closing(database_at(path).link()) as link:
        migrate(link)
        with link.transaction(writing=False) as source:
            fill(source, url, replace=replace)


def fill(source: Connection, url: str, *, replace: bool) -> None:
    with transaction_on(url, writing=True) as target:
        upgrade(target)
        if is_in_use(target) and not replace:
            raise Conflict("That PostgreSQL database already holds a Heddled. Name an empty one.")
        for table in metadata.sorted_tables:
            target.execute(delete(table))
        _copy(source, target, metadata)
        for table in metadata.sorted_tables:
            _count_on(target, table)
        _index_again(target)


def is_in_use(conn: Connection) -> bool:
    tables = (accounts, sessions) if revision(conn) else ()
    return any(conn.scalar(select(1).select_from(table).limit(1)) for table in tables)


@contextmanager
def transaction_on(address: Address, *, writing: bool = False) -> Iterator[Connection]:
    """On a connection of its own, and without migrating."""
    with closing(database_at(address).link()) as link, link.transaction(writing=writing) as conn:
        yield conn


def _copy(source: Connection, target: Connection, schema: MetaData) -> None:
    for table in schema.sorted_tables:
        for rows in _pages(source, table):
            target.execute(insert(table), rows)


def _pages(conn: Connection, table: Table) -> Iterator[list[dict[str, object]]]:
    """By key, so that neither side holds more than a page."""
    key = tuple_(*table.primary_key)
    first = page = select(table).order_by(*table.primary_key).limit(_ROWS_AT_ONCE)
    while rows := [dict(row) for row in conn.execute(page).mappings()]:
        yield rows
        page = first.where(key > tuple(rows[-1][column.name] for column in table.primary_key))


def _tables_in(conn: Connection) -> MetaData:
    found = MetaData()
    found.reflect(
        conn, only=lambda name, _: not name.startswith(("search", "knowledge", "alembic"))
    )
    return found


def _count_on(conn: Connection, table: Table) -> None:
    if (counter := table.autoincrement_column) is not None:
        sequence = func.pg_get_serial_sequence(table.name, counter.name)
        conn.execute(select(func.setval(sequence, func.coalesce(func.max(counter), 0) + 1, False)))


def _index_again(conn: Connection) -> None:
    search.clear(conn)
    for rows in _pages(conn, sessions):
        for row in rows:
            search.index(conn, int(str(row["number"])), log.read(conn, str(row["id"])))
