"""The API's reference, drawn from its OpenAPI document so that the two cannot differ."""

import json
import re
import shlex
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from litestar import get

from heddled.record.calls import Json
from heddled.web.access import PEOPLE
from heddled.web.api.description.route import description
from heddled.web.console.people.addresses import own_address
from heddled.web.rendering import Page, page
from heddled.web.visit import Visit

Schema = Mapping[str, Json]

_TYPES = {"string": "text", "integer": "whole number", "boolean": "true or false"}


@dataclass(frozen=True)
class Field:
    name: str
    kind: str
    about: str
    needed: bool


@dataclass(frozen=True)
class Entry:
    method: str
    path: str
    operation: Schema
    parameters: list[Field]
    body: list[Field]
    answer_is: str
    answer: list[Field]
    example: str


@get("/reference", access=PEOPLE)
async def show_reference(request: Visit) -> Page:
    document, address = description(request), await own_address(request)
    reader = _Reader(document["components"]["schemas"])
    groups: dict[str, list[Entry]] = {tag["name"]: [] for tag in document["tags"]}
    for path, methods in document["paths"].items():
        for method in methods.keys() - {"head"}:
            entry = reader.entry(method.upper(), path, methods[method], address)
            groups[methods[method]["tags"][0]].append(entry)
    for entries in groups.values():
        entries.sort(key=lambda entry: (entry.path, entry.method))
    callback = document["webhooks"]["callback"]["post"]
    groups["Messages"].append(reader.entry("POST", "your callback address", callback, ""))
    return await page(request, "reference.html", info=document["info"], groups=groups)


@dataclass(frozen=True)
class _Reader:
    named: Mapping[str, Schema]

    def entry(self, method: str, path: str, operation: Schema, address: str) -> Entry:
        parameters = [
            Field(
                p["name"],
                f"{self._kind(p['schema'])}, in the {p['in']}",
                p["description"],
                p["required"],
            )
            for p in operation["parameters"]
        ]
        body = list(self._fields(_json_of(operation.get("requestBody", {}))))
        success = next(iter(operation["responses"].values()))
        answer = _json_of(success)
        answer_is = self._kind(answer) if answer else ", ".join(success.get("content", ()))
        example = (
            _example(method, address + path, body) if address and operation["security"] else ""
        )
        fields = list(self._fields(answer))
        return Entry(method, path, operation, parameters, body, answer_is, fields, example)

    def _fields(self, schema: Schema, prefix: str = "") -> Iterator[Field]:
        shape = self._shape(schema)
        for name, field in shape.get("properties", {}).items():
            needed = name in shape.get("required", ())
            yield Field(prefix + name, self._kind(field), field.get("description", ""), needed)
            yield from self._fields(field, f"{prefix}{name}[]." if "items" in field else f"{name}.")

    def _shape(self, schema: Schema) -> Schema:
        """The object that a schema is, lists, or offers first."""
        if "$ref" in schema:
            return self.named[schema["$ref"].rpartition("/")[2]]
        inner = schema.get("items") or next(iter(schema.get("anyOf", ())), None)
        return self._shape(inner) if inner else schema

    def _kind(self, schema: Schema) -> str:
        if "enum" in schema:
            return " or ".join(json.dumps(each) for each in schema["enum"] if each != "")
        if "anyOf" in schema:
            return " or ".join(map(self._kind, schema["anyOf"]))
        if "items" in schema:
            return f"list ({self._kind(schema['items'])})"
        if schema.get("format") == "date-time":
            return "time"
        kind = str(schema.get("type", "object" if "$ref" in schema else "anything"))
        return _TYPES.get(kind, kind)


def _json_of(part: Schema) -> Schema:
    schema: Schema = part.get("content", {}).get("application/json", {}).get("schema", {})
    return schema


def _example(method: str, address: str, body: list[Field]) -> str:
    to_fill_in = re.sub(r"\{(\w+)\}", lambda blank: blank[1].upper(), address)
    lines = [f"curl {shlex.quote(to_fill_in)}", '-H "Authorization: Bearer $TOKEN"']
    if method == "POST":
        sent = json.dumps({field.name: "…" for field in body if field.needed}, ensure_ascii=False)
        lines += ["-H 'Content-Type: application/json'", f"-d '{sent}'"]
    return " \\\n  ".join(lines)


ROUTES = [show_reference]
