"""Turns what Python code returns into what JSON can hold."""

import math
from collections.abc import Iterable, Mapping
from typing import Any

MAX_DEPTH = 64


class NotPlain(ValueError):
    """The value has no sensible form in JSON."""


def plain(value: Any, depth: int = 0) -> Any:
    kind = type(value)
    if kind is str:
        return whole_characters(value)
    if value is None or kind is bool or kind is int:
        return value
    if kind is float:
        return value if math.isfinite(value) else None
    if depth > MAX_DEPTH:
        raise NotPlain(f"it holds itself, or is nested more than {MAX_DEPTH} deep")
    if kind is list or kind is tuple:
        return [plain(item, depth + 1) for item in value]
    if isinstance(value, Mapping):
        return {str(plain(key, depth + 1)): plain(item, depth + 1) for key, item in value.items()}
    return plain(_simpler(value), depth + 1)


def whole_characters(text: str) -> str:
    """Without the lone surrogates that UTF-8 cannot hold."""
    if text.isascii():
        return text
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def _simpler(value: Any) -> Any:
    # Imported here, since most handlers never need them and every start would pay.
    import dataclasses
    from enum import Enum

    if isinstance(value, Enum):
        return value.value
    if dataclasses.is_dataclass(value):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    if isinstance(value, bytes | bytearray | memoryview):
        return _from_bytes(bytes(value))
    # Dates and times, named tuples, then the values of pydantic, NumPy and pandas.
    for method in ("isoformat", "_asdict", "model_dump", "tolist", "to_dict"):
        if hasattr(value, method):
            return getattr(value, method)()
    if isinstance(value, set | frozenset):
        return sorted(value, key=lambda item: (0, item) if type(item) is int else (1, str(item)))
    if isinstance(value, Iterable) and not isinstance(value, str):
        # A database row has `keys`.
        return dict(value) if hasattr(value, "keys") else list(value)
    return _scalar(value)


def _from_bytes(content: bytes) -> Any:
    import base64

    try:
        return content.decode()
    except UnicodeDecodeError:
        return {"base64": base64.b64encode(content).decode()}


def _scalar(value: Any) -> Any:
    from decimal import Decimal

    if isinstance(value, Decimal):
        if not value.is_finite():
            return None
        # As text, where a number would lose digits.
        return float(value) if Decimal(repr(float(value))) == value else str(value)
    for kind in (int, float):
        if isinstance(value, kind):
            return kind(value)
    if str(value) == object.__repr__(value):
        raise NotPlain(f"it holds a {type(value).__name__}, which JSON has no form for")
    return "".join(str(value))  # Joined, so that a subclass of `str` becomes `str` itself.
