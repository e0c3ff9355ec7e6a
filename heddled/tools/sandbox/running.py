"""One sandboxed process from start to end, under the limits that it cannot set for itself."""

import asyncio
import os
import shutil
import subprocess
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import cast

from heddled.net.errors import NoAnswer, NotSent
from heddled.tools.launching import kill_family
from heddled.tools.sandbox.job import Limits
from heddled.tools.worker.wire import MAX_MESSAGE_BYTES

MAX_PRINTED_BYTES = 10_000_000
_DISK_CHECK_S = 0.2

Output = Callable[[bytes], None]


@dataclass(frozen=True)
class Ended:
    status: int
    reply: bytes


class _Process(asyncio.SubprocessProtocol):
    def __init__(self, output: Output) -> None:
        self.reply = bytearray()
        self.stopped_for: str | None = None
        self.gone: asyncio.Future[None] = asyncio.get_running_loop().create_future()
        self._output = output
        self._printed = 0

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = cast(asyncio.SubprocessTransport, transport)

    def pipe_data_received(self, fd: int, data: bytes) -> None:
        if fd == 2:
            self._printed += len(data)
            self._output(data)
        elif not self.stopped_for:
            self.reply += data
        if self._printed > MAX_PRINTED_BYTES or len(self.reply) > MAX_MESSAGE_BYTES:
            self.stop(f"printed more than {MAX_PRINTED_BYTES // 10**6} MB")

    def connection_lost(self, exc: Exception | None) -> None:
        self.gone.set_result(None)

    def stop(self, reason: str) -> None:
        if not self.stopped_for and not self.gone.done():
            self.stopped_for = reason
            kill_family(self._transport.get_pid())


async def run_process(
    command: list[str], told: bytes, disks: list[Path], limits: Limits, output: Output
) -> Ended:
    """Cancelling it kills the process. `disks` are the folders in which it may write."""
    loop, process = asyncio.get_running_loop(), _Process(output)
    try:
        free = _free(disks)
        # Until it has been told its job, it ends by itself if this is cancelled.
        transport, _ = await loop.subprocess_exec(
            lambda: process, *command, stdin=subprocess.PIPE, env=_bare(), start_new_session=True
        )
    except OSError as error:
        raise NotSent(f"No process could be started for the handler: {error}.") from error
    try:
        stdin = cast(asyncio.WriteTransport, transport.get_pipe_transport(0))
        stdin.write(told)
        stdin.close()
        deadline = loop.time() + limits.time_s
        while not (await asyncio.wait([process.gone], timeout=_DISK_CHECK_S))[0]:
            if loop.time() > deadline:
                process.stop(f"ran for more than {limits.time_s:g} s")
            # A file's size has a limit in the kernel, but the number of files has none.
            elif any(
                a - b > limits.disk_mb * 10**6 for a, b in zip(free, _free(disks), strict=True)
            ):
                process.stop(f"filled more than {limits.disk_mb} MB of the disk")
        if process.stopped_for:
            raise NoAnswer(f"The handler {process.stopped_for}, so it was stopped.")
        return Ended(transport.get_returncode() or 0, bytes(process.reply))
    finally:
        process.stop("was cancelled")
        await asyncio.wait([process.gone], timeout=1)
        transport.close()


def _free(disks: list[Path]) -> list[int]:
    return [shutil.disk_usage(folder).free for folder in disks]


def _bare() -> dict[str, str]:
    """No environment, but for what Python cannot start without on Windows."""
    return {"SYSTEMROOT": os.environ["SYSTEMROOT"]} if sys.platform == "win32" else {}
