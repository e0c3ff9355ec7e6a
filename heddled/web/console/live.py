"""A conversation's changes as a stream of HTML fragments, for `static/js/live.js` to apply."""

import asyncio
import time
from collections.abc import AsyncGenerator, Awaitable, Callable
from contextlib import aclosing

from heddled.record.events import Event
from heddled.store.feed import Draft, Feed
from heddled.web.console.transcript import Transcript, Turn
from heddled.web.markdown import Growing
from heddled.web.rendering import fragment
from heddled.web.sse import frame

# The turns that have changed, for a page that has seen every event up to the number.
Draw = Callable[[list[Turn], int], Awaitable[str]]

# Each frame draws the whole answer so far, since a later word can change the Markdown before it.
# Resting between frames, and for longer after a slow one, keeps a long answer cheap.
_LEAST_REST_S = 0.015
_REST_PER_WORK = 10
# A frame can be slow for reasons that do not come again, such as a template's first use.
_MOST_REST_S = 0.5


class _Changes:
    """What has happened since the browser was last told. It has seen every event up to `told`."""

    def __init__(self, draw: Draw, told: int) -> None:
        self._draw = draw
        self.waiting = asyncio.Event()
        self._told = told
        self._transcript = Transcript()
        self._answer = Growing()
        self._turns: dict[str, bool] = {}  # False where only the words being written changed

    def take(self, item: Event | Draft) -> None:
        self._transcript.take(item)
        if isinstance(item, Draft):
            self._turns.setdefault(item.turn_id, False)
        elif item.seq > self._told:
            self._turns[item.turn_id] = True
        self.waiting.set()

    async def drain(self) -> str:
        # Taken before the first wait: what arrives meanwhile belongs to the next frame.
        self.waiting.clear()
        turns = [turn for turn in self._transcript.turns.values() if turn.id in self._turns]
        whole = [turn.snapshot() for turn in turns if self._turns[turn.id]]
        written = (turn for turn in turns if not self._turns[turn.id])
        html = "".join(map(self._draft, written))
        told, self._told = self._told, max(self._told, self._transcript.seq)
        self._turns.clear()
        html += await self._draw(whole, told) if whole else ""
        return frame("message", html, self._told) if html else ""

    def _draft(self, turn: Turn) -> str:
        return fragment("macros/chat.html", "draft", turn.id, self._answer.markdown(turn.draft))


async def live_fragments(
    feed: Feed, session_id: str, draw: Draw, since: int, after: int
) -> AsyncGenerator[str, None]:
    """For a page that shows the turns begun after event `since`, as of event `after`."""
    changes = _Changes(draw, after)
    reading = asyncio.create_task(_read(feed, session_id, since, changes))
    reading.add_done_callback(lambda _: changes.waiting.set())
    rested_at = 0.0
    try:
        while not reading.done():
            await changes.waiting.wait()
            if (rest := rested_at - time.monotonic()) > 0:
                await asyncio.sleep(rest)
            began = time.thread_time()  # waiting for the database is not work
            if news := await changes.drain():
                rested_at = time.monotonic() + rest_after(time.thread_time() - began)
                yield news
        reading.result()
    finally:
        reading.cancel()


def rest_after(work_s: float) -> float:
    return min(max(_LEAST_REST_S, work_s * _REST_PER_WORK), _MOST_REST_S)


async def _read(feed: Feed, session_id: str, since: int, changes: _Changes) -> None:
    # From the page's first turn, whatever the browser has: a turn is drawn from all of its events.
    async with aclosing(feed.follow(session_id, since, drafts=True)) as news:
        async for item in news:
            changes.take(item)
