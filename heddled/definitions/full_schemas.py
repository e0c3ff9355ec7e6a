"""A JSON Schema written in full: valid, and never reaching outside its own file."""

from collections.abc import Iterable
from urllib.parse import unquote

from heddled.definitions.fields import Field
from heddled.definitions.nodes import Entries, Items, Scalar
from heddled.definitions.problems import closest, quoted, suggest
from heddled.record.calls import Json

# Keywords by what they hold, since YAML alone cannot tell `minimum: 0.50` from the text `0.50`.
_NUMBERS = {
    *("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf"),
    *("minLength", "maxLength", "minItems", "maxItems", "minContains", "maxContains"),
    *("minProperties", "maxProperties"),
}
_REFERENCES = {"$ref", "$dynamicRef", "$recursiveRef"}
_TEXTS = {"type", "required", "title", "description", "pattern", "format", "$schema", *_REFERENCES}
_FLAGS = {"uniqueItems", "readOnly", "writeOnly", "deprecated", "nullable"}
_SAME_VALUE = ("allOf", "anyOf", "oneOf", "not", "if", "then", "else")
_SCHEMAS = {
    *("items", "prefixItems", "additionalItems", "unevaluatedItems", "contains"),
    *("additionalProperties", "unevaluatedProperties", "propertyNames", *_SAME_VALUE),
}
_NAMED_SCHEMAS = {
    *("properties", "patternProperties", "$defs", "definitions"),
    *("dependentSchemas", "dependencies"),
}
_VALUES = {"enum", "const", "default"}
_OTHERS = {"examples", "example", "dependentRequired", "$id", "$comment", "$anchor"}
KEYWORDS = _NUMBERS | _TEXTS | _FLAGS | _SCHEMAS | _NAMED_SCHEMAS | _VALUES | _OTHERS


def read_full_schema(field: Field, whole: bool = True) -> dict[str, Json]:
    """`whole` is False for the schema of one input, among others written the short way."""
    errors_before = field.report.errors
    references: list[Field] = []
    schema: dict[str, Json] = _schema(field, references)
    if field.report.errors == errors_before:
        _check_against_standard(schema, field)
    for reference in references:
        if whole:
            _check_reference(reference, schema)
        else:
            reference.error(
                "A reference needs the schema written in full.",
                "Start with 'type: object', and list the inputs under 'properties'.",
            )
    return schema


def _schema(field: Field, references: list[Field]) -> Json:
    if isinstance(field.node, Items):
        return [_schema(item, references) for item in field.items()]
    if isinstance(field.node, Scalar):
        return field.node.text if field.node.flag() is None else field.node.flag()
    field.refuse_stray_key()
    entries = field.entries()
    kind = entries["type"].json() if "type" in entries else None
    return {key: _keyword(entry, kind, references) for key, entry in entries.items()}


def _keyword(field: Field, kind: Json, references: list[Field]) -> Json:
    key = field.name
    if key in _REFERENCES:
        references.append(field)
    if key in _NAMED_SCHEMAS:
        return {name: _schema(part, references) for name, part in field.entries().items()}
    if key in _SCHEMAS:
        return _schema(field, references)
    if key in _FLAGS:
        return field.flag()
    if key in _NUMBERS or key in _TEXTS:
        return _as_type(field, "number" if key in _NUMBERS else "string")
    if key in _VALUES and field.given:
        return _as_type(field, kind)
    if key not in KEYWORDS and not key.startswith("x-") and closest(key, KEYWORDS):
        field.error(f"{quoted(key)} is not a JSON Schema keyword.", suggest(key, KEYWORDS))
    return field.json()


def _as_type(field: Field, kind: Json) -> Json:
    node = field.node
    if isinstance(node, Items):
        return [_as_type(Field(field.name, n, n.line, field.report), kind) for n in node.items]
    if isinstance(node, Scalar) and kind == "string":
        return node.text
    if isinstance(node, Scalar) and kind in ("number", "integer") and node.number() is not None:
        return node.number()
    return field.json()


def _check_against_standard(schema: dict[str, Json], field: Field) -> None:
    from jsonschema import Draft202012Validator, SchemaError
    from jsonschema.validators import validator_for

    try:
        draft = schema if isinstance(schema.get("$schema"), str) else {}
        validator_for(draft, default=Draft202012Validator).check_schema(schema)
    except SchemaError as error:
        _deepest(field, error.absolute_path).error(
            f"This is not valid JSON Schema: {error.message[:200]}.",
            "Correct it, or list the inputs the short way, like invoice_number: string",
        )
    except (ValueError, OverflowError, RecursionError):
        field.error("A pattern or address in this schema cannot be read.", "Simplify it.")


def _deepest(field: Field, path: Iterable[str | int]) -> Field:
    for step in path:
        if not isinstance(field.node, Entries) or step not in field.node.values:
            break
        field = field.entries()[str(step)]
    return field


def _check_reference(field: Field, root: Json) -> None:
    pointer = field.node.text if isinstance(field.node, Scalar) else ""
    if _resolve(pointer, root) is None:
        field.error(
            f"The reference {quoted(pointer)} leads to no part of this schema.",
            "Copy that part under $defs, and write it like $ref: '#/$defs/address'",
        )
    elif _comes_back(pointer, root):
        field.error(f"The reference {quoted(pointer)} leads back to itself.", "Remove it.")


def _resolve(pointer: str, root: Json) -> Json:
    if pointer != "#" and not pointer.startswith("#/"):
        return None
    part = root
    for step in unquote(pointer).split("/")[1:]:
        if isinstance(part, list):
            part = {str(index): item for index, item in enumerate(part)}
        if not isinstance(part, dict):
            return None
        part = part.get(step.replace("~1", "/").replace("~0", "~"))
    return part if isinstance(part, dict | bool) else None


def _comes_back(pointer: str, root: Json) -> bool:
    """Whether checking one value against this reference would go round for ever."""
    start = _resolve(pointer, root)
    waiting, seen = [start], set()
    while waiting:
        part = waiting.pop()
        if id(part) in seen:
            continue
        seen.add(id(part))
        if isinstance(part, list):
            waiting += part
        elif isinstance(part, dict):
            onward = [_resolve(str(part[key]), root) for key in _REFERENCES if key in part]
            if any(target is start for target in onward):
                return True
            waiting += onward + [part[key] for key in _SAME_VALUE if key in part]
    return False
