"""What a server sends, within bounds and in the shapes that the rest of Heddled knows."""

import re
from collections.abc import Sequence

import msgspec

from heddled.definitions.served import Listed
from heddled.net.errors import NotSent
from heddled.record.calls import Json
from heddled.record.limits import storable
from heddled.tools.attempt import Failed
from heddled.tools.results import encoded

MOST_TOOLS = 1000
MOST_SCHEMA_BYTES = 50_000
MOST_LISTING_BYTES = 5_000_000
_NAME = re.compile(r"[A-Za-z0-9_./-]{1,128}")
_BY_NAME = ("properties", "$defs", "definitions", "dependentSchemas")
_VALUES = ("default", "const", "enum", "examples")


def check_count(tools: Sequence[Json]) -> None:
    if len(tools) > MOST_TOOLS:
        raise NotSent(f"It lists more than {MOST_TOOLS:,} tools.")


def listed(tools: Sequence[Json]) -> tuple[Listed, ...]:
    """Sorted, so that a server's order costs no prompt cache. One bad tool spoils no others."""
    usable = {
        tool["name"]: Listed(
            tool["name"],
            storable((tool.get("description") or tool.get("title") or "").strip()),
            _without_patterns(tool["inputSchema"]),
        )
        for tool in tools
        if _NAME.fullmatch(tool["name"]) and _is_usable(tool["inputSchema"])
    }
    if len(encoded(list(usable.values()))) > MOST_LISTING_BYTES:
        raise NotSent(f"Its list of tools is over {MOST_LISTING_BYTES // 10**6} MB.")
    return tuple(usable[name] for name in sorted(usable))


def result(answer: dict[str, Json]) -> Json:
    """Fields where there are any, since `redact_fields` finds values by their names."""
    text = "\n".join(map(_as_text, answer.get("content", ())))
    if answer.get("isError"):
        raise Failed(text or "The server says that it failed, but not why.")
    return answer.get("structuredContent") or _as_fields(text)


def _as_text(part: dict[str, Json]) -> str:
    inner = part.get("resource", part)
    if isinstance(inner.get("text"), str):
        return str(inner["text"])
    if part["type"] == "resource_link":
        return f"{part.get('name', 'Link')}: {part['uri']}"
    return f"[Left out, as it is not text: {inner.get('mimeType') or part['type']}]"


def _as_fields(text: str) -> Json:
    try:
        return msgspec.json.decode(text, type=dict[str, Json] | list[Json])
    except (msgspec.DecodeError, UnicodeError, RecursionError):
        return text


def _is_usable(schema: Json) -> bool:
    from jsonschema import Draft202012Validator, SchemaError, validators

    if len(encoded(schema)) > MOST_SCHEMA_BYTES or not isinstance(schema.get("$schema", ""), str):
        return False
    try:
        dialect = validators.validator_for(schema, default=Draft202012Validator)
        dialect.check_schema(_without_patterns(schema))
    except (SchemaError, RecursionError):
        return False
    return True


def _without_patterns(schema: Json) -> Json:
    """Inputs are checked inside a transaction, where a stranger's pattern could run for ever.

    The server checks its own patterns.
    """
    if isinstance(schema, list):
        return [_without_patterns(each) for each in schema]
    if not isinstance(schema, dict):
        return schema
    dropped = {"pattern", "patternProperties"}
    if "patternProperties" in schema:  # or what those allowed would now be refused
        dropped |= {"additionalProperties", "unevaluatedProperties"}
    return {key: _part(key, value) for key, value in schema.items() if key not in dropped}


def _part(key: str, value: Json) -> Json:
    if key in _BY_NAME and isinstance(value, dict):
        return {name: _without_patterns(each) for name, each in value.items()}
    return value if key in _VALUES else _without_patterns(value)
