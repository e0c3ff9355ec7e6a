"""What a browser carries from one request to a later one, so that any process can take it up."""

import base64
from typing import TypeVar

import msgspec

from heddled.record.sealing import CannotUnseal
from heddled.web.visit import Visit

_T = TypeVar("_T")
_GOOD_FOR_S = 15 * 60


def carry(request: Visit, cookie: str, value: object) -> None:
    engine = request.services.engine
    until = engine.clock.now() + _GOOD_FOR_S * 1000
    sealed = engine.vault.key.seal(msgspec.json.encode([until, value]), f"cookie {cookie}")
    request.send_cookie(cookie, base64.urlsafe_b64encode(sealed).decode(), _GOOD_FOR_S)


def carried(request: Visit, cookie: str, shape: type[_T]) -> _T | None:
    """None if it is missing, altered or too old."""
    engine = request.services.engine
    try:
        sealed = base64.urlsafe_b64decode(request.cookies.get(cookie, ""))
        until, value = msgspec.json.decode(engine.vault.key.unseal(sealed, f"cookie {cookie}"))
        return msgspec.convert(value, shape) if engine.clock.now() < until else None
    except (ValueError, CannotUnseal):
        return None


def put_down(request: Visit, cookie: str) -> None:
    request.send_cookie(cookie, "", 0)
