"""The warm processes that run Python handlers.

A process serves one version of one handler for life. So an edit gets a fresh process, and two
actions share neither modules nor state.
"""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, nullcontext
from dataclasses import dataclass
from weakref import WeakValueDictionary

from heddled.definitions.home import Home
from heddled.definitions.values import Python
from heddled.record.calls import Json
from heddled.record.errors import Unavailable
from heddled.tools.attempt import Attempt
from heddled.tools.process import Worker

_Key = tuple[tuple[str, str], ...]


@dataclass(frozen=True)
class PoolLimits:
    workers: int = 64
    # Fewer than all, so that one action that hangs leaves room for the others.
    per_handler: int = 48
    # Of each of those, how many a crowd leaves to calls that a person is waiting for.
    kept_free: int = 4
    idle_s: float = 600
    # For the second and further idle processes of one handler, which a rush left behind.
    spare_idle_s: float = 30


class _Gate:
    """Lets so many calls through at once, and fewer of any one handler. The rest queue."""

    def __init__(self, most: int, per_handler: int) -> None:
        self._room = asyncio.Semaphore(max(1, most))
        self._per_handler = max(1, per_handler)
        self._shares: WeakValueDictionary[_Key, asyncio.Semaphore] = WeakValueDictionary()

    @asynccontextmanager
    async def passed(self, key: _Key) -> AsyncIterator[None]:
        async with self._shares.setdefault(key, asyncio.Semaphore(self._per_handler)), self._room:
            yield


class Pool:
    def __init__(self, home: Home, limits: PoolLimits) -> None:
        self._home = home
        self._limits = limits
        self._busy: dict[Worker, _Key] = {}
        self._idle: dict[Worker, tuple[_Key, asyncio.TimerHandle]] = {}  # longest idle first
        self._stopping: set[asyncio.Future[None]] = set()
        self._gate = _Gate(limits.workers, limits.per_handler)
        # A crowd queues at a narrower gate first, so its queue is never in front of a person.
        free = limits.kept_free
        self._crowd_gate = _Gate(limits.workers - free, limits.per_handler - free)
        self._growing = asyncio.Lock()
        self._closed = False

    async def call(self, config: Python, attempt: Attempt) -> Json:
        key = tuple((file.path, file.digest) for file in (config.handler, *config.modules))
        ahead = self._crowd_gate.passed(key) if attempt.context.in_crowd else nullcontext()
        async with ahead, self._gate.passed(key):
            worker = self._take_idle(key) or await self._grow(key)
            try:
                return await worker.call(config, attempt)
            finally:
                self._release(worker)

    async def aclose(self) -> None:
        self._closed = True
        for worker in [*self._idle, *self._busy]:
            self._retire(worker)
        if self._stopping:
            await asyncio.wait(self._stopping)

    def _take_idle(self, key: _Key) -> Worker | None:
        if self._closed:
            raise Unavailable("Heddled is shutting down.")
        for worker in reversed(self._idle_with(key)):
            if worker.ready:
                self._idle.pop(worker)[1].cancel()
                self._busy[worker] = key
                return worker
            self._retire(worker)
        return None

    async def _grow(self, key: _Key) -> Worker:
        # One at a time: each start holds up the event loop, and a process may come free meanwhile.
        async with self._growing:
            if worker := self._take_idle(key):
                return worker
            if len(self._busy) + len(self._idle) >= self._limits.workers:
                self._retire(next(iter(self._idle)))
            worker = Worker(self._home)
            self._busy[worker] = key
            try:
                await worker.start()
            except BaseException:
                self._release(worker)
                raise
            return worker

    def _release(self, worker: Worker) -> None:
        key = self._busy.pop(worker)
        if not worker.ready or self._closed:
            self._retire(worker)
            return
        # The one that came back last is used next, so it is the one that is kept warm.
        for spare in self._idle_with(key)[-1:]:
            self._idle[spare][1].cancel()
            self._rest(spare, key, self._limits.spare_idle_s)
        self._rest(worker, key, self._limits.idle_s)

    def _rest(self, worker: Worker, key: _Key, seconds: float) -> None:
        timer = asyncio.get_running_loop().call_later(seconds, self._retire, worker)
        self._idle[worker] = (key, timer)

    def _idle_with(self, key: _Key) -> list[Worker]:
        return [worker for worker, (its_key, _) in self._idle.items() if its_key == key]

    def _retire(self, worker: Worker) -> None:
        if worker in self._idle:
            self._idle.pop(worker)[1].cancel()
        stopped = worker.stop()
        self._stopping.add(stopped)
        stopped.add_done_callback(self._stopping.discard)
