"""Keeps each source's index up to date. A source has one job, so one worker looks after it."""

import asyncio
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING

from sqlalchemy import Connection

from heddled.definitions.catalogue import Catalogue
from heddled.definitions.home import Home
from heddled.knowledge import seals
from heddled.store import jobs, knowledge, publications
from heddled.store.jobs import Job
from heddled.store.knowledge import Source
from heddled.turns.engine import Engine
from heddled.turns.versions import VersionUnusable

if TYPE_CHECKING:
    from heddled.knowledge.indexing import Indexer, Write

LOOK_EVERY_MS = 15_000
_ROLL_CALL_MS = 5_000
# So that a typo in an agent's file, soon put right, does not cost its index.
KEPT_UNWANTED_MS = 3_600_000
# A slow disk is looked at less often: for at most a fiftieth of the time.
_REST = 50


class _Stopping(Exception):
    """The worker is, and the next one carries on from here."""


class Follower:
    def __init__(self, engine: Engine, home: Home, catalogue: Catalogue) -> None:
        self._engine = engine
        self._home = home
        self._catalogue = catalogue
        self._roll_call_at = 0

    async def notice_sources(self) -> None:
        """Only reads, unless an agent names a source that has no index yet."""
        store, now = self._engine.store, self._engine.clock.now()
        if now >= self._roll_call_at:
            self._roll_call_at = now + _ROLL_CALL_MS
            if new := await store.read(self._unfollowed):
                await store.write(knowledge.ask, new, now)

    async def follow(self, job: Job, stopping: asyncio.Event) -> None:
        engine, now = self._engine, self._engine.clock.now()
        source = (await engine.store.read(knowledge.get, [job.ref])).get(job.ref)
        if source is None:  # the job came from a backup, which holds no index
            return await engine.store.write(jobs.finish, job)

        async def write(change: Callable[[Connection], None]) -> None:
            if stopping.is_set():
                raise _Stopping
            await engine.store.write(_holding, job, change)

        indexer = indexer_of(engine, self._home, source, write)
        wanted = source.id in await engine.store.read(self._wanted)
        outdated = source.id != seals.id_of(engine.vault.key, source.path)
        with suppress(_Stopping):
            if outdated or (not wanted and now - source.wanted_at > KEPT_UNWANTED_MS):
                await write(partial(knowledge.note, source=source.id, listing=""))
                await indexer.empty()
                return await write(partial(_drop, job=job))
            began = time.monotonic()
            noted = await indexer.catch_up() | ({"wanted_at": now} if wanted else {})
            rest = 0 if "listing" in noted else round((time.monotonic() - began) * 1000 * _REST)
            await write(partial(self._rest, job=job, noted=noted, ms=max(rest, LOOK_EVERY_MS)))
        return None

    def _rest(self, conn: Connection, job: Job, noted: dict[str, object], ms: int) -> None:
        knowledge.note(conn, job.ref, **noted)
        asked_meanwhile = knowledge.get(conn, [job.ref])[job.ref].behind
        jobs.postpone(conn, job, self._engine.clock.now() + (0 if asked_meanwhile else ms))

    def _unfollowed(self, conn: Connection) -> dict[str, str]:
        wanted = self._wanted(conn)
        followed = knowledge.followed(conn) if wanted else ()
        return {source: path for source, path in wanted.items() if source not in followed}

    def _wanted(self, conn: Connection) -> dict[str, str]:
        """By id: what the working files name, and what is published anywhere."""
        versions = [entry.version for entry in self._catalogue.agents()]
        for agent, env in publications.every(conn):
            with suppress(VersionUnusable):
                versions.append(self._engine.versions.published(conn, agent, env))
        agents = (agent for each in versions if each for agent in (each.agent, *each.others))
        key = self._engine.vault.key
        return {seals.id_of(key, path): path for agent in agents for path in agent.knowledge}


def indexer_of(engine: Engine, home: Home, source: Source, write: "Write") -> "Indexer":
    from heddled.knowledge.indexing import Indexer  # The readers are slow to import.

    stamps = partial(engine.store.read, knowledge.stamps, source.id)
    return Indexer(home, engine.vault.key, source, write, stamps)


def _holding(conn: Connection, job: Job, change: Callable[[Connection], None]) -> None:
    jobs.hold(conn, job)
    change(conn)


def _drop(conn: Connection, job: Job) -> None:
    knowledge.drop(conn, job.ref)
    jobs.finish(conn, job)
