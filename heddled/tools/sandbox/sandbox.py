"""Chooses the best protection that this machine gives, and runs handlers under it."""

import asyncio
import logging
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from heddled.definitions.home import Home
from heddled.definitions.settings import Settings
from heddled.definitions.values import Python
from heddled.net.errors import NotSent
from heddled.record.calls import Json
from heddled.record.errors import HeddledError
from heddled.tools.attempt import Attempt
from heddled.tools.process import call_message, source_text
from heddled.tools.sandbox import bubblewrap
from heddled.tools.sandbox.job import Job, Limits
from heddled.tools.sandbox.probe import find_fault
from heddled.tools.sandbox.replies import read_reply, result_of
from heddled.tools.sandbox.running import Ended, Output
from heddled.tools.sandbox.ways import Elsewhere, Way, run_elsewhere, run_here

log = logging.getLogger(__name__)

WAYS: tuple[Way, ...] = ("bubblewrap", "landlock", "container")
_PROBE_S = 20
_KEPT_FROM = "away from your files, your keys and the network"
_SENTENCES = {
    "bubblewrap": f"Python from Jarvis runs in a sandbox (bubblewrap), {_KEPT_FROM}.",
    "landlock": f"Python from Jarvis runs in a sandbox (Landlock), {_KEPT_FROM}.",
    "container": (
        "Python from Jarvis runs in Jarvis's container, away from your keys and from all files but "
        "the workbench's. It cannot connect to anything, but the terminal beside it can "
        "if HEDDLED_JARVIS_NETWORK gives it a network."
    ),
    "bare": (
        "Python from Jarvis runs without a sandbox, as an admin accepted in Settings. "
        "It is handed no keys, but it can read and change every file that Heddled can."
    ),
    "none": (
        "Python from Jarvis cannot run, because this machine has no sandbox for it. "
        "Start Jarvis's container, or on Linux install bubblewrap and restart Heddled. "
        "An admin can also accept running it without a sandbox, in Settings under Jarvis."
    ),
}


@dataclass(frozen=True)
class Protection:
    kind: Way | Literal["none"]
    sentence: str


class Sandbox:
    def __init__(
        self, home: Home, limits: Limits | None = None, ways: Sequence[Way] = WAYS
    ) -> None:
        self.elsewhere: Elsewhere | None = None  # runs a command in Jarvis's container
        self.faults: dict[Way, str | None] = {}  # of each way that was probed; None if it holds
        self._home = home
        self._limits = limits or Limits()
        self._ways = ways
        self._probing = asyncio.Lock()
        self._room = asyncio.Semaphore(self._limits.at_once)

    async def protection(self, settings: Settings) -> Protection:
        async with self._probing:
            for way in self._ways:
                if await self._holds(way):
                    return Protection(way, _SENTENCES[way])
        if settings.is_on("jarvis_bare_python"):
            return Protection("bare", _SENTENCES["bare"])
        return Protection("none", _SENTENCES["none"])

    async def call(self, config: Python, attempt: Attempt, folder: Path | None) -> Json:
        """Each call has a fresh process. It works in `folder`, else in one that is then removed."""
        protection = await self.protection(attempt.context.settings)
        if protection.kind == "none":
            raise NotSent(protection.sentence)
        files = [(file.path, source_text(file)) for file in (config.handler, *config.modules)]
        job = Job(files, limits=self._limits, **call_message(attempt))
        if folder:
            await asyncio.to_thread(folder.mkdir, parents=True, exist_ok=True)
        async with self._room:
            attempt.mark_sent()
            timeout_s = min(attempt.tool.timeout_s, self._limits.time_s)
            ended = await self._run(protection.kind, job, folder, timeout_s, attempt.add_output)
        return result_of(read_reply(ended, self._limits), attempt, self._limits)

    async def _run(
        self, way: Way, job: Job, folder: Path | None, timeout_s: float, output: Output
    ) -> Ended:
        if way != "container":
            return await run_here(way, job, self._home, folder, output)
        try:
            if self.elsewhere is None:
                raise NotSent("Jarvis's container is not running.")
            return await run_elsewhere(self.elsewhere, job, folder, timeout_s, output)
        except HeddledError:
            self.faults.pop(way, None)  # It may have been stopped since it was probed.
            raise

    async def _holds(self, way: Way) -> bool:
        if way not in self.faults:
            try:
                self.faults[way] = await self._probe(way)
            except (HeddledError, OSError) as error:
                # A busy machine, or a container that is not up yet: the next call asks again.
                log.debug("The sandbox '%s' could not be tried: %r", way, error)
                return False
            if fault := self.faults[way]:
                log.info("Python from Jarvis cannot use the sandbox '%s': %s.", way, fault)
        return self.faults[way] is None

    async def _probe(self, way: Way) -> str | None:
        if way != "container" and sys.platform != "linux":
            return "it needs Linux"
        if way == "bubblewrap" and not bubblewrap.installed():
            return "it is not installed"

        async def run(job: Job, output: Output) -> Ended:
            return await self._run(way, job, None, _PROBE_S, output)

        async with asyncio.timeout(_PROBE_S):
            return await find_fault(run, self._home)
