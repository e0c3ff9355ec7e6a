"""The version that a turn runs: chosen when it starts, and the same until it ends."""

import asyncio
from collections import OrderedDict

from sqlalchemy import Connection

from heddled.definitions.catalogue import Catalogue
from heddled.definitions.values import Agent, Version
from heddled.record.clock import Clock
from heddled.record.errors import Conflict, HeddledError, Unavailable
from heddled.record.sealing import Key
from heddled.store import versions
from heddled.store.database import Store

_MOST_KEPT = 200


class VersionUnusable(Conflict):
    """The version that a turn pinned cannot be read back."""


class Versions:
    def __init__(self, catalogue: Catalogue, store: Store, key: Key, clock: Clock) -> None:
        self._catalogue = catalogue
        self._store = store
        self._key = key
        self._clock = clock
        self._stored: OrderedDict[str, Version] = OrderedDict()

    def live(self, agent: str) -> Version:
        return self._catalogue.version(agent)

    def all_live(self) -> dict[str, Agent | None]:
        """None for an agent whose files have an error."""
        return {e.name: e.version.agent if e.version else None for e in self._catalogue.agents()}

    async def current(self, agent: str) -> Version:
        """`live`, off the event loop: a file that has changed is parsed again."""
        return await asyncio.to_thread(self.live, agent)

    async def pin(self, agent: str) -> Version:
        version = await self.current(agent)
        if version.id not in self._stored:
            await self._store.write(versions.save, self._key, version, self._clock.now())
            self._keep(version)
        return version

    def load(self, conn: Connection, version_id: str) -> Version:
        if version := self._stored.get(version_id):
            return version
        try:
            version = versions.load(conn, self._key, version_id)
        except Unavailable:
            raise
        except HeddledError as error:
            raise VersionUnusable(f"The version that this turn ran is lost. {error}") from error
        self._keep(version)
        return version

    def _keep(self, version: Version) -> None:
        self._stored[version.id] = version
        if len(self._stored) > _MOST_KEPT:
            self._stored.popitem(last=False)
