"""A tool's schema in a form that services accept. One that they refuse would fail every turn.

What has to be left out is told in the description. Calls are still checked against the whole.
"""

import json
import re

from heddled.models.protocol import ToolSpec
from heddled.record.calls import Json

_BRANCHES = ("allOf", "anyOf", "oneOf")
_NOT_AT_THE_TOP = (*_BRANCHES, "enum", "const", "not")
_BY_NAME = ("properties", "$defs", "definitions")
_INNER = (*_BRANCHES, "items", "prefixItems", "additionalProperties", "not", "then", "else")
_PLAIN_NAME = re.compile(r"[a-zA-Z0-9_.-]{1,64}")


def object_schema(tool: ToolSpec, *, plain_names: bool = False) -> dict[str, Json]:
    """`plain_names` is for a service that refuses an input with a name such as `$top`."""
    schema = {"type": "object", "properties": {}, **tool.schema}
    left_out = {key: schema.pop(key) for key in _NOT_AT_THE_TOP if key in schema}
    inputs = dict(schema["properties"])
    for branch in (each for key in _BRANCHES for each in left_out.get(key, ())):
        if isinstance(branch, dict):
            inputs |= {k: v for k, v in branch.get("properties", {}).items() if k not in inputs}
    if plain_names and (odd := [name for name in inputs if not _PLAIN_NAME.fullmatch(name)]):
        left_out["properties"] = {name: inputs.pop(name) for name in odd}
        schema.pop("additionalProperties", None)
    if left_out:
        rule = f"The inputs must also fit this schema: {json.dumps(left_out, ensure_ascii=False)}"
        schema["description"] = f"{schema.get('description', '')} {rule}".strip()
    return dict(_with_items({**schema, "properties": inputs}))


def _with_items(schema: Json) -> Json:
    """OpenAI refuses a list that does not say what it holds, even if that is anything."""
    if isinstance(schema, list):
        return [_with_items(each) for each in schema]
    if not isinstance(schema, dict):
        return schema
    filled = schema | {key: _with_items(schema[key]) for key in _INNER if key in schema}
    for key in (key for key in _BY_NAME if isinstance(schema.get(key), dict)):
        filled[key] = {name: _with_items(each) for name, each in schema[key].items()}
    kind = schema.get("type")
    if "array" in (kind if isinstance(kind, list) else [kind]):
        filled.setdefault("items", {})
    return filled
