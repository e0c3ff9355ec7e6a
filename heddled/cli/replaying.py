"""Seeing test runs through from a terminal: running them unless a server does, and printing."""

import asyncio
import time
from dataclasses import dataclass

from heddled.app import make_worker
from heddled.cli.common import say
from heddled.record.errors import HeddledError
from heddled.record.money import format_euros, to_micros
from heddled.replay import running
from heddled.replay.tally import Line, Tally, tally_of
from heddled.store import saved_tests
from heddled.store.audit import COMMAND_LINE
from heddled.web.services import Services

_LOOK_EVERY_S = 0.2
_NO_TESTS = "There are no saved tests. Load some with: heddled test import FILE"


@dataclass(frozen=True)
class Order:
    agent: str | None
    version: str | None
    model: str | None
    times: int
    quiet: bool


async def run_all(services: Services, order: Order) -> tuple[list[Tally], dict[str, str]]:
    """The runs, and by agent why one could not start."""
    agents = [order.agent] if order.agent else await services.store.read(saved_tests.agents)
    runs, refusals = [], {} if agents else {"heddled": _NO_TESTS}
    for agent in agents:
        wanted = running.Wanted(agent, order.version, model=order.model, attempts=order.times)
        try:
            replay = await services.store.write(
                running.start, services.engine, wanted, COMMAND_LINE
            )
        except HeddledError as error:  # the other assistants' tests still run
            refusals[agent] = str(error)
        else:
            runs.append(await _follow(services, replay.id, order))
    for reason in refusals.values():
        say(f"Error: {reason}", aside=True)
    return runs, refusals


async def _follow(services: Services, replay_id: str, order: Order) -> Tally:
    screen = _Screen(order)
    async with make_worker(services, only=replay_id).working():
        try:
            while True:
                tally = await services.store.read(tally_of, replay_id)
                if not order.quiet:
                    screen.show(tally)
                if tally.status != "running":
                    return tally
                await asyncio.sleep(_LOOK_EVERY_S)
        except asyncio.CancelledError:  # Ctrl-C. Left alone, a server would carry the run on.
            await services.store.write(running.stop, services.engine, replay_id)
            say("Stopped.", aside=True)
            raise


class _Screen:
    def __init__(self, order: Order) -> None:
        self._order = order
        self._began: float | None = None
        self._shown: set[tuple[str, int]] = set()

    def show(self, tally: Tally) -> None:
        if self._began is None:
            self._began = time.monotonic()
            model = f", on {tally.model}" if tally.model else ""
            say(f"{tally.agent}, version {tally.version}{model}")
        for line in tally.results:
            if line.passed is not None and (line.test_id, line.attempt) not in self._shown:
                self._shown.add((line.test_id, line.attempt))
                self._say(line, str(len(tally.results)))
        if tally.status != "running":
            left = f", {tally.not_run} not run" if tally.not_run else ""
            about = "at least " if tally.unpriced_calls else ""
            cost = (
                f", for {about}{format_euros(to_micros(tally.cost_eur))}" if tally.cost_eur else ""
            )
            took = time.monotonic() - self._began
            say(f"{tally.passed} passed, {tally.failed} failed{left} in {took:.1f} s{cost}")

    def _say(self, line: Line, total: str) -> None:
        place = f"  {len(self._shown):>{len(total)}}/{total}  "
        attempt = f" (try {line.attempt})" if self._order.times > 1 else ""
        say(f"{place}{'pass' if line.passed else 'FAIL'}  {line.name}{attempt}")
        if line.difference:
            say(f"{' ' * len(place)}      {' '.join(line.difference.split())}")
