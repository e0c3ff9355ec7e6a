"""`read(fn)` and `write(fn)`: the only two doors to the database."""

import asyncio
import queue
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from typing import Concatenate, ParamSpec, TypeVar

from sqlalchemy import Connection

from heddled.record.events import Event
from heddled.record.sealing import Key
from heddled.store.addresses import Address, database_at
from heddled.store.feed import Feed, Hint
from heddled.store.links import Link
from heddled.store.migrate import migrate
from heddled.store.writer import Hand, News, Writer

P = ParamSpec("P")
T = TypeVar("T")

_READERS = 4
_JOBS_ADDED = Hint(session_id="")


class Store:
    """Made and used on one event loop."""

    hand: Hand | None = None

    def __init__(
        self, address: Address, before_migration: Callable[[], object] | None = None
    ) -> None:
        self.address = address
        self._database = database_at(address)
        link = self._database.link()
        try:
            migrate(link, before_migration)
        except BaseException:
            link.close()
            raise
        self.feed = Feed(self)
        self.jobs_added = asyncio.Event()
        # Each hears of this process's events, on the loop, so it must only take a note.
        self.listeners: list[Callable[[list[Event]], None]] = []
        self._writer = Writer(link, self._announce)
        self._readers = ThreadPoolExecutor(_READERS, "heddled-reader")
        self._idle: queue.SimpleQueue[Link] = queue.SimpleQueue()

    async def read(
        self, query: Callable[Concatenate[Connection, P], T], *args: P.args, **kwargs: P.kwargs
    ) -> T:
        """Runs `query` on one consistent snapshot."""
        return await asyncio.get_running_loop().run_in_executor(
            self._readers, self._read, lambda conn: query(conn, *args, **kwargs)
        )

    async def look_up(
        self, query: Callable[Concatenate[Connection, P], T], *args: P.args, **kwargs: P.kwargs
    ) -> T:
        """A `read` of one row by an index. SQLite finds that sooner than a thread can be woken."""
        if isinstance(self.address, str):
            return await self.read(query, *args, **kwargs)
        return self._read(lambda conn: query(conn, *args, **kwargs))

    async def write(
        self, change: Callable[Concatenate[Connection, P], T], *args: P.args, **kwargs: P.kwargs
    ) -> T:
        """Runs `change` whole or not at all, and returns once it is on disk."""
        result: T = await self._writer.submit(lambda conn: change(conn, *args, **kwargs), self.hand)
        return result

    @contextmanager
    def in_touch_with_others(self, key: Key) -> Iterator[None]:
        """On PostgreSQL, other processes hear of jobs, events and drafts at once."""
        if not isinstance(self.address, str):
            yield
            return
        from heddled.store.relay import Relay

        with closing(Relay(self.address, key, self._hear)) as relay:
            self.feed.tell_others = relay.tell
            try:
                yield
            finally:
                self.feed.tell_others = None

    async def aclose(self) -> None:
        await self.feed.aclose()
        self._readers.shutdown()
        while not self._idle.empty():
            self._idle.get().close()
        self._writer.close()

    def _read(self, query: Callable[[Connection], T]) -> T:
        try:
            link = self._idle.get_nowait()
        except queue.Empty:
            link = self._database.link()
        try:
            with link.transaction(writing=False) as conn:
                return query(conn)
        finally:
            self._idle.put(link)

    def _announce(self, news: News) -> None:
        self.feed.publish(news.events)
        for listener in self.listeners:
            listener(news.events)
        if news.hand:
            for job in news.handed:
                news.hand.take(job)
        if news.jobs:
            self.jobs_added.set()
            if self.feed.tell_others:
                self.feed.tell_others(_JOBS_ADDED)

    def _hear(self, hint: Hint) -> None:
        if hint == _JOBS_ADDED:
            self.jobs_added.set()
        else:
            self.feed.hear(hint)
