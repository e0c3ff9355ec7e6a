"""Identifiers that Heddled mints."""

import secrets
import string
import time

_BASE32 = "0123456789abcdefghjkmnpqrstvwxyz"
_ALPHANUMERIC = string.ascii_letters + string.digits


def new_id(prefix: str) -> str:
    """An id that starts with the time, so that new rows land at the end of their indexes."""
    number = (time.time_ns() // 1_000_000) << 55 | secrets.randbits(55)
    return f"{prefix}_" + "".join(_BASE32[number >> shift & 31] for shift in range(95, -1, -5))


def new_call_id() -> str:
    """Nine letters and digits: the only form of call id that every model service accepts."""
    number = secrets.randbelow(62**9)
    return "".join(_ALPHANUMERIC[number // 62**place % 62] for place in range(9))
