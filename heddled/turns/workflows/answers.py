"""Structured data in an assistant's answer: how it is asked for, found and checked."""

import re
from collections.abc import Mapping
from contextlib import suppress

import msgspec

from heddled.record.calls import Json
from heddled.record.errors import BadInput
from heddled.tools.schemas import find_problems, without_idle_nulls

_FENCED = re.compile(r"```(?:json)?[ \t]*\r?\n(.*?)```", re.DOTALL | re.IGNORECASE)


def data_in(answer: Json) -> Json:
    """Models wrap JSON in a code block or a sentence. Raises `BadInput` if there is none."""
    if not isinstance(answer, str):
        return answer
    blocks = _FENCED.findall(answer)
    spans = [answer[answer.find(first) : answer.rfind(last) + 1] for first, last in ("{}", "[]")]
    # Of two blocks, or two objects, nobody can tell which is meant.
    for text in (answer, *blocks) if len(blocks) == 1 else (answer, *sorted(spans, key=len)[::-1]):
        with suppress(msgspec.DecodeError, RecursionError):
            return msgspec.json.decode(text)
    raise BadInput("it is not one piece of JSON")


def fitting(answer: Json, schema: Mapping[str, Json]) -> Json:
    """Its data. Raises `BadInput` with what is wrong, in words that repeat no value."""
    data = data_in(answer)
    given = without_idle_nulls(data, schema) if isinstance(data, dict) else data
    if problems := find_problems(schema, given, "the answer"):
        raise BadInput("; ".join(problems))
    return data
