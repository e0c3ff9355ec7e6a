"""A document's schema as a small one that stands by itself, since a model is sent all of it."""

from dataclasses import dataclass

from heddled.authoring.openapi.document import Document, Part, is_number, items, part, prose, text
from heddled.definitions.schemas import TYPES
from heddled.record.calls import Json

_MOST_CHOICES = 60
_FORMATS = ("date", "date-time", "time", "email", "uri", "uuid")
_COUNTS = ("minLength", "maxLength", "minItems", "maxItems")
_LIKELY_TO_BE_MET = 2000
_KINDS = {str: "string", bool: "boolean", int: "integer", float: "number"}


class TooMuch(Exception):
    """The schema does not fit in the room that it was given."""


def type_of(schema: Part) -> str | None:
    """Of a `whole` schema. None where it allows several, or does not say."""
    named = items(schema.get("type")) or [schema.get("type")]
    if known := [each for each in named if each in TYPES]:
        return str(known[0]) if len(known) == 1 else None
    if schema["properties"] or "additionalProperties" in schema:
        return "object"
    return "array" if "items" in schema else None


def variants_of(schema: Part) -> list[Json]:
    return items(schema.get("oneOf")) or items(schema.get("anyOf"))


def kinds_of(document: Document, schema: Part) -> set[str | None]:
    """Every type that a value may have."""
    named = {each for each in items(schema.get("type")) if each in TYPES}
    return {type_of(schema), *named, *(type_of(document.whole(v)) for v in variants_of(schema))}


@dataclass
class Simplifier:
    document: Document
    room: int  # how many more schemas may be written
    longest: int  # of a description; 0 for none

    def input(self, raw: Json, about: str, depth: int, *, nullable: bool) -> Part:
        schema = self._schema(raw, depth, (), nullable=nullable)
        source = self.document.whole(raw)
        about = prose(about or source.get("description"), self.longest) if self.longest else ""
        # Not as `default`, which would be sent although nobody asked for it.
        if type(usual := source.get("default")) in _KINDS and usual != "" and self.longest:
            said = str(usual).lower() if isinstance(usual, bool) else prose(usual, 60)
            about = f"{about} (Usually {said}.)".strip()
        return {**schema, "description": about} if about else schema

    def _schema(self, raw: Json, depth: int, above: tuple[Json, ...], *, nullable: bool) -> Part:
        self.room -= 1
        if self.room < 0:
            raise TooMuch
        source, pointer = self.document.whole(raw), part(raw).get("$ref")
        if pointer and pointer in above:  # a thing that holds its own kind
            depth = 0
        above, kind = (*above, pointer), type_of(source)
        schema = {"type": kind, **_limits(source, kind)} if kind else _limits(source, kind)
        if kind == "array":
            inner = self._inner(source.get("items"), depth, above) if depth >= 0 else {}
            schema["items"] = inner
        elif kind == "object" and depth > 0:
            schema |= self._fields(source, depth, above)
        elif not kind and depth >= 0 and (variants := variants_of(source)):
            schema = self._either(variants, depth, above, nullable=nullable) | schema
        elif not kind and (named := [t for t in TYPES if t in items(source.get("type"))]):
            schema["type"] = named
        return _or_null(schema) if nullable and _allows_null(source) else schema

    def _inner(self, raw: Json, depth: int, above: tuple[Json, ...]) -> Part:
        return self._schema(raw, depth - 1, above, nullable=True)

    def _fields(self, source: Part, depth: int, above: tuple[Json, ...]) -> Part:
        fields = {}
        for name, raw in source["properties"].items():
            field = self.document.whole(raw)
            if field.get("readOnly") is not True and text(name) == name:
                about = self.longest and prose(field.get("description"), self.longest // 2)
                fields[name] = self._inner(raw, depth, above) | _given(description=about)
        required = [name for name in dict.fromkeys(source["required"]) if name in fields]
        return _given(properties=fields, required=required)

    def _either(
        self, variants: list[Json], depth: int, above: tuple[Json, ...], *, nullable: bool
    ) -> Part:
        """Always `anyOf`: once simplified, a value may fit several of a `oneOf`."""
        real = [each for each in variants if self.document.whole(each).get("type") != "null"]
        if len(real) == 1 and len(above) < 8:
            only = self._schema(real[0], depth, above, nullable=nullable)
            return _or_null(only) if nullable and len(variants) > 1 else only
        choices: list[Part] = []
        for choice in (self._inner(each, depth, above) for each in real):
            choices += [choice] if choice not in choices else []
        if nullable and len(real) < len(variants):
            choices.append({"type": "null"})
        if not choices or not all(choices):
            return {}
        return {"anyOf": choices} if len(choices) > 1 else choices[0]


def _limits(source: Part, kind: str | None) -> Part:
    """Without `pattern`, which is in another dialect and could take for ever to check."""
    limits = {
        key: source[key]
        for key in _COUNTS
        if type(source.get(key)) is int and 0 < source[key] < _LIKELY_TO_BE_MET
    }
    for key, exclusive in (("minimum", "exclusiveMinimum"), ("maximum", "exclusiveMaximum")):
        if is_number(source.get(exclusive)):
            limits[exclusive] = source[exclusive]
        elif is_number(source.get(key)) and abs(source[key]) < 2**31 - 1:
            limits[exclusive if source.get(exclusive) is True else key] = source[key]
    if source.get("format") in _FORMATS:
        limits["format"] = source["format"]
    return limits | _given(enum=_choices(source, kind))


def _choices(source: Part, kind: str | None) -> list[Json]:
    written = [source["const"]] if "const" in source else items(source.get("enum"))
    choices = [choice for choice in written if choice is not None]
    if len(choices) > _MOST_CHOICES or not all(type(choice) in _KINDS for choice in choices):
        return []
    if kind == "string":  # 1 and true, where the quotes were forgotten
        choices = [c if isinstance(c, str) else str(c).lower() for c in choices]
    allowed = {kind, "integer"} if kind == "number" else {kind}
    fits = not kind or all(_KINDS[type(choice)] in allowed for choice in choices)
    return list(dict.fromkeys(choices)) if fits else []


def _allows_null(source: Part) -> bool:
    flags = (source.get("nullable"), source.get("x-nullable"))
    return True in flags or "null" in items(source.get("type"))


def _or_null(schema: Part) -> Part:
    wider = dict(schema)
    if "type" in schema:
        wider["type"] = list(dict.fromkeys([*(items(schema["type"]) or [schema["type"]]), "null"]))
    for key, null in (("enum", None), ("anyOf", {"type": "null"})):
        if key in schema and null not in schema[key]:
            wider[key] = [*schema[key], null]
    return wider


def _given(**values: Json) -> Part:
    return {key: value for key, value in values.items() if value}
