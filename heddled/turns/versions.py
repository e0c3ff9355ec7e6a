"""The version that a turn runs: chosen when it starts, and the same until it ends."""

import threading
from collections import OrderedDict
from contextlib import suppress

from sqlalchemy import Connection

from heddled.definitions.catalogue import Catalogue
from heddled.definitions.renamed import called
from heddled.definitions.values import Version
from heddled.record.clock import Clock
from heddled.record.errors import Conflict, HeddledError, NotFound, Unavailable
from heddled.record.sealing import Key
from heddled.store import changes, former_names, publications, versions
from heddled.store.database import Store

_MOST_KEPT = 200


class VersionUnusable(Conflict):
    """A stored version cannot be read back."""


class Versions:
    def __init__(self, catalogue: Catalogue, store: Store, key: Key, clock: Clock) -> None:
        self._catalogue = catalogue
        self._store = store
        self._key = key
        self._clock = clock
        self._stored: OrderedDict[str, Version] = OrderedDict()
        self._lock = threading.Lock()

    def live(self, conn: Connection, agent: str, env: str) -> Version:
        """What is published there, else the working files, which are all that dev ever runs."""
        if published := env != "dev" and publications.version_in(conn, agent, env):
            return called(self.load(conn, published), agent)
        return self._catalogue.version(agent)

    def all_live(self, conn: Connection) -> dict[str, Version | None]:
        """What runs in prod, by name. None for an agent that has an error."""
        found = {entry.name: entry.version for entry in self._catalogue.agents()}
        for agent, env in publications.every(conn):
            if env == "prod":
                found[agent] = None
                with suppress(VersionUnusable):
                    found[agent] = self.live(conn, agent, env)
        return dict(sorted(found.items()))

    def at_address(self, conn: Connection, name: str, env: str) -> Version:
        """As `live`, but a published agent also answers to a former name that nothing has taken."""
        try:
            return self.live(conn, name, env)
        except NotFound:
            now = former_names.agent_now(conn, name)
            if not publications.version_in(conn, now, env):
                raise
            return self.live(conn, now, env)

    async def current(self, agent: str, env: str) -> Version:
        return await self._store.read(self.at_address, agent, env)

    async def pin(self, agent: str, env: str) -> Version:
        version = await self._store.read(self.live, agent, env)
        if version.id not in self._stored:
            await self._store.write(self._save, version)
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
            raise VersionUnusable(f"The version {version_id} is lost. {error}") from error
        self._keep(version)
        return version

    def keep_history(self, conn: Connection, by: str | None = None) -> None:
        """Adds to each agent's history, if its files have become another version."""
        changes.keep(conn, self._key, self._working(), by, self._clock.now())

    async def notice_changes(self) -> None:
        """Only reads, unless files have been changed on disk."""
        if await self._store.read(lambda conn: changes.unkept(conn, self._working())):
            await self._store.write(self.keep_history)

    def _working(self) -> list[Version]:
        return [entry.version for entry in self._catalogue.agents() if entry.version]

    def _save(self, conn: Connection, version: Version) -> None:
        versions.save(conn, self._key, version, self._clock.now())
        self.keep_history(conn)

    def _keep(self, version: Version) -> None:
        with self._lock:
            self._stored[version.id] = version
            if len(self._stored) > _MOST_KEPT:
                self._stored.popitem(last=False)
