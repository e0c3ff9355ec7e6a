"""Lets all of a process's SQLite databases share the SQL that SQLAlchemy has compiled.

It keeps that for each engine, and a short test would spend a third of its time filling it.
"""

from contextlib import contextmanager

from sqlalchemy import Engine, event


@contextmanager
def compiled_once():
    compiled, dialects = {}, {}

    def share(conn):
        if conn.dialect.name == "sqlite":
            conn.dialect = dialects.setdefault("sqlite", conn.dialect)  # part of each key
            conn.execution_options(compiled_cache=compiled)

    event.listen(Engine, "engine_connect", share)
    yield
    event.remove(Engine, "engine_connect", share)
