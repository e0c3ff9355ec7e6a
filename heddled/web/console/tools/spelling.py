"""A definition's values as the text of a field, and that text as values again."""

import re
from collections.abc import Mapping
from contextlib import suppress

import msgspec

from heddled.definitions.placeholders import PLACEHOLDER
from heddled.definitions.problems import quoted
from heddled.record.calls import Json
from heddled.record.errors import BadInput
from heddled.record.limits import parse_json
from heddled.web.console.manage import as_name

_MEANT_AS_JSON = re.compile(r"""\{\s*["'}]|\[\s*["'{\[\]]""")
_STRING_OR_PLACEHOLDER = re.compile(rf'"(?:[^"\\]|\\.)*+"?|{PLACEHOLDER.pattern}')


def read_value(typed: str, label: str) -> Json:
    """JSON if it is meant as such, else the words themselves. None when nothing is typed."""
    text = typed.strip()
    if _MEANT_AS_JSON.match(text):
        # People write {"amount": {amount}}, and in quotes a placeholder keeps its type anyway.
        text = _STRING_OR_PLACEHOLDER.sub(lambda m: m[0] if m[0][0] == '"' else f'"{m[0]}"', text)
        return parse_json(text.encode(), f"“{label}”")
    with suppress(BadInput):
        value = parse_json(text.encode(), label)
        # 1.50 and null are kept as the words that they are.
        if isinstance(value, list | str) or (value is not None and _json(value) == text):
            return value
    return text or None


def value_text(value: Json, *, one_line: bool = False) -> str:
    if value is None:
        return ""
    if isinstance(value, str) and not (one_line and "\n" in value):
        with suppress(BadInput):
            if read_value(value, "") == value.strip():
                return value
    return _json(value) if one_line else msgspec.json.format(_json(value))


def read_pairs(typed: str, label: str) -> dict[str, str]:
    pairs: dict[str, str] = {}
    for line in filter(str.strip, typed.split("\n")):
        name, colon, value = map(str.strip, line.partition(":"))
        if not (name and colon):
            raise BadInput(f"“{label}”: write {quoted(line)} as a name, a colon and a value.")
        if name in pairs:
            raise BadInput(f"“{label}” has {quoted(name)} twice. Keep one of them.")
        pairs[name] = value
    return pairs


def pairs_text(pairs: Mapping[str, str]) -> str:
    return "\n".join(f"{name}: {value}" for name, value in pairs.items())


def input_name(typed: str) -> str:
    """`Order number` as `order_number`, so that it can stand in braces."""
    typed = typed.strip()
    return typed if typed.isidentifier() else as_name(typed).replace("-", "_")


def _json(value: Json) -> str:
    return msgspec.json.encode(value).decode()
