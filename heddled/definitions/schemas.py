"""A tool's `input` and `output`, short or written in full, as JSON Schema."""

from heddled.definitions.fields import Field
from heddled.definitions.full_schemas import KEYWORDS, read_full_schema
from heddled.definitions.nodes import Entries, Node, Scalar, count_values
from heddled.definitions.problems import quoted, suggest
from heddled.record.calls import Json

Schema = dict[str, Json]

# Checking a schema is slow, and a model is sent all of it with every message.
MAX_SCHEMA_VALUES = 2000
TYPES = ("string", "number", "integer", "boolean", "array", "object")
_OTHER_WORDS = {
    "text": "string",
    "date": "string",
    "float": "number",
    "decimal": "number",
    "int": "integer",
    "list": "array",
    "dict": "object",
}


def read_input(field: Field) -> Schema:
    _refuse_if_vast(field)
    if not _is_full(field.node):
        return {**_from_shorthand(field), "additionalProperties": False}
    schema = {"type": "object", "properties": {}, **read_full_schema(field)}
    if schema["type"] != "object":
        field.error("The inputs as a whole must be an object.", "Write 'type: object'.")
    return schema


def read_output(field: Field) -> Schema | None:
    if not field.given:
        return None
    _refuse_if_vast(field)
    return read_full_schema(field) if _is_full(field.node) else _from_shorthand(field)


def input_types(schema: Json) -> dict[str, str | None]:
    """Each input, with its type where the schema gives it just one."""
    properties = schema.get("properties")
    return {
        name: part["type"] if isinstance(part, dict) and part.get("type") in TYPES else None
        for name, part in (properties.items() if isinstance(properties, dict) else ())
    }


def _refuse_if_vast(field: Field) -> None:
    if count_values(field.node) > MAX_SCHEMA_VALUES:
        message = f"'{field.name}' holds more than {MAX_SCHEMA_VALUES:,} values."
        raise field.report.give_up(field.line, message, "Keep only what the assistant needs.")


def _is_full(node: Node | None) -> bool:
    """`type` and `properties` are good names for inputs too, so their values decide."""
    if not isinstance(node, Entries):
        return False
    values = node.values
    if any(key.startswith("$") and key in KEYWORDS for key in values):
        return True
    kind, properties = _text(values.get("type")), values.get("properties")
    if isinstance(properties, Entries):
        return kind == "object" or all(isinstance(v, Entries) for v in properties.values.values())
    if kind == "array":
        return isinstance(values.get("items"), Entries)
    return kind == "object" and all(
        key in KEYWORDS and _text(value).removesuffix("?") not in TYPES
        for key, value in values.items()
        if key != "type"
    )


def _text(node: Node | None) -> str:
    return node.text if isinstance(node, Scalar) else ""


def _from_shorthand(field: Field) -> Schema:
    properties: Schema = {}
    required = []
    for key, entry in field.entries().items():
        name = key.removesuffix("?")
        if not name.strip() or name in properties:
            entry.error(f"{quoted(key)} is empty or is here twice.", "Give each its own name.")
        properties[name] = _property(entry)
        if not key.endswith("?") and not _text(entry.node).endswith("?"):
            required.append(name)
    return {"type": "object", "properties": properties, "required": required}


def _property(field: Field) -> Schema:
    if isinstance(field.node, Entries):
        return read_full_schema(field, whole=False)
    kind = _text(field.node).removesuffix("?").strip()
    if kind in TYPES:
        # Some model services refuse an array that says nothing of its items.
        return {"type": kind, "items": {}} if kind == "array" else {"type": kind}
    message = f"{quoted(kind)} is not a type." if kind else f"{quoted(field.name)} needs a type."
    field.error(message, suggest(_OTHER_WORDS.get(kind.lower(), kind), TYPES))
    return {}
