"""What keeps a database in order over the years. Every worker offers, and one of them does it."""

from sqlalchemy import Connection

from heddled.operations.pruning import prune
from heddled.record.clock import Millis
from heddled.store import bookmark, facts, leftovers, wiping
from heddled.turns.engine import Engine

_LOOK_EVERY_MS = 60_000
_TIDY_EVERY_MS = 3_600_000
_LAST_TIDIED = "tidied at"


class Housekeeper:
    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._looked_at = engine.clock.now()

    async def look_round(self) -> None:
        engine, now = self._engine, self._engine.clock.now()
        if abs(now - self._looked_at) < _LOOK_EVERY_MS:
            return
        self._looked_at = now
        if await engine.store.read(bookmark.is_behind, engine.vault.key):
            await engine.store.write(bookmark.move_on, engine.vault.key)
        if await engine.store.read(_is_due, now) and await engine.store.write(_take_turn, now):
            await tidy(engine)


async def tidy(engine: Engine) -> tuple[int, int]:
    """How many events it pruned and rows it removed. It can be cut short, or run twice at once."""
    store, removed = engine.store, 0
    events = await prune(engine)
    for table, condition in leftovers.kinds(engine.clock.now()).items():
        while keys := await store.read(leftovers.find, table, condition):
            await store.write(leftovers.remove, table, condition, keys)
            removed += len(keys)
    await wiping.finish(store)
    return events, removed


def _is_due(conn: Connection, now: Millis) -> bool:
    return abs(now - int(facts.get(conn, _LAST_TIDIED) or 0)) >= _TIDY_EVERY_MS


def _take_turn(conn: Connection, now: Millis) -> bool:
    if mine := _is_due(conn, now):
        facts.put(conn, _LAST_TIDIED, str(now))
    return mine
