"""A database in memory that is gone when it is closed, with the doors of the real one."""

import asyncio
import sqlite3
from collections.abc import Callable
from typing import Concatenate, ParamSpec, TypeVar

from sqlalchemy import Connection, NullPool, create_engine

from heddled.store.database import Store
from heddled.store.feed import Feed
from heddled.store.search_sqlite import CREATE_TABLE
from heddled.store.sqlite import driver, transaction
from heddled.store.tables import metadata
from heddled.store.writer import News

P = ParamSpec("P")
T = TypeVar("T")


class ScratchStores:
    """Hands out empty ones. They share their compiled statements, which is most of their cost."""

    def __init__(self) -> None:
        self._engine = create_engine(
            "sqlite://",
            creator=lambda: sqlite3.connect(":memory:", check_same_thread=False),
            poolclass=NullPool,
            isolation_level="AUTOCOMMIT",
            hide_parameters=True,
        )
        self._empty = self._engine.connect()
        metadata.create_all(self._empty)
        self._empty.exec_driver_sql(CREATE_TABLE)

    def open(self) -> Store:
        conn = self._engine.connect()
        driver(self._empty).backup(driver(conn))
        return _Scratch(conn)

    def close(self) -> None:
        self._empty.close()


class _Scratch(Store):
    """With no disk to wait for, it needs no threads."""

    def __init__(self, conn: Connection) -> None:
        self._conn = conn
        self.feed = Feed(self)
        self.jobs_added = asyncio.Event()
        self.listeners = []

    async def read(
        self, query: Callable[Concatenate[Connection, P], T], *args: P.args, **kwargs: P.kwargs
    ) -> T:
        return query(self._conn, *args, **kwargs)

    look_up = read

    async def write(
        self, change: Callable[Concatenate[Connection, P], T], *args: P.args, **kwargs: P.kwargs
    ) -> T:
        await asyncio.sleep(0)  # real conversations share this loop
        news = self._conn.info["news"] = News()
        with transaction(self._conn, writing=True):
            result = change(self._conn, *args, **kwargs)
        self._announce(news)
        return result

    async def aclose(self) -> None:
        await self.feed.aclose()
        self._conn.close()
