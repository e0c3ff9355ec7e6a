"""Connections to PostgreSQL, and its failures in plain words.

Writers on every machine take turns under one lock, as they do on SQLite, so each operation
behaves alike on both. Readers never wait.
"""

import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

import psycopg
from psycopg import errors
from psycopg.abc import Buffer
from psycopg.adapt import Loader
from psycopg.conninfo import conninfo_to_dict
from psycopg.types.string import StrDumperUnknown
from sqlalchemy import Column, Connection, Integer, NullPool, Text, create_engine
from sqlalchemy.dialects.postgresql.base import PGCompiler, PGDDLCompiler
from sqlalchemy.exc import DBAPIError

from heddled.record.errors import Unavailable
from heddled.record.ids import new_id
from heddled.store.links import InDoubt, Link

Raw = psycopg.Connection[Any]

# So that a server that has gone silent is noticed in seconds. The address may say otherwise.
_DEFAULTS = {
    "application_name": "heddled",
    "connect_timeout": "5",
    "keepalives_idle": "5",
    "keepalives_interval": "2",
    "keepalives_count": "3",
    "tcp_user_timeout": "10000",
}
_LOCK = 0x68656464
_BEGIN_WRITING = (
    "BEGIN ISOLATION LEVEL READ COMMITTED; SET LOCAL lock_timeout = '1s';"
    f"SELECT pg_advisory_xact_lock({_LOCK}); SET LOCAL lock_timeout = '30s'"
)
# A process that froze in the middle of a write would hold up all the others.
_END_STALLED_WRITER = f"""
    SELECT pg_terminate_backend(pid) FROM pg_locks JOIN pg_stat_activity USING (pid)
    WHERE locktype = 'advisory' AND objid = {_LOCK} AND granted AND datname = current_database()
    AND wait_event_type = 'Client' AND state_change < now() - interval '8 s'
"""
_PATIENCE_S = 30


class Postgres:
    def __init__(self, url: str) -> None:
        self._url = url
        self._engine = create_engine(
            "postgresql+psycopg://",
            creator=self.connect_raw,
            poolclass=NullPool,
            isolation_level="AUTOCOMMIT",
            hide_parameters=True,
            use_native_hstore=False,
        )
        self._engine.dialect.ddl_compiler = _SortingByBytes
        self._engine.dialect.statement_compiler = _NumbersUncast

    def link(self) -> Link:
        return _Link(self)

    def connect(self) -> Connection:
        return self._engine.connect()

    def connect_raw(self) -> Raw:
        try:
            given = conninfo_to_dict(self._url)
        except psycopg.ProgrammingError:  # its words would quote the password
            raise Unavailable(
                "HEDDLED_DATABASE_URL is not of the form postgresql://USER:PASSWORD@HOST/DATABASE. "
                "In a password, write % as %25, @ as %40 and / as %2F."
            ) from None
        options: dict[str, Any] = {**_DEFAULTS, **given, "client_encoding": "utf8"}
        raw = psycopg.connect(autocommit=True, **options)
        if raw.info.parameter_status("server_encoding") != "UTF8":
            raw.close()
            raise Unavailable("The PostgreSQL database must be created with ENCODING 'UTF8'.")
        raw.adapters.register_dumper(str, _WithoutNul)
        raw.adapters.register_loader("numeric", _WholeNumber)
        return raw


class _Link(Link):
    largest_batch = 50  # past 64 savepoints in a transaction, PostgreSQL slows its readers

    def __init__(self, database: Postgres) -> None:
        self._database = database
        self._conn: Connection | None = None
        self._name, self._commits = new_id("l"), 0

    @contextmanager
    def transaction(self, *, writing: bool) -> Iterator[Connection]:
        with self.failures_in_words():
            conn = self._begin(writing)
            raw = _driver(conn)
            try:
                yield conn
            except BaseException:
                with suppress(psycopg.OperationalError):  # a lost connection rolls back by itself
                    raw.execute("ROLLBACK")
                raise
            if writing:
                self._commit(raw)
            else:
                raw.execute("COMMIT")

    def can_carry_on(self) -> bool:
        return self._conn is not None and _is_open(self._conn)

    @contextmanager
    def failures_in_words(self) -> Iterator[None]:
        try:
            yield
        except (DBAPIError, psycopg.Error) as error:
            cause = _cause(error.orig if isinstance(error, DBAPIError) else error)
            if cause is None:
                raise
            raise Unavailable(f"The PostgreSQL database cannot be used. {cause}") from error

    def close(self) -> None:
        if self._conn is not None:
            self._conn.invalidate()
            self._conn = None

    def _begin(self, writing: bool) -> Connection:
        if self._conn is not None and _is_open(self._conn):
            with suppress(psycopg.OperationalError):  # the server has restarted since last time
                _begin(_driver(self._conn), writing)
                return self._conn
        self.close()
        self._conn = self._database.connect()
        _begin(_driver(self._conn), writing)
        return self._conn

    def _commit(self, raw: Raw) -> None:
        """With a receipt, which says afterwards whether a commit whose answer was lost counts."""
        self._commits += 1
        if self._commits == 1:
            raw.execute("DELETE FROM receipts WHERE at < now() - interval '1 day'")
        try:
            raw.execute(
                f"INSERT INTO receipts VALUES ('{self._name}', {self._commits}, now()) "
                "ON CONFLICT (link) DO UPDATE SET number = excluded.number, at = excluded.at;"
                "COMMIT",
                prepare=False,
            )
        except psycopg.Error:
            if not raw.closed:
                raw.execute("ROLLBACK")
                raise
            if not self._has_receipt():
                raise

    def _has_receipt(self) -> bool:
        deadline = time.monotonic() + _PATIENCE_S
        while time.monotonic() < deadline:
            with suppress(DBAPIError, psycopg.OperationalError):
                raw = _driver(self._begin(writing=True))  # so the earlier transaction has ended
                query = "SELECT number FROM receipts WHERE link = %s"
                receipt = raw.execute(query, [self._name]).fetchone()
                raw.execute("ROLLBACK")
                return receipt == (self._commits,)
            time.sleep(0.2)
        raise InDoubt(
            "The PostgreSQL database went away in the middle of saving. "
            "Once it is back, look whether this was saved before you repeat it."
        )


