"""Watching a mailbox."""

from heddled.record.errors import Unavailable
from heddled.triggers.check import Check


async def check_mailbox(check: Check) -> None:
    raise Unavailable("No mailbox is set up.")
