import asyncio
from contextlib import aclosing

import pytest

from heddled.definitions.home import Home
from heddled.definitions.settings import Settings
from heddled.jarvis.terminal import Limits, Terminal
from heddled.store.database import Store
from heddled.tools.sandbox import bubblewrap
from tests.support.clock import FakeClock

SMALL = Limits(
    seconds=30, memory_bytes=100_000_000, processes=12, file_bytes=100_000, output_bytes=500_000
)


class Desk:
    """A terminal as one of Heddled's processes has it."""

    def __init__(self, home, clock):
        self.home, self.clock = home, clock
        self.store = Store(home.database)
        self.terminal = Terminal(home, self.store, clock, SMALL)

    async def run(self, command, timeout_s=None, by="Jarvis", **settings):
        return await self.terminal.run(command, by, Settings(settings), timeout_s)

    async def start(self, command):
        return await self.terminal.start(command, "admin", Settings())

    async def until(self, wanted):
        async with asyncio.timeout(20), aclosing(self.terminal.follow()) as entries:
            async for entry in entries:
                if wanted(entry):
                    return entry
        return None

    async def close(self):
        await self.terminal.aclose()
        await self.store.aclose()


@pytest.fixture
async def open_desk(tmp_path):
    home, clock, desks = Home(tmp_path / "home"), FakeClock(), []
    home.make_folders()

    def another():
        desks.append(Desk(home, clock))
        return desks[-1]

    yield another
    for desk in desks:
        await desk.close()


@pytest.fixture
async def desk(open_desk):
    if not bubblewrap.installed():
        pytest.skip("needs bubblewrap")
    return open_desk()
