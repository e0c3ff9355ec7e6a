"""What one operation sends: its parameters and its body, alike for OpenAPI 3 and Swagger 2."""

import re
from dataclasses import dataclass, field

from heddled.authoring.openapi.document import CannotCarry, Document, Part, items, part, text
from heddled.authoring.openapi.schemas import kinds_of, type_of, variants_of
from heddled.definitions.problems import quoted
from heddled.record.calls import Json
from heddled.tools.bodies import FORM, JSON

MOST_INPUTS = 200
IN_PATH = re.compile(r"\{([^{}/]+)\}")
HEADER_NAME = re.compile(r"[\w.-]+", re.ASCII)
FILE_TYPE = re.compile(r"image/|audio/|video/|application/(pdf|zip|gzip|octet-stream)")
_MEDIA_TYPE = re.compile(r"[\w.+-]+/[\w.+-]+(; ?[\w.-]+=[\w.-]+)*", re.ASCII)
_NOT_INPUTS = {
    *("accept", "authorization", "content-type", "content-length", "host", "cookie"),
    *("idempotency-key", "connection", "transfer-encoding", "accept-encoding"),
}
_SEPARATORS = {
    **{"csv": ",", "ssv": " ", "tsv": "\t", "pipes": "|"},
    **{"form": ",", "simple": ",", "spaceDelimited": " ", "pipeDelimited": "|"},
}
_UPLOAD = "It uploads a file, which an action cannot do."


@dataclass(frozen=True)
class Input:
    place: str  # path, query, header, form, body (one field of it) or whole (the body itself)
    name: str  # as it is sent
    schema: Json
    required: bool
    about: str = ""
    separator: str = ""
    nested: bool = False  # sent as name[key]=value


@dataclass
class Request:
    inputs: list[Input] = field(default_factory=list)
    content_type: str = ""
    left_out: list[str] = field(default_factory=list)  # optional inputs that cannot be sent


def read_request(document: Document, method: str, path: str, shared: Json, own: Part) -> Request:
    reader = _Reader(document, Request())
    followed = map(document.follow, [*items(shared), *items(own.get("parameters"))])
    parameters = {
        (text(each.get("in")).strip().lower(), text(each.get("name"))): each for each in followed
    }
    for name in dict.fromkeys(IN_PATH.findall(path)):
        reader.parameter("path", name, parameters.get(("path", name), {"type": "string"}))
    for (place, name), parameter in parameters.items():
        if place in ("query", "cookie") or (place == "header" and name.lower() not in _NOT_INPUTS):
            reader.parameter(place, name, parameter)
        elif place not in ("path", "header", "body", "formdata"):
            why = "the document gives no place in the request"
            reader.cannot(name, parameter.get("required") is True, why)
    body = _swagger_body(document, own, parameters) or document.follow(own.get("requestBody"))
    if method in ("GET", "HEAD") and body.get("required") is True:
        raise CannotCarry(f"It needs a body in a {method} request, which an action cannot send.")
    if method not in ("GET", "HEAD") and part(body.get("content")):
        reader.body(body)
    if len(reader.request.inputs) > MOST_INPUTS:
        raise CannotCarry(f"It has more than {MOST_INPUTS} inputs.")
    return reader.request


def json_among(types: list[str]) -> str | None:
    usable = [t for t in types if _MEDIA_TYPE.fullmatch(t) and re.search(r"[/+]json(;|$)", t)]
    return JSON if JSON in usable else next(iter(usable), None)


def _swagger_body(document: Document, own: Part, parameters: dict[tuple[str, str], Part]) -> Part:
    """As OpenAPI 3 would write it."""
    types = [*map(text, items(own.get("consumes") or document.values.get("consumes")))]
    for (place, _), each in parameters.items():
        if place == "body":
            return {**each, "content": dict.fromkeys(types or [JSON], each)}
    fields = {name: each for (place, name), each in parameters.items() if place == "formdata"}
    required = [name for name, each in fields.items() if each.get("required") is True]
    media = {"schema": {"properties": fields, "required": required}, "encoding": fields}
    forms = [kind for kind in types if "form" in kind] or [FORM]
    return {"required": bool(required), "content": dict.fromkeys(forms, media)} if fields else {}


