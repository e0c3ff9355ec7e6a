"""Checks a value against a JSON Schema, and says in plain words what is wrong with it.

The words never repeat the value: it may be sensitive, and a shortened copy would slip past
redaction.
"""

import json
import re
from collections.abc import Iterator, Mapping
from functools import lru_cache
from itertools import islice
from typing import TYPE_CHECKING

from heddled.record.calls import Json
from heddled.record.errors import BadInput

if TYPE_CHECKING:
    from jsonschema import ValidationError
    from jsonschema.protocols import Validator

_MOST_PROBLEMS = 20
_KINDS = {
    "string": "text",
    "number": "a number",
    "integer": "a whole number",
    "boolean": "true or false",
    "array": "a list",
    "object": "an object",
    "null": "null",
}
_DEMANDS = {
    "minimum": "must be at least {}",
    "maximum": "must be at most {}",
    "exclusiveMinimum": "must be above {}",
    "exclusiveMaximum": "must be below {}",
    "multipleOf": "must be a multiple of {}",
    "minLength": "must have a length of at least {}",
    "maxLength": "must have a length of at most {}",
    "minItems": "must be a list of at least {}",
    "maxItems": "must be a list of at most {}",
    "uniqueItems": "must not hold the same item twice",
    "pattern": "must match the pattern {}",
    "const": "must be {}",
    "enum": "must be one of {}",
}


def find_problems(schema: Mapping[str, Json], value: Json, whole: str) -> list[str]:
    """`whole` is what to call the value itself. Raises `BadInput` for a schema that is broken."""
    from jsonschema import exceptions
    from referencing.exceptions import Unresolvable

    try:
        errors = _validator(json.dumps(schema)).iter_errors(value)
        problems = [text for e in islice(errors, _MOST_PROBLEMS) for text in _in_words(e, whole)]
    except Unresolvable as error:
        raise BadInput(
            f"The action's schema refers to '{error.ref}', which is not in the schema itself."
        ) from error
    except (exceptions.UnknownType, re.error, RecursionError) as error:
        raise BadInput("The action's schema is not a valid JSON Schema.") from error
    return list(dict.fromkeys(problems))


@lru_cache(maxsize=500)
def _validator(spelt: str) -> "Validator":
    from jsonschema import Draft202012Validator, validators
    from referencing import Registry

    schema = json.loads(spelt)
    dialect = validators.validator_for(schema, default=Draft202012Validator)
    if "multipleOf" in spelt:  # Making a dialect is slow, and few schemas need this one.
        dialect = validators.extend(dialect, {"multipleOf": _multiple_of})  # type: ignore[no-untyped-call]
    # An empty registry has no way to fetch, so a `$ref` never leaves the schema.
    return dialect(schema, registry=Registry())


def kind_of(value: Json) -> str:
    if value is None or isinstance(value, bool):
        return json.dumps(value)
    if isinstance(value, float) and not value.is_integer():
        return "a number with decimals"
    names = {str: "string", int: "number", float: "number", list: "array"}
    return _KINDS[names.get(type(value), "object")]


def without_idle_nulls(value: dict[str, Json], schema: Mapping[str, Json]) -> dict[str, Json]:
    """Models and APIs both write null for an optional field that they mean to leave out."""
    required = schema.get("required", ())
    return {name: item for name, item in value.items() if item is not None or name in required}


def _multiple_of(_: object, step: float, value: Json, __: object) -> Iterator["ValidationError"]:
    """In decimals: in binary, 19.99 is no multiple of 0.01."""
    from fractions import Fraction

    from jsonschema import ValidationError

    if type(value) in (int, float) and Fraction(str(value)) % Fraction(str(step)):
        yield ValidationError("not a multiple")


def _in_words(error: "ValidationError", whole: str) -> list[str]:
    path = [str(step) for step in error.absolute_path]
    subject = f"'{'.'.join(path)}'" if path else whole
    rule, demand = str(error.validator), error.validator_value
    schema = error.schema if isinstance(error.schema, Mapping) else {}
    given: Json = error.instance
    fields = schema.get("properties", {})
    if rule == "required":
        return [
            f"'{'.'.join([*path, name])}' is missing{_expected(fields.get(name))}"
            for name in schema["required"]
            if name not in given
        ]
    if rule == "additionalProperties" and "patternProperties" not in schema:
        extra = [f"'{'.'.join([*path, name])}'" for name in given if name not in fields]
        known = f"only {', '.join(fields)}" if fields else "none"
        return [f"there is no {' or '.join(extra[:_MOST_PROBLEMS])} (it takes {known})"]
    if rule == "type":
        return [f"{subject} must be {_kinds(demand)}, not {kind_of(given)}"]
    if rule in _DEMANDS:
        choices = demand if isinstance(demand, list) and rule == "enum" else [demand]
        shown = (c if rule == "pattern" else json.dumps(c, ensure_ascii=False) for c in choices)
        return [f"{subject} {_DEMANDS[rule].format(', '.join(map(str, shown)))}"]
    return [f"{subject} does not fit {json.dumps({rule: demand}, default=str)[:300]}"]


def _kinds(types: Json) -> str:
    names = [types] if isinstance(types, str) else types
    return " or ".join(_KINDS.get(name, name) for name in names)


def _expected(schema: Json) -> str:
    return f" ({_kinds(schema['type'])})" if isinstance(schema, dict) and "type" in schema else ""
