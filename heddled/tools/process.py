"""One handler's process, as Heddled sees it. The other side is `worker/main.py`."""

import asyncio
import json
import os
import signal
from typing import cast

from heddled.definitions.decoding import decode
from heddled.definitions.home import Home
from heddled.definitions.settings import MissingSecret
from heddled.definitions.values import PinnedFile, Python
from heddled.net.errors import NoAnswer
from heddled.record.calls import Json
from heddled.record.errors import Unavailable
from heddled.tools.attempt import Attempt, Beginning, Failed
from heddled.tools.launching import Lifeline, kill_family, launch
from heddled.tools.worker.wire import END_OF_OUTPUT, MAX_MESSAGE_BYTES

# How long the last words of a process that died are waited for.
_LAST_WORDS_S = 0.5


class Worker(asyncio.SubprocessProtocol):
    def __init__(self, home: Home) -> None:
        self._home = home
        # True only between calls, in a live process whose handler has loaded.
        self.ready = False
        self._launch: asyncio.Task[None] | None = None
        self._transport: asyncio.SubprocessTransport | None = None
        self._lifeline = Lifeline()
        self._attempt: Attempt | None = None
        self._stopped = False
        self._gone: asyncio.Future[None] = asyncio.get_running_loop().create_future()
        self._partial = bytearray()
        self._messages: asyncio.Queue[bytes | None] = asyncio.Queue()  # None: the process is gone
        self._output_ended = asyncio.Event()

    async def start(self) -> None:
        self._launch = asyncio.create_task(self._spawn())
        # Shielded, as a launch that is cancelled halfway leaves a process that nobody holds.
        await asyncio.shield(self._launch)

    async def call(self, config: Python, attempt: Attempt) -> Json:
        loaded = self.ready
        self._attempt, self.ready = attempt, False
        try:
            if not loaded:
                await self._load(config, attempt)
            attempt.mark_sent()
            reply = await self._ask(call_message(attempt), attempt)
        finally:
            self._attempt = None
        self.ready = not self._stopped
        if "error" in reply:
            raise Failed(reply["error"])
        if "unusable" in reply:
            # The handler finished. Reported as a failure, its change would be made again.
            if attempt.tool.read_only:
                raise Failed(reply["unusable"])
            return {"note": f"The action was carried out. {reply['unusable']}"}
        return Beginning(reply["beginning"]) if "beginning" in reply else reply["result"]

    def stop(self) -> asyncio.Future[None]:
        """Kills the process and all that it started. The future is done when it has gone."""
        if self._transport and not self._stopped:
            kill_family(self._transport.get_pid())
        self._stopped, self.ready = True, False
        return self._gone

    async def _load(self, config: Python, attempt: Attempt) -> None:
        pinned = (config.handler, *config.modules)
        files = [(str(self._home.root / file.path), source_text(file)) for file in pinned]
        reply = await self._ask({"files": files}, attempt)
        if "error" in reply:
            raise Failed(reply["error"])

    async def _spawn(self) -> None:
        try:
            await launch(self, self._home, self._lifeline)
        except OSError as error:
            self.connection_lost(None)
            raise Unavailable(f"No process could be started for the handler: {error}.") from error

    async def _ask(self, message: Json, attempt: Attempt) -> Json:
        self._output_ended.clear()
        self._send(message)
        while line := await self._messages.get():
            reply = json.loads(line)
            if "secret" in reply:
                self._send(_secret_message(reply["secret"], attempt))
                continue
            # Output has a pipe of its own, which may lag behind.
            await self._output_ended.wait()
            attempt.notes += reply.get("trace", ())
            return reply
        raise NoAnswer(f"The handler's process {self._how_it_ended()} before it answered.")

    def _send(self, message: Json) -> None:
        if self._transport and not self._stopped:
            pipe = cast(asyncio.WriteTransport, self._transport.get_pipe_transport(0))
            if not pipe.is_closing():
                pipe.write(json.dumps(message).encode() + b"\n")

    def _how_it_ended(self) -> str:
        code = (self._transport.get_returncode() if self._transport else None) or 0
        if code < 0 and os.name == "posix":
            return f"was stopped ({signal.strsignal(-code)})"
        return f"ended with code {code}"

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = cast(asyncio.SubprocessTransport, transport)
        if self._stopped:
            kill_family(self._transport.get_pid())

    def pipe_data_received(self, fd: int, data: bytes) -> None:
        if fd == 2:
            if self._attempt:
                self._attempt.add_output(data.replace(END_OF_OUTPUT, b""))
            if END_OF_OUTPUT in data:
                self._output_ended.set()
            return
        *ends, rest = data.split(b"\n")
        for end in ends:
            self._messages.put_nowait(bytes(self._partial + end))
            self._partial.clear()
        self._partial += rest
        if len(self._partial) > MAX_MESSAGE_BYTES:
            self.stop()

    def process_exited(self) -> None:
        self.stop()
        # A child that left the family may hold the pipes open for ever.
        asyncio.get_running_loop().call_later(_LAST_WORDS_S, self.connection_lost, None)

    def connection_lost(self, exc: Exception | None) -> None:
        if self._gone.done():
            return
        self._gone.set_result(None)
        self._stopped, self.ready = True, False
        self._lifeline.cut()
        self._messages.put_nowait(None)
        self._output_ended.set()
        if self._transport:
            self._transport.close()


def source_text(file: PinnedFile) -> str:
    try:
        return decode(file.content)
    except UnicodeDecodeError as error:
        raise Failed(f"{file.path} is not text. Save it as UTF-8.") from error


def call_message(attempt: Attempt) -> dict[str, Json]:
    names = ("idempotency_key", "session_id", "agent", "channel", "caller")
    return {"args": attempt.arguments, "ctx": {n: getattr(attempt.context, n) for n in names}}


def _secret_message(name: str, attempt: Attempt) -> Json:
    try:
        return {"value": attempt.context.settings.secret(name)}
    except MissingSecret as error:
        return {"missing": str(error)}
