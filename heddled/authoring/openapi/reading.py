"""A document's bytes as values. Another's file is read leniently, unlike a definition."""

import json
import re
from collections.abc import Iterator
from typing import Any

import yaml

from heddled.definitions.decoding import decode
from heddled.record.calls import Json
from heddled.record.errors import BadInput, TooLarge

MOST_BYTES = 20_000_000
_DEEPEST = 200
_MOST_MERGED = 1_000_000
_LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
_CONTROL = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\ufffe\uffff]")
_COMMENTS_FIRST = re.compile(r"\A(?:\s*+(?://|#).*+)+")
_FENCED = re.compile(r"\s*```\w*\n(.*)```\s*", re.DOTALL)
# YAML 1.2, which OpenAPI asks for: NO is a country, and 2027-01-08 is text.
_WORDS = {"": None, "~": None, "null": None, "true": True, "false": False}
_NUMBER = re.compile(r"-?(0|[1-9][0-9]{0,30})(\.[0-9]+)?([eE][-+]?[0-9]{1,2})?")
_WANTED = "Look for a link to openapi.json or swagger.yaml in the service's documentation."


def read_values(content: bytes) -> dict[str, Json]:
    if len(content) > MOST_BYTES:
        raise TooLarge(f"The document is larger than the limit of {MOST_BYTES // 10**6} MB.")
    try:
        text = decode(content)
    except UnicodeDecodeError:
        raise BadInput(f"That file is not JSON or YAML text. {_WANTED}") from None
    text = fenced[1] if (fenced := _FENCED.fullmatch(text)) else text
    text = text.replace("\xa0", " ")  # as copied from a web page
    text = _COMMENTS_FIRST.sub(lambda found: "\n" * found[0].count("\n"), text)
    if not (start := text.lstrip()[:8]):
        raise BadInput("The document is empty. Choose a file, or paste its text.")
    if start.startswith(("<", "http://", "https://")):
        what = "a web page" if start[0] == "<" else "an address"
        raise BadInput(f"That is {what}, not the document itself, which you must save. {_WANTED}")
    try:
        values = _from_json(text) if start[0] == "{" else _from_yaml(text)
    except RecursionError:
        raise BadInput(f"The document is nested more than {_DEEPEST} levels deep.") from None
    return _checked(values)


def _checked(values: Json) -> dict[str, Json]:
    if not isinstance(values, dict) or not values.keys() & {"openapi", "swagger"}:
        raise BadInput(f"That is not an OpenAPI document: it has no 'openapi' line. {_WANTED}")
    version = values.get("openapi") or values.get("swagger")
    if not isinstance(version, str | int | float) or str(version).strip()[:1] not in ("2", "3"):
        raise BadInput("Only OpenAPI 3 and Swagger 2.0 can be read, and this is another version.")
    return values


def _from_json(text: str) -> Json:
    try:
        return json.loads(text, strict=False, parse_constant=str)
    except ValueError as fault:
        try:
            return _from_yaml(text)  # which forgives a last comma, and single quotes
        except BadInput:
            raise BadInput(f"The document is not valid JSON: {fault}.") from None


def _from_yaml(text: str) -> Json:
    try:
        return _Builder(_CONTROL.sub(" ", text)).document()
    except yaml.MarkedYAMLError as error:
        at = error.problem_mark.line if error.problem_mark else 0
        # A tab's width is not guessed at: a wrong guess would move an input to another operation.
        tabbed = re.match(r" *\t", "".join(text.split("\n")[at : at + 1]))
        problem = (
            "it is indented with a tab, where only spaces will do" if tabbed else error.problem
        )
        raise BadInput(f"The document is not valid YAML on line {at + 1}: {problem}.") from None


class _Builder:
    """From events, since PyYAML's C composer takes the process down on deep nesting.

    An alias shares its value, so whoever walks the result must bound the walk.
    """

    def __init__(self, text: str) -> None:
        self._events: Iterator[Any] = yaml.parse(text, Loader=_LOADER)
        self._anchors: dict[str, Json] = {}
        self._merged = 0

    def document(self) -> Json:
        starts = (event for event in self._events if isinstance(event, yaml.DocumentStartEvent))
        found = [value for _ in starts if (value := self._value(next(self._events), 0))]
        if len(found) > 1:
            raise BadInput("The file holds several documents, with '---' between. Keep only one.")
        return found[0] if found else None

    def _value(self, event: Any, depth: int) -> Json:
        if depth > _DEEPEST:
            raise RecursionError
        if isinstance(event, yaml.AliasEvent):
            if event.anchor not in self._anchors:
                raise BadInput(f"In the document, *{event.anchor} stands for nothing above it.")
            return self._anchors[event.anchor]
        if isinstance(event, yaml.ScalarEvent):
            value = _scalar(event)
        elif isinstance(event, yaml.SequenceStartEvent):
            value = [self._value(item, depth + 1) for item in self._until_end()]
        else:
            value = self._entries(depth + 1)
        if event.anchor:
            self._anchors[event.anchor] = value
        return value

    def _entries(self, depth: int) -> dict[str, Json]:
        entries: dict[str, Json] = {}
        for event in self._until_end():
            key, value = self._value(event, depth), self._value(next(self._events), depth)
            key = getattr(event, "value", key)
            if key == "<<":
                self._merge(entries, value if isinstance(value, list) else [value])
            elif isinstance(key, str):
                entries[key] = value
        return entries

    def _merge(self, entries: dict[str, Json], others: list[Json]) -> None:
        for other in others:
            self._merged += len(other) if isinstance(other, dict) else 1
            if self._merged > _MOST_MERGED:
                raise TooLarge("Written out, the document's '<<' lines would make it too large.")
            for key, value in other.items() if isinstance(other, dict) else ():
                entries.setdefault(key, value)

    def _until_end(self) -> Iterator[Any]:
        while not isinstance(event := next(self._events), yaml.CollectionEndEvent):
            yield event


def _scalar(event: Any) -> Json:
    text = event.value
    if event.style or event.tag == "tag:yaml.org,2002:str":
        return text
    return json.loads(text) if _NUMBER.fullmatch(text) else _WORDS.get(text.lower(), text)
