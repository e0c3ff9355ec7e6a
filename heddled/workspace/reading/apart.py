"""Reading that does not hold up the server, however large or odd the file.

Anything but a little text is read by a child process, which can be given limits and be stopped.
"""

import asyncio
import sys
from contextlib import suppress
from weakref import WeakKeyDictionary

import msgspec

from heddled.record.errors import BadInput, TooLarge, Unavailable
from heddled.workspace.reading import PART_LENGTH, Part, check_size, kind_of, read_part
from heddled.workspace.reading.child import MAX_MEMORY_BYTES, MAX_SECONDS, Answer, Request

_AT_ONCE = 2
_INLINE_BYTES = 64_000
# A semaphore belongs to one event loop.
_PLACES: WeakKeyDictionary[asyncio.AbstractEventLoop, asyncio.Semaphore] = WeakKeyDictionary()


async def read_apart(
    content: bytes,
    name: str,
    offset: int = 0,
    length: int = PART_LENGTH,
    *,
    seconds: float = MAX_SECONDS,
) -> Part:
    """As `read_part`. Raises `Unavailable` as well, if no process can be started."""
    check_size(len(content), name)
    light = kind_of(content[:4096], name) in ("text", "Markdown", "CSV", "JSON", None)
    if light and len(content) <= _INLINE_BYTES:
        return read_part(content, name, offset, length)
    request = Request(content, name.encode(errors="replace").decode(), offset, length)
    async with _PLACES.setdefault(asyncio.get_running_loop(), asyncio.Semaphore(_AT_ONCE)):
        answer = await _ask_child(request, seconds)
    if answer.part is None:
        raise (TooLarge if answer.too_large else BadInput)(answer.refusal)
    return answer.part


async def _ask_child(request: Request, seconds: float) -> Answer:
    pipe, nowhere = asyncio.subprocess.PIPE, asyncio.subprocess.DEVNULL
    # -P: the folder that the server runs in holds people's files, which must never be imported.
    command = (sys.executable, "-P", "-m", "heddled.workspace.reading.child")
    try:
        child = await asyncio.create_subprocess_exec(
            *command, stdin=pipe, stdout=pipe, stderr=nowhere
        )
    except OSError as error:
        raise Unavailable(f"{request.name} cannot be read just now: {error.strerror}.") from error
    try:
        async with asyncio.timeout(seconds):
            output, _ = await child.communicate(msgspec.msgpack.encode(request))
    except TimeoutError:
        raise TooLarge(
            f"{request.name} takes more than {seconds:g} seconds to read, which is the limit. "
            "Split it into smaller files."
        ) from None
    finally:
        with suppress(ProcessLookupError):
            child.kill()
        await child.wait()
    try:
        return msgspec.msgpack.decode(output, type=Answer)
    except msgspec.DecodeError:
        raise BadInput(
            f"{request.name} could not be read. It is damaged, or needs more than "
            f"{MAX_MEMORY_BYTES // 10**6:,} MB of memory. Open it and save it again."
        ) from None