def _begin(raw: Raw, writing: bool) -> None:
    if not writing:
        raw.execute("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY", prepare=False)
        return
    for _ in range(_PATIENCE_S):
        try:
            raw.execute(_BEGIN_WRITING, prepare=False)
            return
        except errors.LockNotAvailable:
            raw.execute("ROLLBACK")
            with suppress(errors.InsufficientPrivilege):  # it signed in as someone else
                raw.execute(_END_STALLED_WRITER)
    raise Unavailable("Another program is keeping the PostgreSQL database locked.")


def _driver(conn: Connection) -> Raw:
    raw = conn.connection.driver_connection
    assert isinstance(raw, psycopg.Connection)
    return raw


def _is_open(conn: Connection) -> bool:
    return not (conn.invalidated or _driver(conn).closed)


def _cause(error: BaseException | None) -> str | None:
    match error:
        case errors.DiskFull():
            return "Its disk is full. Free some space, then try again."
        case errors.InsufficientPrivilege():
            return "This user may not use it. Make the user the owner of the database."
        case errors.ReadOnlySqlTransaction():
            return "It is read-only. Point HEDDLED_DATABASE_URL at the primary server."
        case errors.ProgramLimitExceeded():
            return None
        case psycopg.OperationalError():
            return _connection_trouble(str(error))
    return None


def _connection_trouble(said: str) -> str:
    """The driver's own words can quote parts of the address, so they are not passed on."""
    if "authentication failed" in said or "no password supplied" in said or 'role "' in said:
        return "It refuses the user or the password in HEDDLED_DATABASE_URL."
    if "does not exist" in said:
        return "The database named in HEDDLED_DATABASE_URL does not exist. Create it first."
    if "pg_hba.conf" in said:
        return "It does not let this machine in. Add a line to its pg_hba.conf."
    if "too many" in said or "connection slots" in said:
        return "It has no room for another connection. Raise its max_connections."
    if "certificate" in said or "SSL was required" in said:
        return "A secure connection could not be made. Check sslmode and the certificate."
    return "It does not answer. Check that it runs, and the host in HEDDLED_DATABASE_URL."


class _SortingByBytes(PGDDLCompiler):
    """Ids and ranges of names must sort as they do on SQLite, whatever the server's language."""

    def get_column_specification(self, column: Column[Any], **options: Any) -> str:
        plain: str = super().get_column_specification(column, **options)  # type: ignore[no-untyped-call]
        is_text = isinstance(column.type, Text)
        return plain.replace(" TEXT", ' TEXT COLLATE "C"', 1) if is_text else plain


class _NumbersUncast(PGCompiler):
    """So that a number too large for a column is compared with it, instead of refused."""

    def render_bind_cast(self, type_: Any, dbapi_type: Any, sqltext: str) -> str:
        if isinstance(dbapi_type, Integer):
            return sqltext
        return str(super().render_bind_cast(type_, dbapi_type, sqltext))  # type: ignore[no-untyped-call]


class _WithoutNul(StrDumperUnknown):
    """PostgreSQL can neither keep nor look for that character."""

    def dump(self, obj: str) -> Buffer | None:
        return obj.replace("\0", "\ufffd").encode()


class _WholeNumber(Loader):
    """Sums come back as decimals, and every column that is summed holds whole numbers."""

    def load(self, data: Buffer) -> int:
        return int(bytes(data))
