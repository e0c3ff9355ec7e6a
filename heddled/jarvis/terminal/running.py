"""One command from its start to its end, with its row in the transcript kept up to date."""

import asyncio
from collections.abc import Mapping

from msgspec import structs

from heddled.jarvis.terminal.output import Output
from heddled.jarvis.terminal.places import Place
from heddled.jarvis.terminal.values import KILLED, OUT_OF_TIME, STOPPED, Limits
from heddled.jarvis.terminal.wire import Broken, Line, Message, line_to
from heddled.record.clock import Clock
from heddled.store import transcript
from heddled.store.database import Store
from heddled.store.transcript import LOST, TOP, Entry, with_note

TICK_S = 0.15
# How long the server has to end a command before Heddled hangs up on it.
GRACE_S = 5
_TICKS_PER_SIGN_OF_LIFE = 20


def ending(passed: str, limits: Limits) -> tuple[int, str] | None:
    """The status and the words for a command that did not end by itself."""
    printed, held = limits.output_bytes / 10**6, limits.memory_bytes / 10**6
    return {
        "stop": (STOPPED, "Stopped."),
        "time": (OUT_OF_TIME, f"Stopped after {limits.seconds:g} s, which is its time limit."),
        "output": (KILLED, f"Stopped: it printed more than {printed:g} MB. Send that to a file."),
        "memory": (KILLED, f"Stopped: it needs more than {held:g} MB of memory."),
        "processes": (KILLED, f"Stopped: it started more than {limits.processes} processes."),
        "folder": (1, "Not run: this folder is gone. The terminal is back at the top."),
    }.get(passed)


def request(limits: Limits, **what: object) -> Mapping[str, object]:
    return {"limits": limits, "seconds": limits.seconds, **what}


class Running:
    def __init__(
        self, entry: Entry, place: Place, limits: Limits, store: Store, clock: Clock
    ) -> None:
        self._entry, self._place, self._limits = entry, place, limits
        self._store, self._clock = store, clock
        self._output = Output()
        self.stopping = False

    async def to_the_end(self) -> Entry:
        moved_to = note = None
        try:
            async with line_to(self._place.socket) as line:
                last = await self._converse(line)
            status, note = ending(last.passed, self._limits) or (last.status or 0, None)
            moved_to = self._shown(last.cwd) if last.cwd else None
        except Broken as error:
            status, note = LOST, str(error)
        output = with_note(self._output.text(), note) if note else self._output.text()
        entry = structs.replace(self._entry, output=output, status=status)
        # One that stayed where it was does not undo the `cd` of another that ran meanwhile.
        moved_to = moved_to if moved_to != entry.cwd else None
        await self._store.write(transcript.save, entry, self._clock.now(), moved_to)
        return entry

    async def _converse(self, line: Line) -> Message:
        cwd = self._entry.cwd
        cwd = self._place.folder + cwd[1:] if cwd.startswith(TOP) else cwd
        asked = request(self._limits, command=self._entry.command, cwd=cwd)
        asking = asyncio.create_task(line.ask(asked, self._hear, self._limits.output_bytes))
        now, ticks = asyncio.get_running_loop().time, 0
        give_up_at = now() + self._limits.seconds + GRACE_S
        try:
            while not (await asyncio.wait([asking], timeout=TICK_S))[0]:
                ticks += 1
                await self._report(even_unchanged=ticks % _TICKS_PER_SIGN_OF_LIFE == 0)
                if self.stopping:
                    line.stop()
                    give_up_at = min(give_up_at, now() + GRACE_S)
                if now() > give_up_at:
                    return Message(passed="stop" if self.stopping else "time")
            return asking.result()
        finally:
            asking.cancel()

    def _hear(self, message: Message) -> None:
        self._output.add(message.out + message.err)

    async def _report(self, even_unchanged: bool) -> None:
        """The row is also how a stop arrives from another of Heddled's processes."""
        if (output := self._output.text()) != self._entry.output or even_unchanged:
            self._entry = structs.replace(self._entry, output=output)
            await self._store.write(transcript.save, self._entry, self._clock.now())
        if await self._store.read(transcript.should_stop, self._entry.id):
            self.stopping = True

    def _shown(self, cwd: str) -> str:
        top = self._place.folder
        return TOP + cwd[len(top) :] if f"{cwd}/".startswith(f"{top}/") else cwd
