"""Talking to the command server. A command may have taken its place, so nothing is believed."""

import asyncio
import os
import socket
import stat
import sys
from collections.abc import AsyncIterator, Callable, Mapping
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Annotated

import msgspec
from msgspec import Meta, Struct

from heddled.record.errors import Unavailable

MAX_LINE_BYTES = 64_000
# Lines that carry nothing would otherwise count against no limit.
_LEAST_PER_LINE = 64


class Broken(Unavailable):
    """The server is not there, went away, or said something that it never says."""


class Message(Struct, frozen=True):
    out: bytes = b""
    err: bytes = b""
    status: Annotated[int, Meta(ge=0, le=255)] | None = None  # in the last message only
    cwd: Annotated[str, Meta(max_length=4096, pattern=r"\A[^\x00]*\Z")] = ""
    passed: Annotated[str, Meta(max_length=20)] = ""  # the limit that ended the command
    network: bool = False


class Line:
    """One connection, which is one command."""

    def __init__(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self._reader, self._writer = reader, writer

    async def ask(
        self, request: Mapping[str, object], hear: Callable[[Message], None], most_bytes: int
    ) -> Message:
        """Hands each message to `hear`, and returns the last."""
        self._writer.write(msgspec.json.encode(request) + b"\n")
        heard = 0
        while heard <= most_bytes + MAX_LINE_BYTES:
            message = await self._next()
            hear(message)
            if message.status is not None:
                return message
            heard += max(len(message.out) + len(message.err), _LEAST_PER_LINE)
            await asyncio.sleep(0)  # A full buffer must not keep the loop to itself.
        return Message(status=0, passed="output")

    def stop(self) -> None:
        """The server ends the command, and says so once nothing of it is left."""
        if not self._writer.is_closing():
            self._writer.write_eof()

    async def _next(self) -> Message:
        try:
            return msgspec.json.decode(await self._reader.readuntil(), type=Message)
        except (asyncio.IncompleteReadError, OSError):
            raise Broken("The terminal went away before the command had ended.") from None
        except (asyncio.LimitOverrunError, msgspec.DecodeError, ValueError, RecursionError):
            raise Broken("The terminal gave an answer that makes no sense.") from None


@asynccontextmanager
async def line_to(path: Path) -> AsyncIterator[Line]:
    try:
        connected = _connect(path)
        reader, writer = await asyncio.open_unix_connection(sock=connected, limit=MAX_LINE_BYTES)
    except OSError:
        raise Broken("The terminal does not answer.") from None
    try:
        yield Line(reader, writer)
    finally:
        writer.transport.abort()


async def greet(path: Path, patience_s: float = 5) -> Message | None:
    """What the server says of itself, if one answers there."""
    try:
        async with asyncio.timeout(patience_s), line_to(path) as line:
            greeting = await line.ask({}, lambda _: None, 0)
    except (Broken, TimeoutError):
        return None
    return greeting if greeting.cwd else None


def _connect(path: Path) -> socket.socket:
    """A link in the socket's place could lead to any socket that Heddled may use."""
    if sys.platform != "linux":
        raise OSError("The terminal needs Linux.")
    held = os.open(path, os.O_PATH | os.O_NOFOLLOW)
    connection = socket.socket(socket.AF_UNIX)
    try:
        if not stat.S_ISSOCK(os.fstat(held).st_mode):
            raise OSError("It is not a socket.")
        connection.setblocking(False)
        # By descriptor, so that what was checked is what is reached, however long its path.
        connection.connect(f"/proc/self/fd/{held}")
    except OSError:
        connection.close()
        raise
    finally:
        os.close(held)
    return connection
