"""An operation as the tool.yaml that a person would have written."""

from contextlib import suppress
from urllib.parse import quote

from heddled.authoring.openapi import naming
from heddled.authoring.openapi.connecting import Connection
from heddled.authoring.openapi.document import CannotCarry, Document, Part
from heddled.authoring.openapi.operations import Operation
from heddled.authoring.openapi.requests import IN_PATH, Input
from heddled.authoring.openapi.schemas import Simplifier, TooMuch
from heddled.definitions.editing import write_document
from heddled.definitions.schemas import MAX_SCHEMA_VALUES
from heddled.record.calls import Json
from heddled.tools.bodies import FORM, JSON

# From the fullest to the barest: levels of nesting, and the length of a description.
_DETAIL = ((4, 240), (3, 160), (2, 160), (1, 160), (0, 160), (0, 0), (-1, 0))
_MOST_SCHEMAS = 300
_BRIEF = 12_000  # characters
_SECTIONS = {"query": "query", "header": "headers", "form": "form", "body": "body"}


def tool_file(document: Document, operation: Operation, name: str, connection: Connection) -> bytes:
    inputs: dict[str, Input] = {}
    for each in operation.request.inputs:
        if not connection.fills(each.place, each.name):
            called = naming.input_name(each.name)
            called = f"{each.place}_{called}" if called in inputs else called
            inputs[naming.unused(called, inputs)] = each
    values = {
        "name": name,
        "description": operation.description,
        **({"input": _schemas(document, inputs)} if inputs else {}),
        "read_only": operation.method == "GET",
        "type": "http",
        "config": _config(operation, inputs, connection),
    }
    return write_document(values)


def _schemas(document: Document, inputs: dict[str, Input]) -> Part:
    for depth, longest in _DETAIL:
        simplifier = Simplifier(document, _MOST_SCHEMAS, longest)
        with suppress(TooMuch):
            written = dict(_entry(simplifier, depth, *each) for each in inputs.items())
            is_brief = depth <= 1 or len(str(written)) < _BRIEF
            if is_brief and _count(written) < MAX_SCHEMA_VALUES * 0.9:
                return written
    raise CannotCarry("Its inputs are too many to describe to an assistant.")


def _entry(simplifier: Simplifier, depth: int, name: str, given: Input) -> tuple[str, Json]:
    # For an optional input, null already means that it is left out.
    nullable = given.required and given.place == "body"
    schema = simplifier.input(given.schema, given.about, depth, nullable=nullable)
    mark = "" if given.required else "?"
    # These two names beside a bare type would make the inputs read as one whole schema.
    is_short = name not in ("type", "properties") and isinstance(schema.get("type"), str)
    if is_short and len(schema) == 1:
        return name, schema["type"] + mark
    return name + mark, schema or {"description": "Any value."}


def _count(value: Json) -> int:
    inner = value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
    return 1 + sum(map(_count, inner))


def _config(operation: Operation, inputs: dict[str, Input], connection: Connection) -> Part:
    url = connection.server.rstrip("/") + _path(operation.path, inputs)
    config: Part = {"method": operation.method, "url": url, "query": {}, "headers": {}}
    config |= connection.config()
    sent_as = operation.request.content_type
    if operation.accept:
        config["headers"]["Accept"] = operation.accept
    if sent_as:
        config["form" if sent_as == FORM else "body"] = {}
    elif operation.method in ("POST", "PUT", "PATCH"):
        config["body"] = ""  # or the inputs would be sent as JSON too
    for name, each in inputs.items():
        if each.place == "whole":
            config.pop("form", None)
            config["body"] = f"{{{name}}}"
        elif each.place != "path":
            key = f"{each.name.removesuffix('[]')}[*]" if each.nested else each.name
            config[_SECTIONS[each.place]][key] = f"{{{name}}}"
    if sent_as not in ("", JSON) and "form" not in config:
        config["headers"]["Content-Type"] = sent_as
    config["join"] = {name: each.separator for name, each in inputs.items() if each.separator}
    return {key: value for key, value in config.items() if value or key in ("body", "form")}


def _path(path: str, inputs: dict[str, Input]) -> str:
    """Any other brace is escaped, so that the document cannot write a placeholder of its own."""
    names = {each.name: name for name, each in inputs.items() if each.place == "path"}
    pieces = IN_PATH.split(path)
    return "".join(
        f"{{{names[piece]}}}" if at % 2 else quote(piece, safe="/%:@!$&'()*+,;=?#")
        for at, piece in enumerate(pieces)
    )
