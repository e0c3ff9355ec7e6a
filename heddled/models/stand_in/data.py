"""Data that fits a schema: from its actions' results, then the message's words, then blanks."""

import json
import re
from collections.abc import Iterator, Mapping
from datetime import date

from heddled.models.protocol import ToolSpec
from heddled.models.stand_in.actions import first_form, read_action, type_of
from heddled.models.stand_in.filling import Filling
from heddled.models.stand_in.language import clip, sentences
from heddled.record.calls import Json

_UNKNOWN = "(the stand-in cannot tell)"
_MOST_ITEMS = 10
_DEEPEST = 8
_LONGEST = 300
# A list of these is the parts of the message, not the few names in it.
_OF_WORDS = ("name", "text")
_TYPES: Mapping[str, tuple[type, ...]] = {
    "string": (str,),
    "number": (int, float),
    "integer": (int,),
    "boolean": (bool,),
    "array": (list,),
    "object": (dict,),
}


def as_data(schema: Json, words: str, results: list[Json], today: date | None) -> str:
    known = dict(_fields(results))
    return json.dumps(_value(schema, words, known, today, 0), ensure_ascii=False)


def _value(
    schema: Json, words: str, known: Mapping[str, Json], today: date | None, depth: int
) -> Json:
    form = first_form(schema)
    kind = "object" if "properties" in form else type_of(form)
    if depth > _DEEPEST or "const" in form or form.get("enum"):
        return form.get("const", (form.get("enum") or [None])[0])
    if kind == "object":
        return _object(form, words, known, today, depth)
    if kind == "array":
        parts = _parts(words)[: min(form.get("maxItems", _MOST_ITEMS), _MOST_ITEMS)]
        parts += [_UNKNOWN] * (min(form.get("minItems", 0), _MOST_ITEMS) - len(parts))
        return [_item(form.get("items"), part, today, depth + 1) for part in parts]
    if kind in ("number", "integer"):
        return form.get("minimum", form.get("exclusiveMinimum", -1) + 1)
    return {"boolean": False, "null": None}.get(kind, _UNKNOWN[: form.get("maxLength")])


def _object(
    form: dict[str, Json], words: str, known: Mapping[str, Json], today: date | None, depth: int
) -> dict[str, Json]:
    action = read_action(ToolSpec("", "", form))
    filling = Filling(action, _material(words), today)
    filling.from_mentions([each for each in action.inputs if each.name not in known])
    data: dict[str, Json] = {}
    for each in action.inputs:
        part = form["properties"][each.name]
        if each.name in known and _is_a(known[each.name], type_of(first_form(part))):
            data[each.name] = known[each.name]
        elif each.name in filling.arguments and not (each.is_list and each.kind in _OF_WORDS):
            data[each.name] = filling.arguments[each.name]
        elif each.required and (each.kind, each.type, each.is_list) == ("text", "string", False):
            data[each.name] = _item(part, _material(words), today, depth + 1)
        elif each.required:
            data[each.name] = _value(part, words, known, today, depth + 1)
    return data


def _item(schema: Json, words: str, today: date | None, depth: int) -> Json:
    form = first_form(schema)
    if type_of(form) == "string" and not {"properties", "enum", "const"} & form.keys():
        return clip(words, max(1, min(form.get("maxLength", _LONGEST), _LONGEST)))
    return _value(form, words, {}, today, depth)


def _material(words: str) -> str:
    """A step's message tends to say what to do, and after a colon what to do it with."""
    return re.split(r":\s+", words, maxsplit=1)[-1].strip() or words


def _parts(words: str) -> list[str]:
    parts = sentences(_material(words))
    parts = re.split(r"[,;]\s+(?:and )?|\s+and\s+", parts[0]) if len(parts) == 1 else parts
    return list(filter(None, (re.sub(r"^[-*•]\s+", "", part).strip(" .") for part in parts)))


def _fields(value: Json) -> Iterator[tuple[str, Json]]:
    for each in value if isinstance(value, list) else ():
        yield from _fields(each)
    for name, each in value.items() if isinstance(value, dict) else ():
        yield from _fields(each)
        yield name, each


def _is_a(value: Json, kind: str) -> bool:
    return type(value) in _TYPES.get(kind, ())
