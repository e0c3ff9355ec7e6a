"""The one thread that writes. It commits whatever is queued together, then answers."""

import asyncio
import queue
import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from sqlalchemy import Connection

from heddled.record.events import Event
from heddled.store.links import Link
from heddled.store.prepared import driver


@dataclass
class Hand:
    """A worker in this process holds it out. A job put in it needs no commit to be claimed."""

    worker: str
    take: Callable[[Any], None]  # called with the job, on the loop, once it is on disk
    room: int = 0


@dataclass
class News:
    """What a write has to tell the rest of this process, once it is on disk."""

    events: list[Event] = field(default_factory=list)
    jobs: bool = False
    hand: Hand | None = None
    handed: list[Any] = field(default_factory=list)


def news(conn: Connection) -> News:
    current: News = conn.info["news"]
    return current


@dataclass
class _Write:
    change: Callable[[Connection], Any]
    answer: asyncio.Future[Any]
    news: News = field(default_factory=News)
    result: Any = None
    error: Exception | None = None


class Writer:
    def __init__(self, link: Link, announce: Callable[[News], None]) -> None:
        self._link = link
        self._announce = announce
        self._loop = asyncio.get_running_loop()
        self._queue: queue.SimpleQueue[_Write | None] = queue.SimpleQueue()
        self._thread = threading.Thread(target=self._work, name="heddled-writer", daemon=True)
        self._thread.start()

    def submit(self, change: Callable[[Connection], Any], hand: Hand | None) -> asyncio.Future[Any]:
        write = _Write(change, self._loop.create_future(), News(hand=hand))
        self._queue.put(write)
        return write.answer

    def close(self) -> None:
        self._queue.put(None)
        self._thread.join()
        self._link.close()

    def _work(self) -> None:
        while True:
            taken = [self._queue.get()]
            while len(taken) < self._link.largest_batch and not self._queue.empty():
                taken.append(self._queue.get())
            batch = [write for write in taken if write is not None]
            if batch:
                self._commit(batch)
                self._loop.call_soon_threadsafe(self._answer, batch)
            if len(batch) < len(taken):
                return

    def _commit(self, batch: list[_Write]) -> None:
        try:
            with self._link.transaction(writing=True) as conn:
                for write in batch:
                    self._apply(conn, write)
        except Exception as error:  # noqa: BLE001 - raised again in each caller
            for write in batch:
                write.error = error

    def _apply(self, conn: Connection, write: _Write) -> None:
        raw = driver(conn)
        conn.info["news"] = write.news
        raw.execute("SAVEPOINT one")
        try:
            with self._link.failures_in_words():
                write.result = write.change(conn)
        except Exception as error:
            if not self._link.can_carry_on():  # as after a full disk, or a lost connection
                raise
            write.error = error
            raw.execute("ROLLBACK TO one")
        raw.execute("RELEASE one")

    def _answer(self, batch: list[_Write]) -> None:
        for write in batch:
            if write.error is None:
                self._announce(write.news)
            if write.answer.cancelled():
                continue
            if write.error is None:
                write.answer.set_result(write.result)
            else:
                write.answer.set_exception(write.error)
