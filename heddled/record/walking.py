"""Walking an event's payload to change what it says, whatever kind of event it is."""

import re
from collections.abc import Callable
from functools import cache
from typing import Any, TypeVar

import msgspec
from msgspec import Struct, structs

from heddled.record.calls import Json, Native

T = TypeVar("T")

# Fields that Heddled fills with words of its own. Any other field is searched.
_OURS = frozenset(
    {"id", "call_id", "approval_id", "model", "status", "kind", "purpose", "finish", "version"}
    | {"digest", "today", "by", "via", "decision", "demands", "adapters", "adapter", "reserved"}
    | {"recipient", "retried_by", "source", "trigger_id", "due", "child", "listing"}
    | {"how", "receipt", "step", "needs", "over", "goes_to", "why", "worker", "part"}
)
# A tool's name is looked up as it is stored. Only one that a model made up could hide anything.
_PLAIN_NAME = re.compile(r"(?!(\D*\d){8})[\w-]{1,64}")
_JSON_FIELDS = frozenset({"arguments", "result"})
_NESTING = (tuple, Struct)


def as_text(value: Json) -> str:
    return value if isinstance(value, str) else msgspec.json.encode(value).decode()


def is_all_ours(payload: object) -> bool:
    """Whether its kind has room for nothing but Heddled's own words and counts."""
    return isinstance(payload, Struct) and not _open_fields(payload.__class__)


@cache
def _open_fields(kind: type[Struct]) -> tuple[str, ...]:
    """Those in which somebody else's words or numbers can stand."""
    counts = (int, bool, int | None)
    return tuple(
        field.name
        for field in structs.fields(kind)
        if field.name not in _OURS and (field.type not in counts or field.name in _JSON_FIELDS)
    )


def each_struct(value: T, change: Callable[[Any], Any]) -> T:
    """`change` meets every struct in a payload, the innermost first."""
    result: Any = value
    if isinstance(value, tuple):
        result = tuple(each_struct(item, change) for item in value)
    elif isinstance(value, Struct):
        inner = structs.asdict(value).items()
        fields = {n: each_struct(v, change) for n, v in inner if isinstance(v, _NESTING) and v}
        result = change(structs.replace(value, **fields) if fields else value)
    return result  # type: ignore[no-any-return]


def rewrite(payload: T, change: Callable[[str | float], Json]) -> T:
    """`change` meets every text in a payload, and every number that came from outside."""

    def rewrite_struct(part: Any) -> Any:
        if isinstance(part, Native) or not (names := _open_fields(part.__class__)):
            return part
        fields = {}
        for name in names:
            value = getattr(part, name)
            if name in _JSON_FIELDS:
                fields[name] = rewrite_json(value, change)
            elif value and not (name == "tool" and _PLAIN_NAME.fullmatch(value)):
                fields[name] = rewrite_text(value)
        return structs.replace(part, **fields)

    def rewrite_text(value: Any) -> Any:
        if isinstance(value, tuple):
            return tuple(map(rewrite_text, value))
        if isinstance(value, Struct):
            return rewrite_struct(value)
        return as_text(change(value)) if isinstance(value, str) else value

    return rewrite_text(payload)  # type: ignore[no-any-return]


def rewrite_json(value: Json, change: Callable[[str | float], Json]) -> Json:
    if isinstance(value, dict):
        return {as_text(change(key)): rewrite_json(item, change) for key, item in value.items()}
    if isinstance(value, list):
        return [rewrite_json(item, change) for item in value]
    return value if value is None or isinstance(value, bool) else change(value)
