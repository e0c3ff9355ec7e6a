"""Server-sent events that get through proxies."""

import asyncio
from collections.abc import AsyncGenerator
from contextlib import aclosing

from litestar.response import Stream

from heddled.web.visit import Visit, whole_number

# Proxies close a connection that stays silent for about a minute.
_QUIET_S = 15
_RECHECK_MS = 500


def frame(name: str, data: str, seq: int | None = None) -> str:
    """A browser that reconnects sends the last `seq` back as `Last-Event-ID`."""
    head = "" if seq is None else f"id: {seq}\n"
    lines = data.replace("\r\n", "\n").replace("\r", "\n").replace("\n", "\ndata: ")
    return f"{head}event: {name}\ndata: {lines}\n\n"


def resume_after(request: Visit) -> int:
    if last := request.headers.get("last-event-id"):
        return whole_number("Last-Event-ID", last)
    return request.number("after", 0)


def event_stream(
    request: Visit, frames: AsyncGenerator[str, None], opening: str = "retry: 1000\n\n"
) -> Stream:
    headers = {"X-Accel-Buffering": "no"}  # nginx would hold the words back
    return Stream(
        _kept_alive(_while_allowed(request, frames), opening),
        media_type="text/event-stream",
        headers=headers,
    )


async def _while_allowed(
    request: Visit, frames: AsyncGenerator[str, None]
) -> AsyncGenerator[str, None]:
    """A stream can stay open for days. Whoever loses their access meanwhile gets no more."""
    checked_at = request.services.engine.clock.now()
    async with aclosing(frames):
        async for text in frames:
            if request.services.engine.clock.now() - checked_at > _RECHECK_MS:
                if not await request.is_still_allowed():
                    return
                checked_at = request.services.engine.clock.now()
            yield text


async def _kept_alive(frames: AsyncGenerator[str, None], opening: str) -> AsyncGenerator[str, None]:
    yield opening
    ready: asyncio.Queue[str | None] = asyncio.Queue(maxsize=64)

    async def pump() -> None:
        async with aclosing(frames):
            async for text in frames:
                await ready.put(text)

    async def hum() -> None:
        """On a timer of its own, since one for each frame would cost more than the frame."""
        while not pumping.done():
            await asyncio.wait([pumping], timeout=_QUIET_S)
            if ready.empty() and not pumping.done():
                ready.put_nowait(": still here\n\n")
        await ready.put(None)

    pumping = asyncio.create_task(pump())
    humming = asyncio.create_task(hum())
    try:
        while (text := await ready.get()) is not None:
            yield text
        pumping.result()
    finally:
        pumping.cancel()
        humming.cancel()
