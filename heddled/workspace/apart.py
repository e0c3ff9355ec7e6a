"""Work on a file that must not hold up the server, done by a child process.

A thread would share the interpreter's lock with every conversation, and could not be stopped.
"""

import asyncio
import math
import pickle
import sys
from contextlib import suppress
from functools import partial
from typing import TypeVar
from weakref import WeakKeyDictionary

from heddled.record.errors import HeddledError, Unavailable

T = TypeVar("T")

MAX_SECONDS = 60
# Less plain text than this is quicker to deal with than a process is to start.
LIGHT_BYTES = 64_000
_AT_ONCE = 2  # for each function, so that no report waits behind a pile of scans
# A semaphore belongs to one event loop.
_PLACES: WeakKeyDictionary[asyncio.AbstractEventLoop, dict[object, asyncio.Semaphore]]
_PLACES = WeakKeyDictionary()


class Died(Exception):
    """The child ended with no outcome: it crashed, or ran out of memory."""


async def run_apart(
    call: "partial[T]", seconds: float = MAX_SECONDS, memory_bytes: int | None = None
) -> T:
    """Raises what `call` refuses with, or `TimeoutError`, `Died` or `Unavailable`."""
    places = _PLACES.setdefault(asyncio.get_running_loop(), {})
    async with places.setdefault(call.func, asyncio.Semaphore(_AT_ONCE)):
        request = pickle.dumps(((math.ceil(seconds) + 1, memory_bytes), call))
        outcome: T | HeddledError = pickle.loads(await _ask_child(request, seconds))
    if isinstance(outcome, HeddledError):
        raise outcome
    return outcome


async def _ask_child(request: bytes, seconds: float) -> bytes:
    pipe, nowhere = asyncio.subprocess.PIPE, asyncio.subprocess.DEVNULL
    # -P: the folder that the server runs in holds people's files, which must never be imported.
    command = (sys.executable, "-P", "-m", "heddled.workspace.child")
    try:
        child = await asyncio.create_subprocess_exec(
            *command, stdin=pipe, stdout=pipe, stderr=nowhere
        )
    except OSError as error:
        raise Unavailable(f"Heddled cannot work on files just now: {error.strerror}.") from error
    try:
        async with asyncio.timeout(seconds):
            output, _ = await child.communicate(request)
    finally:
        with suppress(ProcessLookupError):
            child.kill()
        await child.wait()
    if child.returncode or not output:
        raise Died
    return output
