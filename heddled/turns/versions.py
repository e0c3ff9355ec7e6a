"""The version that a turn runs: chosen when it starts, and the same until it ends."""

import threading
from collections import OrderedDict
from contextlib import suppress
from typing import TypeVar

from sqlalchemy import Connection

from heddled.definitions.catalogue import Catalogue
from heddled.definitions.realm import BUILDER, is_jarvis, of_jarvis
from heddled.definitions.renamed import called
from heddled.definitions.served import furnished
from heddled.definitions.values import Version
from heddled.definitions.versions import load_version
from heddled.record.clock import Clock
from heddled.record.errors import Conflict, HeddledError, NotFound, Unavailable
from heddled.record.sealing import CannotUnseal, Key
from heddled.store import changes, former_names, listings, publications, sessions, versions
from heddled.store.database import Store
from heddled.store.sessions import Session
from heddled.store.turns import Turn
from heddled.turns.realm import Realm

K = TypeVar("K")
_MOST_KEPT = 200


class VersionUnusable(Conflict):
    """A stored version cannot be read back."""


class Versions:
    def __init__(
        self, catalogue: Catalogue, store: Store, key: Key, clock: Clock, realm: Realm
    ) -> None:
        self._realm = realm
        self._catalogue = catalogue
        self._store = store
        self._key = key
        self._clock = clock
        self._stored: OrderedDict[str, Version] = OrderedDict()
        self._mounted: OrderedDict[tuple[str, str], Version] = OrderedDict()
        self._furnished: OrderedDict[tuple[str, str, str], Version] = OrderedDict()
        self._lock = threading.Lock()

    def live(self, conn: Connection, agent: str, env: str) -> Version:
        """What is published there, else the working files, which are all that dev ever runs."""
        if is_jarvis(agent):
            return self._realm.version(conn, agent)
        return self.published(conn, agent, env) or self._catalogue.version(agent)

    def as_run(self, conn: Connection, version_id: str, agent: str) -> Version:
        """A stored version, as it runs under the name that a session knows it by."""
        return self._under(self.load(conn, version_id), agent)

    def published(self, conn: Connection, agent: str, env: str) -> Version | None:
        version_id = env != "dev" and publications.version_in(conn, agent, env)
        return called(self.load(conn, version_id), agent) if version_id else None

    def live_for(self, conn: Connection, session: Session) -> Version:
        """What would run if the session began now. A child's is pinned by the top of its chain."""
        parent = sessions.get(conn, session.parent) if session.parent else None
        if parent is None or parent.agent == BUILDER:  # which mounts nobody, and asks by name
            return self.live(conn, session.agent, session.env)
        above = self.live_for(conn, parent)
        for name in above.agent.agents:
            if _name_now(conn, above, name) == session.agent:
                return self.mounted(conn, above, name)
        raise Conflict(f"{above.agent.name} no longer asks {session.agent}.")

    def mounted(self, conn: Connection, above: Version, name: str) -> Version:
        """The agent that `above` mounts as `name`, as it pins it and by the name it has today."""
        version = self._mounted.get((above.id, name)) or load_version(name, above.files)
        self._keep(self._mounted, (above.id, name), version)
        return self._under(version, _name_now(conn, above, name))

    def all_live(self, conn: Connection) -> dict[str, Version | None]:
        """What runs in prod, by name. None for an agent that has an error."""
        found = {entry.name: entry.version for entry in self._catalogue.agents()}
        for agent, env in publications.every(conn):
            if env == "prod":
                found[agent] = None
                with suppress(VersionUnusable):
                    found[agent] = self.live(conn, agent, env)
        return dict(sorted(found.items()))

    def all_triggered(self, conn: Connection) -> dict[str, Version | None]:
        """Those whose triggers fire: Jarvis's too."""
        return self.all_live(conn) | self._realm.scheduled(conn)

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

    async def pin(self, session: Session) -> Version:
        if session.version:
            return await self._store.read(self.load, session.version)
        version = await self._store.read(self.live, session.agent, session.env)
        if version.id not in self._stored:
            await self._store.write(self._save, version)
            if not is_jarvis(session.agent):  # what is kept is as its files give it
                self._keep(self._stored, version.id, version)
        return version

    def pinned_before(self, conn: Connection, session: Session) -> Version | None:
        """What `pin` would give, if it has nothing to store."""
        if session.version:
            return self.load(conn, session.version)
        version = self.live(conn, session.agent, session.env)
        return version if version.id in self._stored else None

    def load(self, conn: Connection, version_id: str) -> Version:
        if version := self._stored.get(version_id):
            return version
        try:
            version = versions.load(conn, self._key, version_id)
        except Unavailable:
            raise
        except HeddledError as error:
            raise VersionUnusable(f"The version {version_id} is lost. {error}") from error
        self._keep(self._stored, version.id, version)
        return version

    def furnish(self, conn: Connection, version: Version, listing: str | None) -> Version:
        """With the tools that its MCP servers listed for a turn."""
        if listing is None:
            return version
        place = (version.id, version.agent.name, listing)
        try:
            found = self._furnished.get(place) or furnished(
                version, listings.load(conn, self._key, listing)
            )
        except CannotUnseal as error:
            raise VersionUnusable(f"The list of its servers' tools is lost. {error}") from error
        self._keep(self._furnished, place, found)
        return found

    def of_turn(self, conn: Connection, turn: Turn) -> Version:
        version = self.as_run(conn, str(turn.version), sessions.get(conn, turn.session_id).agent)
        listing = listings.of_turn(conn, turn) if version.agent.mcp_servers else None
        return self.furnish(conn, version, listing)

    def keep_history(self, conn: Connection, by: str | None = None) -> None:
        """Adds to each agent's history, if its files have become another version."""
        changes.keep(conn, self._key, self._working(), by, self._clock.now())

    async def notice_changes(self) -> None:
        """Only reads, unless files have been changed on disk."""
        if await self._store.read(lambda conn: changes.unkept(conn, self._working())):
            await self._store.write(self.keep_history)

    def _under(self, version: Version, name: str) -> Version:
        return self._realm.equip(version, name) if is_jarvis(name) else called(version, name)

    def _working(self) -> list[Version]:
        return [entry.version for entry in self._catalogue.agents() if entry.version]

    def _save(self, conn: Connection, version: Version) -> None:
        versions.save(conn, self._key, version, self._clock.now())
        self.keep_history(conn)

    def _keep(self, kept: OrderedDict[K, Version], key: K, version: Version) -> None:
        with self._lock:
            kept[key] = version
            if len(kept) > _MOST_KEPT:
                kept.popitem(last=False)


def _name_now(conn: Connection, above: Version, name: str) -> str:
    """An agent of Jarvis's can only have mounted another of Jarvis's."""
    if is_jarvis(above.agent.name):
        return of_jarvis(name)
    return former_names.name_now(conn, above.id, "agent", name)
