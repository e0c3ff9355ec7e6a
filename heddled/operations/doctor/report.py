"""What one check found."""

import asyncio
from collections.abc import Awaitable
from dataclasses import dataclass
from typing import Literal

from heddled.record.errors import HeddledError

# A warning stops nothing. A check is skipped when what it needs has failed.
Status = Literal["ok", "skipped", "warning", "failed"]

AREAS = (
    *("folders", "database", "key", "settings", "worker", "definitions", "models"),
    *("mail", "sandbox", "backups", "triggers", "deliveries"),
)
PATIENCE_S = 10


@dataclass(frozen=True)
class Check:
    area: str
    status: Status
    summary: str
    fix: str = ""
    page: tuple[str, ...] = ()  # where in the console it is put right


async def from_outside(area: str, name: str, asking: Awaitable[str], page: str) -> Check:
    """Asks another machine, and does not wait long for it."""
    try:
        async with asyncio.timeout(PATIENCE_S):
            return Check(area, "ok", await asking)
    except TimeoutError:
        said = f"{name} did not answer within {PATIENCE_S} seconds."
    except HeddledError as error:
        said = str(error)
    fix = f"Check that it is running, and what Settings → {page.title()} says about it."
    return Check(area, "failed", said, fix, ("settings", page))
