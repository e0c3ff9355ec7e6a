"""A conversation's changes as a stream of HTML fragments, for `static/js/live.js` to apply."""

import asyncio
import time
from collections.abc import AsyncGenerator
from contextlib import aclosing

from heddled.record.events import Event
from heddled.store.feed import Draft, Feed
from heddled.web.console.transcript import Transcript
from heddled.web.rendering import fragment
from heddled.web.sse import frame

_PIECES = "try_it/pieces.html"
# Each frame draws the whole answer so far, since a later word can change the Markdown before it.
# Resting between frames, and for longer after a slow one, keeps a long answer cheap.
_LEAST_REST_S = 0.04
_REST_PER_WORK = 10


class _Changes:
    """What has happened since the browser was last told. It has seen every event up to `told`."""

    def __init__(self, told: int) -> None:
        self.waiting = asyncio.Event()
        self._told = told
        self._transcript = Transcript()
        self._turns: dict[str, bool] = {}  # False where only the words being written changed

    def take(self, item: Event | Draft) -> None:
        self._transcript.take(item)
        if isinstance(item, Draft):
            self._turns.setdefault(item.turn_id, False)
        elif item.seq > self._told:
            self._turns[item.turn_id] = True
        self.waiting.set()

    def drain(self) -> str:
        self.waiting.clear()
        html = "".join(
            fragment(_PIECES, "changes", turn, self._told)
            if self._turns[turn.id]
            else fragment(_PIECES, "words", turn)
            for turn in self._transcript.turns.values()
            if turn.id in self._turns
        )
        self._turns.clear()
        self._told = max(self._told, self._transcript.seq)
        return frame("message", html, self._told) if html else ""


async def live_fragments(feed: Feed, session_id: str, after: int) -> AsyncGenerator[str, None]:
    changes = _Changes(after)
    reading = asyncio.create_task(_read(feed, session_id, changes))
    reading.add_done_callback(lambda _: changes.waiting.set())
    try:
        while not reading.done():
            await changes.waiting.wait()
            began = time.monotonic()
            news = changes.drain()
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
