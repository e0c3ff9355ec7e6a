"""Jarvis's parts, put together."""

import asyncio
from functools import partial

from heddled.definitions.home import Home
from heddled.jarvis.bench import open_bench
from heddled.jarvis.builder import Builder
from heddled.jarvis.builder.running import Assistants
from heddled.jarvis.executor import run_confined
from heddled.jarvis.shelf import Shelf
from heddled.jarvis.terminal import Terminal
from heddled.net.outbound import Outbound
from heddled.record.clock import Clock
from heddled.store.database import Store
from heddled.tools.sandbox.sandbox import Sandbox
from heddled.tools.toolbox import Toolbox
from heddled.workspace.folder import Workspace
from heddled.workspace.notes import Notes


class Jarvis:
    """Making it starts nothing and writes nothing, so it costs nothing while it is off."""

    def __init__(self, home: Home, store: Store, outbound: Outbound, clock: Clock) -> None:
        self.shelf = Shelf(home, store, clock)
        self.notes = Notes(home.jarvis.root / "memory")
        self.terminal = Terminal(home, store, clock)
        self.sandbox = Sandbox(home)
        self.sandbox.elsewhere = self.terminal.run_apart
        self.outbound = outbound
        self.toolbox = Toolbox(
            home.jarvis, outbound, clock=clock, sandbox=self.sandbox, bench=home.workbench
        )
        self._home, self._store, self._clock = home, store, clock

    @property
    def bench(self) -> Workspace:
        return open_bench(self._home, self._clock)

    def builder(self, assistants: Assistants) -> Builder:
        try_tool = partial(run_confined, self.toolbox)
        own = (self.shelf, self.notes, self.bench, self.terminal)
        return Builder(*own, self.outbound, self._store, self._clock, try_tool, assistants)

    async def aclose(self) -> None:
        await asyncio.gather(self.terminal.aclose(), self.toolbox.aclose())
