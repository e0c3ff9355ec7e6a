"""One look by a watcher: what it may ask, and how it reports what it found."""

import asyncio
from collections.abc import Collection, Sequence
from dataclasses import dataclass

import msgspec
from sqlalchemy import Connection

from heddled.definitions.home import Home
from heddled.definitions.settings import Settings
from heddled.definitions.values import Agent, Watcher
from heddled.record.calls import Json
from heddled.record.events import TriggerFired
from heddled.record.fencing import fenced
from heddled.record.limits import storable
from heddled.record.outgoing import Recipient
from heddled.store import jobs, triggers
from heddled.store.jobs import Job
from heddled.store.triggers import Run, TriggerRow
from heddled.triggers.starting import start
from heddled.turns.engine import Engine

# More wait for the next check, which then comes at once.
MOST_PER_CHECK = 100


@dataclass(frozen=True)
class Item:
    keys: Sequence[str]  # it is new only if none of these has been seen
    title: str
    words: str  # all that came from outside, names included
    notes: Sequence[str] = ()  # Heddled's own words about it
    reply_to: Recipient | None = None


@dataclass
class Check:
    """Keys are stored as keyed hashes. `state` and notes are not, so hold nothing from outside."""

    engine: Engine
    home: Home
    job: Job
    row: TriggerRow
    agent: Agent
    watcher: Watcher
    settings: Settings
    stopping: asyncio.Event
    found: int = 0
    again_in_s: float | None = None  # set by a watcher that cannot wait for its interval

    @property
    def state(self) -> Json:
        """What the last check kept. None until one has."""
        return msgspec.json.decode(self.row.state) if self.row.state else None

    def has_room(self) -> bool:
        """Whether to take another item now. Those that are left get a check of their own."""
        if self.found < MOST_PER_CHECK and not self.stopping.is_set():
            return True
        self.again_in_s = 0
        return False

    def hashed(self, key: str) -> str:
        return self.engine.vault.key.hash(storable(key))[:24]

    async def unseen(self, keys: Collection[str]) -> set[str]:
        def look(conn: Connection) -> set[str]:
            by_hash = {self.hashed(key): key for key in keys}
            seen = triggers.known(conn, self.row.id, by_hash)
            return {key for hashed, key in by_hash.items() if hashed not in seen}

        return await self.engine.store.read(look)

    async def start(self, item: Item) -> bool:
        """Claims the item and begins its conversation, both or neither. False if it is not new."""
        title = storable(item.title)[:500]
        fired = TriggerFired(self.watcher.source, self.row.id, title)
        text = "\n\n".join([self.watcher.on_new.strip(), *item.notes, fenced(item.words)])
        also_to = [item.reply_to] if item.reply_to else []

        def claim_and_start(conn: Connection) -> bool:
            if new := self._claim(conn, item.keys):
                start(conn, self.engine, self.agent, self.watcher, fired, text, also_to)
            return new

        started = await self.engine.store.write(claim_and_start)
        self.found += started
        return started

    async def pass_over(self, keys: Collection[str], note: str | None = None) -> None:
        """Notes items as seen with no conversation. With `note`, the owner can read why."""

        def note_as_seen(conn: Connection) -> None:
            if self._claim(conn, keys) and note:
                triggers.add_run(conn, Run(self.row.id, self.engine.clock.now(), "skipped", note))

        await self.engine.store.write(note_as_seen)

    async def keep(self, state: Json) -> None:
        encoded = msgspec.json.encode(state).decode()

        def save(conn: Connection) -> None:
            jobs.hold(conn, self.job)
            triggers.change(conn, self.row.id, state=encoded)

        if encoded != self.row.state:
            await self.engine.store.write(save)
            self.row = msgspec.structs.replace(self.row, state=encoded)

    def _claim(self, conn: Connection, keys: Collection[str]) -> bool:
        jobs.hold(conn, self.job)
        return triggers.claim(conn, self.row.id, [self.hashed(key) for key in keys])