@dataclass(frozen=True)
class _Reader:
    document: Document
    request: Request

    def parameter(self, place: str, name: str, parameter: Part) -> None:
        required = place == "path" or parameter.get("required") is True
        about, schema = text(parameter.get("description")), parameter.get("schema", parameter)
        if "content" in parameter:
            about, schema = f"As JSON text. {about}", {"type": "string"}
        whole, style = self.document.whole(schema), text(parameter.get("style"))
        if place == "cookie":
            self.cannot(name, required, "is a cookie")
        elif style in ("label", "matrix") or (
            place == "header" and not HEADER_NAME.fullmatch(name)
        ):
            self.cannot(name, required, "is written in a way that an action cannot send")
        elif type_of(whole) != "object" or style == "deepObject":
            self._add(
                Input(
                    place, name, schema, required, about, *self._spelling(place, parameter, whole)
                )
            )
        elif place == "query" and whole["properties"] and parameter.get("explode") is not False:
            for key, inner in whole["properties"].items():
                needed = required and key in whole["required"]
                self._add(Input(place, key, inner, needed))
        else:
            self.cannot(name, required, "is a group of values that an action cannot send there")

    def body(self, body: Part) -> None:
        content = body["content"]
        sent_as, key = _chosen_type(self.document, content)
        self.request.content_type, media = sent_as, part(content[key])
        schema = {"type": "string"} if sent_as == "text/plain" else media.get("schema")
        whole = self.document.whole(schema)
        if _is_file(whole):
            raise CannotCarry(_UPLOAD)
        fields, required = self._fields(whole)
        if not fields and whole.get("additionalProperties") is not False:
            about = text(body.get("description"))
            self._add(Input("whole", "body", schema or {"type": "object"}, True, about))
        for name, inner in fields.items():
            its = self.document.whole(inner)
            if its.get("readOnly") is True:
                continue
            if _is_file(its):
                self.cannot(name, name in required, "is a file")
            elif sent_as == FORM:
                spelling = self._spelling("form", part(part(media.get("encoding")).get(name)), its)
                self._add(Input("form", name, inner, name in required, "", *spelling))
            else:
                self._add(Input("body", name, inner, name in required))

    def _fields(self, whole: Part) -> tuple[Part, set[str]]:
        """Of a body with several shapes, every field that any has, so that rules can name it."""
        shapes = [self.document.whole(each) for each in variants_of(whole)]
        shapes = [shape for shape in shapes if shape.get("type") != "null"]
        if not whole["properties"] and not all(shape["properties"] for shape in shapes):
            return {}, set()
        either: dict[str, list[Json]] = {}
        for shape in shapes:
            for name, inner in shape["properties"].items():
                either.setdefault(name, []).append(inner)
        fields = {name: {"anyOf": its} if its[1:] else its[0] for name, its in either.items()}
        in_all = set.intersection(*(set(shape["required"]) for shape in shapes)) if shapes else ()
        return {**fields, **whole["properties"]}, {*whole["required"], *in_all}

    def _spelling(self, place: str, written: Part, whole: Part) -> tuple[str, bool]:
        """What goes between the items of a list, and whether it is sent in square brackets."""
        kinds, repeats = kinds_of(self.document, whole), place in ("query", "form")
        style = text(written.get("style")) or ("form" if repeats else "simple")
        if style == "deepObject":
            return "", repeats and bool(kinds & {"array", "object"})
        if "array" not in kinds:
            return "", False
        if self.document.is_swagger:
            return _SEPARATORS.get(text(written.get("collectionFormat")) or "csv", ""), False
        explodes = repeats and written.get("explode", style == "form")
        return "" if explodes else _SEPARATORS.get(style, ","), False

    def _add(self, given: Input) -> None:
        # In a file, a name in braces would be filled in: with a secret, if the document liked.
        if not given.name or re.search("[{}]", given.name) or text(given.name) != given.name:
            self.cannot(given.name, given.required, "has a name that an action cannot send")
        else:
            self.request.inputs.append(given)

    def cannot(self, name: str, required: bool, why: str) -> None:
        if required:
            raise CannotCarry(f"It needs {quoted(text(name))}, which {why}.")
        self.request.left_out.append(text(name))


def _chosen_type(document: Document, content: Part) -> tuple[str, str]:
    """The type to send, and its key in the document."""
    if found := json_among(list(content)):
        return found, found
    for sent_as, like in ((FORM, FORM), (JSON, r"\*/\*|.*json"), ("text/plain", "text/plain")):
        if key := next((key for key in content if re.match(like, key, re.IGNORECASE)), None):
            return sent_as, key
    kind, media = next(iter(content.items()))
    schema = document.whole(part(media).get("schema"))
    parts = [schema, *map(document.whole, schema["properties"].values())]
    if FILE_TYPE.match(kind) or any(
        _is_file(each) or _is_file(part(each.get("items"))) for each in parts
    ):
        raise CannotCarry(_UPLOAD)
    named = "XML" if "xml" in kind else quoted(text(kind))
    raise CannotCarry(f"It takes only {named}. An imported action sends JSON, a form or text.")


def _is_file(schema: Part) -> bool:
    return schema.get("type") == "file" or schema.get("format") == "binary"
