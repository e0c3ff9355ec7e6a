"""The command server under bubblewrap, for Linux without Docker. Each process has its own."""

import asyncio
import socket
import tempfile
from contextlib import suppress
from pathlib import Path

from heddled.definitions.home import Home
from heddled.jarvis.bench import open_bench
from heddled.jarvis.terminal.output import plain
from heddled.jarvis.terminal.wire import greet
from heddled.record.clock import SystemClock
from heddled.record.errors import Unavailable
from heddled.tools.sandbox import bubblewrap, needs

SCRATCH_BYTES = 100_000_000
_SERVER = "/opt/terminal/server.py"


class Enclosure:
    def __init__(self, home: Home) -> None:
        self._home = home
        self._lock = asyncio.Lock()
        self._process: asyncio.subprocess.Process | None = None
        self._folder: tempfile.TemporaryDirectory[str] | None = None
        # What the running server was started for: the network, and the workbench's inode.
        self._made_for: tuple[bool, int] | None = None

    async def socket(self, network: bool) -> Path:
        """Starts the server if none runs as asked. `Unavailable` says why it cannot."""
        if not bubblewrap.installed():
            raise Unavailable("")
        async with self._lock:
            wanted = (network, await asyncio.to_thread(self._workbench))
            if self._folder and wanted == self._made_for:
                path = Path(self._folder.name, "socket")
                if self._process and self._process.returncode is None:
                    return path
            await self._end()
            path = await self._start(network)
            self._made_for = wanted
            return path

    async def aclose(self) -> None:
        async with self._lock:
            await self._end()

    def _workbench(self) -> int:
        open_bench(self._home, SystemClock())  # It refuses a link, which would be mounted.
        return self._home.workbench.lstat().st_ino

    async def _start(self, network: bool) -> Path:
        """The server is handed a socket that listens already, so no command sees its folder."""
        self._folder = tempfile.TemporaryDirectory(prefix="heddled-terminal-")
        path = Path(self._folder.name, "socket")
        try:
            with socket.socket(socket.AF_UNIX) as listener:
                listener.bind(str(path))
                listener.listen()
                self._process = await asyncio.create_subprocess_exec(
                    *await asyncio.to_thread(self._command, network),
                    stdin=listener.fileno(),
                    stdout=asyncio.subprocess.DEVNULL,
                    stderr=asyncio.subprocess.PIPE,
                    env={},
                    start_new_session=True,
                )
        except OSError as error:
            await self._end()
            raise Unavailable(f"Bubblewrap could not be started: {error}.") from error
        if await greet(path, patience_s=20):
            return path
        said = plain((await self._end()).decode(errors="replace")).strip()[-300:]
        raise Unavailable(f"Bubblewrap does not work here ({said or 'it gave no answer'}).")

    def _command(self, network: bool) -> list[str]:
        python = needs.interpreter()
        extra = ["--as-pid-1", "--ro-bind", str(Path(__file__).with_name("server.py")), _SERVER]
        for place in ("/tmp", "/dev/shm"):
            extra += ["--size", str(SCRATCH_BYTES), "--tmpfs", place]
        extra += ["--setenv", "PATH", f"{python.parent}:/usr/local/bin:/usr/bin:/bin"]
        extra += ["--setenv", "PYTHONPATH", bubblewrap.LIBRARIES]
        home = self._home
        hidden = [home.root, home.database.parent]  # The second may be a link to another disk.
        around = bubblewrap.command(home.workbench, network=network, hidden=hidden, extra=extra)
        return [*around, str(python), "-I", "-S", _SERVER, bubblewrap.FOLDER, "0"]

    async def _end(self) -> bytes:
        """Everything inside ends with it. Returns what it complained of."""
        process, folder, said = self._process, self._folder, b""
        self._process = self._folder = self._made_for = None
        if process:
            with suppress(ProcessLookupError):
                process.kill()
            said = (await process.communicate())[1]
        if folder:
            folder.cleanup()
        return said
