"""Time, as something handed in, so that tests can move it."""

import asyncio
import time
from datetime import UTC, datetime, tzinfo
from typing import Protocol

# Milliseconds since 1970 in UTC: how every moment is stored.
Millis = int


class Clock(Protocol):
    def now(self) -> Millis: ...

    async def sleep(self, seconds: float) -> None: ...


class SystemClock:
    def now(self) -> Millis:
        return time.time_ns() // 1_000_000

    async def sleep(self, seconds: float) -> None:
        await asyncio.sleep(seconds)


def as_datetime(moment: Millis, zone: tzinfo = UTC) -> datetime:
    return datetime.fromtimestamp(moment / 1000, zone)


def as_iso(moment: Millis) -> str:
    return as_datetime(moment).isoformat(timespec="milliseconds").replace("+00:00", "Z")
