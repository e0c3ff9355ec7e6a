"""How far a run has got, and a stream that says so."""

import asyncio
from collections.abc import AsyncGenerator, Awaitable, Callable
from dataclasses import dataclass

from litestar.response import Stream
from sqlalchemy import Connection

from heddled.record.money import Micros
from heddled.store import replays, saved_tests
from heddled.store.replays import Replay, Result
from heddled.turns.engine import Engine
from heddled.web.sse import event_stream, frame
from heddled.web.visit import Visit

_LOOK_EVERY_S = 0.4


@dataclass(frozen=True)
class Progress:
    run: Replay
    model: str
    results: list[Result]
    names: dict[str, str]  # of the tests, by id

    @property
    def cost(self) -> Micros:
        return sum(each.cost for each in self.results)

    @property
    def unpriced(self) -> bool:
        """Then `cost` is only a part, and nothing does not mean free."""
        return any(each.unpriced for each in self.results)

    @property
    def finished(self) -> list[Result]:
        return [each for each in self.results if each.passed is not None]

    @property
    def passed(self) -> int:
        return sum(bool(each.passed) for each in self.results)

    @property
    def failed(self) -> int:
        return len(self.finished) - self.passed

    @property
    def left(self) -> int:
        return len(self.results) - len(self.finished)

    @property
    def is_over(self) -> bool:
        return self.run.ended_at is not None

    @property
    def seconds_each(self) -> float:
        return sum(each.duration_ms for each in self.finished) / 1000 / (len(self.finished) or 1)

    def of_test(self, test_id: str) -> list[Result]:
        return [each for each in self.finished if each.test_id == test_id]


def progress_of(conn: Connection, engine: Engine, replay_id: str) -> Progress:
    run, results = replays.get(conn, replay_id), replays.results_of(conn, replay_id)
    model = run.model or engine.versions.load(conn, run.version).agent.model
    return Progress(run, model, results, saved_tests.names(conn, run.agent))


def follow(request: Visit, draw: Callable[[], Awaitable[tuple[str, bool]]]) -> Stream:
    """`draw` gives the HTML, and whether it is the last. It polls: any process may be at work."""

    async def frames() -> AsyncGenerator[str, None]:
        shown, is_over = "", False
        while not is_over and request.services.store.feed.is_open:
            html, is_over = await draw()
            if html != shown:
                yield frame("message", shown := html)
            if not is_over:
                await asyncio.sleep(_LOOK_EVERY_S)

    return event_stream(request, frames())
