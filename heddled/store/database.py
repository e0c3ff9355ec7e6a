"""`read(fn)` and `write(fn)`: the only two doors to the database."""

import asyncio
import queue
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Concatenate, ParamSpec, TypeVar

from sqlalchemy import Connection

from heddled.record.events import Event
from heddled.store.feed import Feed
from heddled.store.migrate import migrate
from heddled.store.sqlite import failures_in_words, open_engine, transaction
from heddled.store.writer import News, Writer

P = ParamSpec("P")
T = TypeVar("T")

_READERS = 4


class Store:
    """Made and used on one event loop."""

    def __init__(self, path: Path) -> None:
        self._engine = open_engine(path)
        with failures_in_words():
            conn = self._engine.connect()
            migrate(conn)
        self.feed = Feed(self)
        self.jobs_added = asyncio.Event()
        # Each hears of this process's events, on the loop, so it must only take a note.
        self.listeners: list[Callable[[list[Event]], None]] = []
        self._writer = Writer(conn, self._announce)
        self._readers = ThreadPoolExecutor(_READERS, "heddled-reader")
        self._idle: queue.SimpleQueue[Connection] = queue.SimpleQueue()

    async def read(
        self, query: Callable[Concatenate[Connection, P], T], *args: P.args, **kwargs: P.kwargs
    ) -> T:
        """Runs `query` on one consistent snapshot."""
        return await asyncio.get_running_loop().run_in_executor(
            self._readers, self._read, lambda conn: query(conn, *args, **kwargs)
        )

    async def write(
        self, change: Callable[Concatenate[Connection, P], T], *args: P.args, **kwargs: P.kwargs
    ) -> T:
        """Runs `change` whole or not at all, and returns once it is on disk."""
        result: T = await self._writer.submit(lambda conn: change(conn, *args, **kwargs))
        return result

    async def aclose(self) -> None:
        await self.feed.aclose()
        self._readers.shutdown()
        while not self._idle.empty():
            self._idle.get().close()
        self._writer.close()

    def _read(self, query: Callable[[Connection], T]) -> T:
        with failures_in_words():
            try:
                conn = self._idle.get_nowait()
            except queue.Empty:
                conn = self._engine.connect()
            try:
                with transaction(conn, writing=False):
                    return query(conn)
            finally:
                self._idle.put(conn)

    def _announce(self, news: News) -> None:
        self.feed.publish(news.events)
        for listener in self.listeners:
            listener(news.events)
        if news.jobs:
            self.jobs_added.set()
