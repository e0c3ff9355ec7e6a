"""The loop that takes jobs, keeps their leases and lets them go."""

import asyncio
import itertools
import logging
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping, Sequence
from contextlib import asynccontextmanager, suppress

from heddled.record.clock import Clock
from heddled.record.errors import Unavailable
from heddled.record.ids import new_id
from heddled.store import jobs
from heddled.store.database import Store
from heddled.store.jobs import Job, LeaseLost, Wanted
from heddled.store.writer import Hand

logger = logging.getLogger(__name__)

# A handler finishes or postpones its job in its own last transaction. Once the event is set it
# returns as soon as it safely can, and the job goes to the next worker.
Handler = Callable[[Job, asyncio.Event], Awaitable[None]]

# Something to keep an eye on for as long as the worker runs. It is called every second.
Chore = Callable[[], Awaitable[None]]

MOST_AT_ONCE = 2500
# More room, for people's messages and for upkeep only.
_KEPT_FREE = 500
# Jobs are taken a few at a time, so a backlog waits in the database instead of in front of
# every step of the turns that are under way.
_AT_A_TIME = 16
# With fewer running than this and no backlog, a new turn is handed over as it is accepted.
_AT_EASE = 64
# How long a stop waits for actions that are under way. Docker kills after 10 s.
GRACE_S = 8
_POLL_S = 0.25
_HEARTBEAT_S = 1
_CHORE_S = 1
_LONGEST_RETRY_S = 300


class Worker:
    def __init__(
        self,
        store: Store,
        clock: Clock,
        handlers: Mapping[str, Handler],
        only: str = "",
        chores: Sequence[Chore] = (),
    ) -> None:
        """`only` limits it to the jobs whose ref starts so, as the command line needs."""
        self._store = store
        self._clock = clock
        self._handlers = handlers
        self._chores = chores
        self._wanted = Wanted(new_id("c" if only else jobs.FULL_TIME), tuple(handlers), only)
        self._running: dict[asyncio.Task[None], str] = {}  # with the id of each one's job
        self._stopping = asyncio.Event()
        self._hand = Hand(self._wanted.worker, self._start)
        self._behind = True

    @asynccontextmanager
    async def working(self) -> AsyncIterator[None]:
        taking = asyncio.create_task(self._take_jobs())
        beating = asyncio.create_task(self._keep_leases())
        doing = [asyncio.create_task(self._keep_doing(chore)) for chore in self._chores]
        self._store.hand = None if self._wanted.ref else self._hand
        try:
            yield
        finally:
            self._store.hand = None
            self._stopping.set()
            self._store.jobs_added.set()
            for chore in doing:  # one may be waiting for a server that never answers
                chore.cancel()
            await asyncio.gather(*doing, return_exceptions=True)
            await taking
            await self._wind_down()
            beating.cancel()
            with suppress(Unavailable):  # then the leases run out by themselves
                await self._store.write(jobs.leave, self._wanted.worker)

    async def _take_jobs(self) -> None:
        added = self._store.jobs_added
        while not self._stopping.is_set():
            expected = added.is_set()
            added.clear()
            try:
                await self._claim(expected)
            except Unavailable as error:
                logger.warning("No work can be started. %s", error)
                await self._wait_for_the_database()
            except Exception:
                logger.exception("Looking for work failed and will be tried again.")
                await self._wait_for_the_database()
            with suppress(TimeoutError):
                async with asyncio.timeout(_POLL_S):
                    await added.wait()

    async def _wait_for_the_database(self) -> None:
        # A job handed over after `running` is listed would be freed while it runs. So no more
        # are, and the first write waits for those that are on their way.
        self._behind = True
        self._hold_out_hand()
        while await self._pause(_HEARTBEAT_S):
            with suppress(Unavailable):
                await self._store.write(jobs.stay_alive, self._wanted.worker, self._clock.now())
                running = list(self._running.values())
                await self._store.write(jobs.keep_only, self._wanted.worker, running)
                break
        # Nobody could renew a lease meanwhile. The living get the time to, and keep their jobs.
        await self._pause(2 * _HEARTBEAT_S)

    async def _pause(self, seconds: float) -> bool:
        """False if the worker is stopping."""
        with suppress(TimeoutError):
            await asyncio.wait_for(self._stopping.wait(), seconds)
        return not self._stopping.is_set()

    async def _claim(self, expected: bool) -> None:
        wanted, room = self._wanted, MOST_AT_ONCE - len(self._running)
        ahead, crowd = min(room + _KEPT_FREE, _AT_A_TIME), min(room, _AT_A_TIME)
        claimed = []
        # An idle worker only reads, so it never holds up a writer.
        if expected or await self._store.look_up(jobs.any_free, wanted, self._clock.now()):
            claimed = await self._store.write(jobs.claim, wanted, self._clock.now(), ahead, crowd)
        self._behind = len(claimed) >= _AT_A_TIME
        if self._behind:
            self._store.jobs_added.set()
        for job in claimed:
            self._start(job)
        self._hold_out_hand()

    def _start(self, job: Job) -> None:
        if not self._stopping.is_set():  # or leaving frees it
            task = asyncio.create_task(self._run(job))
            self._running[task] = job.id
            task.add_done_callback(self._let_go)

    def _let_go(self, task: asyncio.Task[None]) -> None:
        del self._running[task]
        self._hold_out_hand()

    def _hold_out_hand(self) -> None:
        self._hand.room = 0 if self._behind else _AT_EASE - len(self._running)

    async def _run(self, job: Job) -> None:
        try:
            await self._handlers[job.kind](job, self._stopping)
        except LeaseLost:
            logger.warning("Another worker took over %s %s.", job.kind, job.ref)
        except Exception:
            logger.exception("Work on %s %s failed and will be tried again.", job.kind, job.ref)
            await self._try_later(job)

    async def _try_later(self, job: Job) -> None:
        wait_ms = 1000 * min(2 ** min(job.generation, 10), _LONGEST_RETRY_S)
        while not self._stopping.is_set():
            try:
                return await self._store.write(jobs.postpone, job, self._clock.now() + wait_ms)
            except Unavailable:
                await asyncio.sleep(_HEARTBEAT_S)
        return None

    async def _keep_doing(self, chore: Chore) -> None:
        while True:
            wait_s = _CHORE_S
            try:
                await chore()
            except Unavailable as error:
                logger.warning("A chore will be tried again. %s", error)
                wait_s *= 5
            except Exception:
                logger.exception("A chore failed and will be tried again.")
                wait_s *= 30
            await asyncio.sleep(wait_s)

    async def _keep_leases(self) -> None:
        for beat in itertools.count():
            if self._running or (beat % jobs.IDLE_BEAT_S == 0 and not self._wanted.ref):
                try:
                    await self._store.write(jobs.stay_alive, self._wanted.worker, self._clock.now())
                except Unavailable as error:
                    logger.warning("Leases cannot be renewed. %s", error)
                except Exception:
                    logger.exception("Renewing leases failed and will be tried again.")
            await asyncio.sleep(_HEARTBEAT_S)

    async def _wind_down(self) -> None:
        if self._running:
            _, late = await asyncio.wait(self._running, timeout=GRACE_S)
            for task in late:
                task.cancel()
            await asyncio.gather(*late, return_exceptions=True)
