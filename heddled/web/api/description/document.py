"""The routes and what is said of them, put together as an OpenAPI document."""

import re
from collections.abc import Iterable, Iterator
from http import HTTPStatus
from importlib.metadata import version

import msgspec
from litestar.handlers import HTTPRouteHandler

from heddled.record.calls import Json
from heddled.turns.answers import Answer
from heddled.web.access import Access
from heddled.web.api import shapes
from heddled.web.api.description.operations import LIMIT, OPERATIONS, Operation, Parameter

Schema = dict[str, Json]

_ABOUT = (
    "Send `Authorization: Bearer KEY` with an integration key, or `Bearer USER:PASSWORD`. "
    "Times are ISO 8601 in UTC. A list comes a page at a time, and a `Link` header names the next. "
    "A request may be 10 MB and 64 levels deep.\n\n"
    "Two more ways in follow descriptions of their own: `/v1` speaks OpenAI's chat completions, "
    "and `/mcp/NAME` the Model Context Protocol."
)
_ERRORS = {
    400: "What was sent cannot be used.",
    401: "The key, password or signature is missing or wrong.",
    403: "This caller may not do this.",
    404: "It does not exist, or this caller may not see it.",
    409: "It is in no state for this.",
    413: "The request is larger than 10 MB.",
    429: "A key's rate is used up, or too many passwords were wrong. See `Retry-After`.",
    503: "Something that Heddled depends on, such as its disk, is not working.",
}
_IN_PATH = re.compile(r"\{(\w+):(\w+)\}")
_PATH_TYPES = {"str": {"type": "string", "minLength": 1}, "int": {"type": "integer", "minimum": 1}}
_PATH_WORDS = {
    "name": "Its name, as in its file.",
    "key": "The key's name, not the key itself.",
    "seq": "The event's number.",
}
_REF = "#/components/schemas/{name}"
_TEXT = {"type": "string"}


class _Schemas:
    """Gathers the shapes that are referred to."""

    def __init__(self) -> None:
        self.named: dict[str, Schema] = {}

    def of(self, shape: object) -> Schema:
        [schema], named = msgspec.json.schema_components([shape], ref_template=_REF)
        self.named |= named
        return schema

    def as_json(self, shape: object) -> Schema:
        return {"application/json": {"schema": self.of(shape)}}


def describe(routes: Iterable[HTTPRouteHandler], address: str) -> Schema:
    by_name, schemas = {route.handler_name: route for route in routes}, _Schemas()
    paths: dict[str, Schema] = {}
    for heading, operations in OPERATIONS.items():
        for name, operation in operations.items():
            [path] = (route := by_name[name]).paths
            for method in sorted(route.http_methods):
                described = _operation(route, operation, schemas)
                if method == "HEAD":
                    described = _without_bodies(described)
                at = paths.setdefault(_IN_PATH.sub(r"{\1}", path), {})
                at[method.lower()] = {"tags": [heading], **described}
    callback = _callback(schemas)
    # Its defaults are for building one: every field is always sent.
    for shape in (Answer, shapes.Callback):
        schemas.named[shape.__name__]["required"] = list(shape.__struct_fields__)
    return {
        "openapi": "3.1.0",
        "info": {"title": "Heddled", "version": version("heddled"), "description": _ABOUT},
        "servers": [{"url": address}],
        "tags": [{"name": heading} for heading in OPERATIONS],
        "paths": paths,
        "webhooks": {"callback": {"post": callback}},
        "components": {
            "schemas": dict(sorted(schemas.named.items())),
            "securitySchemes": {"bearer": {"type": "http", "scheme": "bearer"}},
        },
    }


def _operation(route: HTTPRouteHandler, operation: Operation, schemas: _Schemas) -> Schema:
    access: Access = route.opt["access"]
    in_path = [
        Parameter(name, _PATH_WORDS.get(name, "Its id."), _PATH_TYPES[kind], "path")
        for name, kind in _IN_PATH.findall(min(route.paths))
    ]
    responses = {
        str(status): _success(words, operation, schemas)
        for status, words in (operation.statuses or {route.status_code: ""}).items()
    }
    for status in sorted({*operation.errors, *_errors(access, operation, bool(in_path))}):
        responses[str(status)] = _error(status, schemas)
    who = f"It takes {access.needs or 'an account or a key'}." if access.roles else ""
    return {
        "operationId": route.handler_name,
        "summary": operation.summary,
        "description": f"{operation.about} {who}".strip(),
        "security": [{"bearer": []}] if access.roles else [],
        "parameters": [_parameter(each) for each in (*in_path, *operation.parameters)],
        **({"requestBody": _body(operation.takes, schemas)} if operation.takes else {}),
        "responses": responses,
    }


