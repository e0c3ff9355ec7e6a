"""Statements that every turn runs. They are written with SQLAlchemy and compiled once.

Running one through SQLAlchemy costs several times what the database needs for it, so these go
straight to the driver.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from sqlalchemy import Boolean, Connection, Delete, Insert, Select, Update
from sqlalchemy.sql.compiler import SQLCompiler

Values = Mapping[str, object]


def driver(conn: Connection) -> Any:
    """The connection of `sqlite3` or of `psycopg`. Both have `execute`, which gives a cursor."""
    return conn.connection.driver_connection


@dataclass(frozen=True)
class _Compiled:
    sql: str
    given: Values  # the values that the statement itself holds
    # SQLite's driver lets go of the interpreter for each value that is given by name.
    order: Sequence[str] | None

    def filled(self, values: Values) -> Values | list[object]:
        every = {**self.given, **values} if self.given else values
        return every if self.order is None else [every[name] for name in self.order]


class Prepared:
    """For a statement without `IN` lists. Values are given by column or by `bindparam` name."""

    def __init__(self, statement: Select[*tuple[Any, ...]] | Insert | Update | Delete) -> None:
        self._statement = statement
        # An insert or an update names the columns that it is given values for.
        self._by_names: dict[tuple[str, ...], _Compiled] = {}
        columns = enumerate(statement.exported_columns)
        self._flags = [at for at, column in columns if isinstance(column.type, Boolean)]

    def rows(self, conn: Connection, values: Values) -> list[Sequence[Any]]:
        compiled = self._compiled(conn, values)
        found: list[Sequence[Any]]
        found = driver(conn).execute(compiled.sql, compiled.filled(values)).fetchall()
        return [self._with_flags(row) for row in found] if self._flags else found

    def first(self, conn: Connection, values: Values) -> Sequence[Any] | None:
        return next(iter(self.rows(conn, values)), None)

    def scalar(self, conn: Connection, values: Values) -> Any:
        row = self.first(conn, values)
        return row[0] if row else None

    def run(self, conn: Connection, *each: Values) -> int:
        """Once for each set of values. Returns how many rows it changed."""
        compiled = self._compiled(conn, each[0])
        if len(each) == 1:
            cursor = driver(conn).execute(compiled.sql, compiled.filled(each[0]))
        else:
            cursor = driver(conn).cursor()
            cursor.executemany(compiled.sql, map(compiled.filled, each))
        changed: int = cursor.rowcount
        return changed

    def _compiled(self, conn: Connection, values: Values) -> _Compiled:
        names = (conn.dialect.name, *values)
        if names not in self._by_names:
            compiled = self._statement.compile(dialect=conn.dialect, column_keys=list(values))
            assert isinstance(compiled, SQLCompiler)
            binds = compiled.bind_names.items()
            given = {name: bind.effective_value for bind, name in binds if not bind.required}
            self._by_names[names] = _Compiled(str(compiled), given, compiled.positiontup)
        return self._by_names[names]

    def _with_flags(self, row: Sequence[Any]) -> list[Any]:
        values = list(row)
        for at in self._flags:
            values[at] = None if values[at] is None else bool(values[at])
        return values
