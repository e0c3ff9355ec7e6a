"""The full-text index on SQLite: an FTS5 table that keeps no copy of the text."""

from collections.abc import Mapping

from sqlalchemy import Connection, Select, column, insert, literal_column, select, table

from heddled.store.prepared import Prepared, driver

CREATE_TABLE = (
    "CREATE VIRTUAL TABLE search USING fts5"
    "(text, content='', columnsize=0, tokenize='unicode61 remove_diacritics 2')"
)
# A value in the column that has the table's name is a command.
_search = table("search", column("search"), column("rowid"), column("text"))
_INSERT = Prepared(insert(_search))
_PAGES_AT_ONCE = 500


def add(conn: Connection, texts: Mapping[int, str]) -> None:
    _INSERT.run(conn, *({"rowid": row, "text": text} for row, text in texts.items()))


def remove(conn: Connection, texts: Mapping[int, str]) -> None:
    rows = ({"search": "delete", "rowid": row, "text": text} for row, text in texts.items())
    _INSERT.run(conn, *rows)


def clear(conn: Connection) -> None:
    _INSERT.run(conn, {"search": "delete-all"})


def merge_some(conn: Connection, *, begin: bool) -> bool:
    """Removed words stay in the index until all its parts have been merged. False once they are."""
    raw, pages = driver(conn), -_PAGES_AT_ONCE if begin else _PAGES_AT_ONCE
    before = raw.total_changes
    raw.execute("INSERT INTO search(search, rank) VALUES('merge', ?)", [pages])
    return bool(raw.total_changes - before > 1)


def rows_with(phrase: str) -> Select[int]:
    matches = literal_column("search").op("MATCH")(f'"{phrase}"*')
    return select(_search.c.rowid).select_from(_search).where(matches)
