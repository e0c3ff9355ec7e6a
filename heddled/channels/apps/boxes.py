"""Checks for what is pasted into the boxes of a bot's form."""

from urllib.parse import urlsplit

from heddled.record.errors import BadInput


def web_address(typed: str) -> str:
    address = typed.strip()
    try:
        parts = urlsplit(address)
    except ValueError:
        parts = urlsplit("")
    if parts.scheme not in ("http", "https") or not parts.hostname or len(address.split()) > 1:
        raise BadInput("Give the whole address, from https:// to its end.")
    return address
