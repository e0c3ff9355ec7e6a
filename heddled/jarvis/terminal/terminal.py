"""What can be asked of the terminal."""

import asyncio
from collections.abc import AsyncIterator, Sequence

from msgspec import structs

from heddled.definitions.home import Home
from heddled.definitions.settings import Settings
from heddled.jarvis.terminal.places import Places
from heddled.jarvis.terminal.running import GRACE_S, TICK_S, Running, ending, request
from heddled.jarvis.terminal.values import Limits, TerminalStanding
from heddled.jarvis.terminal.wire import Message, line_to
from heddled.record.clock import Clock
from heddled.record.errors import BadInput, TooLarge
from heddled.store import transcript
from heddled.store.database import Store
from heddled.store.transcript import Entry

MAX_COMMAND_LENGTH = 20_000
MAX_INPUT_BYTES = 10_000_000
# A follower also hears of what changed just before it came, or was committed late.
_OVERLAP_MS = 5_000


class Terminal:
    def __init__(
        self, home: Home, store: Store, clock: Clock, limits: Limits | None = None
    ) -> None:
        self._store, self._clock, self._limits = store, clock, limits or Limits()
        self._places = Places(home)
        self._running: dict[asyncio.Task[Entry], Running] = {}

    async def standing(self, settings: Settings) -> TerminalStanding:
        return await self._places.standing(settings)

    async def has_network(self, settings: Settings) -> bool:
        return await self._places.has_network(settings)

    async def run(
        self, command: str, by: str, settings: Settings, timeout_s: float | None = None
    ) -> Entry:
        """Waits for the end. A caller that is cancelled takes its command with it."""
        _, task = await self._begin(command, by, settings, timeout_s)
        running = self._running[task]
        try:
            return await asyncio.shield(task)
        finally:
            running.stopping = True

    async def start(self, command: str, by: str, settings: Settings) -> Entry:
        entry, _ = await self._begin(command, by, settings, None)
        return entry

    async def stop(self, entry_id: str) -> None:
        """Whichever process runs it. One that has ended is left as it is."""
        await self._store.write(transcript.ask_to_stop, entry_id)

    async def transcript(self, limit: int = transcript.KEPT) -> list[Entry]:
        """The latest commands, oldest first."""
        return await self._store.read(transcript.latest, limit, self._clock.now())

    async def directory(self) -> str:
        """Where the next command begins; ~ is the workbench."""
        return await self._store.read(transcript.directory)

    async def follow(self) -> AsyncIterator[Entry]:
        """Each entry, whole, whenever it changes. Begins with those of the last few seconds."""
        seen: dict[str, Entry] = {}
        looked_at = self._clock.now()
        while True:
            since, looked_at = looked_at - _OVERLAP_MS, self._clock.now()
            entries = await self._store.read(transcript.changed_since, since, looked_at)
            for entry in entries:
                if seen.get(entry.id) != entry:
                    yield entry
            seen = {entry.id: entry for entry in entries}
            await asyncio.sleep(TICK_S)

    async def run_apart(
        self, argv: Sequence[str], stdin: bytes, timeout_s: float
    ) -> tuple[int, bytes, bytes]:
        """A program in the container, outside the transcript. Without one: `Unavailable`."""
        if len(stdin) > MAX_INPUT_BYTES:
            raise TooLarge(f"The input is over the limit of {MAX_INPUT_BYTES // 10**6} MB.")
        place, limits = await self._places.container(), self._within(timeout_s)
        out, err = bytearray(), bytearray()

        def hear(message: Message) -> None:
            out.extend(message.out)
            err.extend(message.err)

        asked = request(limits, argv=list(argv), stdin=stdin)
        try:
            async with asyncio.timeout(limits.seconds + GRACE_S), line_to(place.socket) as line:
                last = await line.ask(asked, hear, limits.output_bytes)
        except TimeoutError:
            last = Message(passed="time")
        status, note = ending(last.passed, limits) or (last.status or 0, "")
        return status, bytes(out), bytes(err) + note.encode()

    async def aclose(self) -> None:
        for running in self._running.values():
            running.stopping = True
        try:
            await asyncio.gather(*self._running)
        finally:
            await self._places.aclose()

    async def _begin(
        self, command: str, by: str, settings: Settings, timeout_s: float | None
    ) -> tuple[Entry, "asyncio.Task[Entry]"]:
        command = _checked(command)
        place = await self._places.ready(settings)
        entry = await self._store.write(transcript.add, by, command, self._clock.now())
        running = Running(entry, place, self._within(timeout_s), self._store, self._clock)
        task = asyncio.create_task(running.to_the_end())
        self._running[task] = running
        task.add_done_callback(self._running.pop)
        return entry, task

    def _within(self, timeout_s: float | None) -> Limits:
        most = self._limits.seconds
        return structs.replace(self._limits, seconds=min(timeout_s or most, most))


def _checked(command: str) -> str:
    """Forms send Windows line ends, which a shell would take as part of each line's last word."""
    command = command.replace("\r\n", "\n").encode(errors="replace").decode()
    if not command.strip():
        raise BadInput("Type a command first.")
    if "\0" in command:
        raise BadInput("A command cannot hold a NUL character.")
    if len(command) > MAX_COMMAND_LENGTH:
        raise TooLarge(
            f"A command holds at most {MAX_COMMAND_LENGTH:,} characters. "
            "Save it as a file in scripts/, and run that."
        )
    return command
