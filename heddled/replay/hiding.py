"""Keeping what is sensitive out of tests: out of what people type, and what a model says."""

from typing import Any, TypeVar

import msgspec

from heddled.record.redaction import Hiding, Redactor
from heddled.record.sealing import Key
from heddled.record.walking import rewrite_json

T = TypeVar("T")

# What rules are judged by, and the patterns themselves, stay as they are.
_KEPT = ("caller", "channel", "hides", "approvers", "by", "tool", "at", "used")


def hidden(value: T, hiding: Hiding, key: Key) -> T:
    """The originals are not kept. Markers that are there already stay."""
    if not (hiding.kinds or hiding.patterns):
        return value
    redactor = Redactor(Hiding(hiding.kinds, hiding.patterns), key.hash)
    return _walk(value, redactor)  # type: ignore[no-any-return]


def _walk(value: Any, redactor: Redactor) -> Any:
    if isinstance(value, msgspec.Struct):
        names = [name for name in value.__struct_fields__ if name not in _KEPT]
        changed = {name: _walk(getattr(value, name), redactor) for name in names}
        return msgspec.structs.replace(value, **changed)
    if isinstance(value, list | tuple):
        return type(value)(_walk(each, redactor) for each in value)
    return rewrite_json(value, redactor.hide_value)
