"""A conversation's changes as a stream of HTML fragments, for `static/js/live.js` to apply."""

import asyncio
import time
from collections.abc import AsyncGenerator
from contextlib import aclosing

from heddled.record.events import ApprovalRequested, ApprovalResolved, Event
from heddled.store import approvals
from heddled.store.feed import Draft, Feed
from heddled.turns.engine import Engine
from heddled.web.console.approvals.card import Place, cards_in
from heddled.web.console.transcript import Transcript, Turn, as_the_asker_sees
from heddled.web.rendering import fragment
from heddled.web.sse import frame

_PIECES = "try_it/pieces.html"
# Each frame draws the whole answer so far, since a later word can change the Markdown before it.
# Resting between frames, and for longer after a slow one, keeps a long answer cheap.
_LEAST_REST_S = 0.04
_REST_PER_WORK = 10
_COUNTED = (ApprovalRequested, ApprovalResolved)


class _Changes:
    """What has happened since the browser was last told. It has seen every event up to `told`."""

    def __init__(self, engine: Engine, session_id: str, place: Place, told: int) -> None:
        self._engine, self._session_id, self._place = engine, session_id, place
        self.waiting = asyncio.Event()
        self._told = told
        self._transcript = Transcript()
        self._turns: dict[str, bool] = {}  # False where only the words being written changed
        self._count_moved = False

    def take(self, item: Event | Draft) -> None:
        self._transcript.take(item)
        if isinstance(item, Draft):
            self._turns.setdefault(item.turn_id, False)
        elif item.seq > self._told:
            self._turns[item.turn_id] = True
        self._count_moved |= isinstance(item, Event) and isinstance(item.payload, _COUNTED)
        self.waiting.set()

    async def drain(self) -> str:
        # Taken before the first wait: what arrives meanwhile belongs to the next frame.
        self.waiting.clear()
        turns = [
            turn.snapshot() for turn in self._transcript.turns.values() if turn.id in self._turns
        ]
        whole = [turn for turn in turns if self._turns[turn.id]]
        html = "".join(fragment(_PIECES, "words", t) for t in turns if not self._turns[t.id])
        told, self._told = self._told, max(self._told, self._transcript.seq)
        self._turns.clear()
        html += await self._count() + await self._draw(whole, told)
        return frame("message", html, self._told) if html else ""

    async def _draw(self, turns: list[Turn], told: int) -> str:
        engine, session_id = self._engine, self._session_id
        waits = any(turn.requests for turn in turns)
        cards = await cards_in(engine, session_id, self._place) if waits else []
        turns = await as_the_asker_sees(engine, session_id, turns)
        return "".join(fragment(_PIECES, "changes", turn, told, cards) for turn in turns)

    async def _count(self) -> str:
        """The number in the navigation, when this conversation has changed it."""
        if not self._count_moved:
            return ""
        self._count_moved = False
        waiting, *_ = await self._engine.store.read(approvals.pulse)
        return fragment("macros/display.html", "waiting_count", waiting)


async def live_fragments(
    engine: Engine, session_id: str, place: Place, after: int
) -> AsyncGenerator[str, None]:
    changes = _Changes(engine, session_id, place, after)
    reading = asyncio.create_task(_read(engine.store.feed, session_id, changes))
    reading.add_done_callback(lambda _: changes.waiting.set())
    try:
        while not reading.done():
            await changes.waiting.wait()
            began = time.monotonic()
            news = await changes.drain()
            rest = max(_LEAST_REST_S, (time.monotonic() - began) * _REST_PER_WORK)
            if news:
                yield news
                await asyncio.sleep(rest)
        reading.result()
    finally:
        reading.cancel()


async def _read(feed: Feed, session_id: str, changes: _Changes) -> None:
    # From the start, whatever the browser has: a turn is drawn from all of its events.
    async with aclosing(feed.follow(session_id, drafts=True)) as news:
        async for item in news:
            changes.take(item)