def _errors(access: Access, operation: Operation, names_something: bool) -> Iterator[int]:
    yield HTTPStatus.SERVICE_UNAVAILABLE
    if access.roles:
        yield from (HTTPStatus.UNAUTHORIZED, HTTPStatus.TOO_MANY_REQUESTS)
    if access.needs:
        yield HTTPStatus.FORBIDDEN
    if names_something:
        yield HTTPStatus.NOT_FOUND
    if operation.takes or operation.parameters:
        yield HTTPStatus.BAD_REQUEST
    if operation.takes:
        yield HTTPStatus.REQUEST_ENTITY_TOO_LARGE


def _parameter(it: Parameter) -> Schema:
    placed = {"name": it.name, "in": it.place, "required": it.place == "path"}
    return {**placed, "description": it.about, "schema": dict(it.schema)}


def _body(shape: type, schemas: _Schemas) -> Schema:
    if shape is not shapes.Message:
        needed = any(field.required for field in msgspec.structs.fields(shape))
        return {"required": needed, "content": schemas.as_json(shape)}
    ours = [
        {"type": "object", "propertyNames": {"enum": list(shapes.Message.__struct_fields__)}},
        {"type": "object", "properties": {"text": _TEXT}, "required": ["text"]},
        {"type": "string", "pattern": r"^\s*$"},
    ]
    other = {"description": "Another system's own JSON.", "not": {"anyOf": ours}}
    words = {"type": "string", "pattern": r"\S"}
    form = {"schema": {"type": "object", "properties": {"text": words}, "minProperties": 1}}
    content = {
        "application/json": {"schema": {"anyOf": [schemas.of(shape), other]}},
        "application/x-www-form-urlencoded": form,
        "multipart/form-data": form,
        "text/plain": {"schema": words},
    }
    return {"required": True, "content": content}


def _success(words: str, operation: Operation, schemas: _Schemas) -> Schema:
    shape = operation.answers
    content = {shape: {"schema": _TEXT}} if isinstance(shape, str) else schemas.as_json(shape)
    link = {"Link": {"description": "The next page, if there is one.", "schema": _TEXT}}
    paged = {"headers": link} if LIMIT in operation.parameters else {}
    return {"description": words or "It worked.", "content": content, **paged}


def _error(status: int, schemas: _Schemas) -> Schema:
    error = {"description": _ERRORS[status], "content": schemas.as_json(shapes.Error)}
    if status != HTTPStatus.TOO_MANY_REQUESTS:
        return error
    wait = {"description": "Seconds to wait.", "required": True, "schema": {"type": "integer"}}
    return {**error, "headers": {"Retry-After": wait}}


def _without_bodies(operation: Schema) -> Schema:
    answers = {
        code: {"description": r["description"]} for code, r in operation["responses"].items()
    }
    return {**operation, "operationId": f"{operation['operationId']}_head", "responses": answers}


def _callback(schemas: _Schemas) -> Schema:
    signing = {
        "webhook-id": "The same for every attempt.",
        "webhook-timestamp": "Seconds since 1970.",
        "webhook-signature": "As Standard Webhooks describes, with the key's callback secret.",
    }
    headers = (Parameter(name, words, place="header") for name, words in signing.items())
    return {
        "operationId": "callback",
        "summary": "An answer that comes later",
        "description": "Posted to a key's callback address when a turn ends after its sender was "
        "answered with 202 or told that it waits. It is tried for about a day.",
        "parameters": [{**_parameter(header), "required": True} for header in headers],
        "requestBody": {"required": True, "content": schemas.as_json(shapes.Callback)},
        "responses": {
            "2XX": {"description": "You have it."},
            "410": {"description": "Do not try this one again."},
        },
    }
