"""Checks for what is pasted into the boxes of a bot's form."""

from heddled.definitions.hosts import is_web_address
from heddled.record.errors import BadInput


def web_address(typed: str) -> str:
    address = typed.strip()
    if not is_web_address(address) or " " in address:
        raise BadInput("Give the whole address, from https:// to its end.")
    return address


def api_address(typed: str) -> str:
    """One that paths are put after."""
    return web_address(typed).rstrip("/")
