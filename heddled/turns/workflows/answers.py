"""Whether an assistant's answer is the structured data that was asked for."""

from collections.abc import Mapping

from heddled.record.calls import Json
from heddled.record.errors import BadInput
from heddled.record.wrapped_json import data_in
from heddled.tools.schemas import find_problems, without_idle_nulls


def fitting(answer: Json, schema: Mapping[str, Json]) -> Json:
    """Its data. Raises `BadInput` with what is wrong, in words that repeat no value."""
    data = data_in(answer)
    given = without_idle_nulls(data, schema) if isinstance(data, dict) else data
    if problems := find_problems(schema, given, "the answer"):
        raise BadInput("; ".join(problems))
    return data
