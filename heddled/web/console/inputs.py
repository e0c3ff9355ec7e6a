"""An action's arguments as form fields, and what was typed in those as arguments again."""

import hashlib
import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from decimal import Decimal
from typing import Literal

import msgspec

from heddled.record.calls import Arguments, Json
from heddled.record.errors import BadInput
from heddled.record.labels import in_words, without_euros
from heddled.record.limits import parse_json, storable
from heddled.record.walking import as_text
from heddled.web.console.numbers import read_number

Kind = Literal["text", "number", "integer", "choice", "json"]

_KINDS: dict[str, Kind] = {"string": "text", "number": "number", "integer": "integer"}
_KINDS_OF_VALUES: dict[type, Kind] = {str: "text", int: "number", float: "number"}
_LINE_END = re.compile(r"\r\n?")
_ONE_LINE = 60


@dataclass(frozen=True)
class Input:
    name: str
    kind: Kind
    value: Json  # None when it is not given
    required: bool
    euros: bool
    choices: Mapping[str, Json]  # by the words that stand for each
    description: str

    @property
    def key(self) -> str:
        """Its name in the form. An input can be called anything, and a field cannot."""
        plain = self.name.isascii() and self.name.isidentifier()
        return f"input-{self.name if plain else hashlib.sha256(self.name.encode()).hexdigest()}"

    @property
    def label(self) -> str:
        return f"{in_words(without_euros(self.name))} (€)" if self.euros else in_words(self.name)

    @property
    def text(self) -> str:
        """Exactly what a browser sends back when the field is left alone."""
        if self.value is None:
            return ""
        if self.kind == "json":
            return msgspec.json.format(msgspec.json.encode(self.value)).decode()
        return _as_words(self.value)

    @property
    def is_long(self) -> bool:
        return self.kind == "json" or "\n" in self.text or len(self.text) > _ONE_LINE

    def read(self, typed: str) -> Json:
        """None leaves the input out."""
        if self.kind == "text" and (typed or self.required):
            kept_crlf = isinstance(self.value, str) and "\r\n" in self.value
            return typed.replace("\n", "\r\n") if kept_crlf else typed
        if not typed.strip():
            if self.required:
                raise BadInput("This cannot be left empty.")
            return None
        if self.kind == "json":
            return parse_json(typed.encode(), "This")
        if self.kind == "choice":
            if typed not in self.choices:
                raise BadInput("Choose one from the list.")
            return self.choices[typed]
        number = read_number(typed, euros=self.euros)
        if self.kind == "integer" and isinstance(number, float):
            raise BadInput("This must be a whole number.")
        return number


def inputs_of(
    schema: Mapping[str, Json], arguments: Arguments, in_euros: Collection[str]
) -> list[Input]:
    """Those that the arguments hold, in their order, then the others that the schema declares."""
    declared, inputs = schema.get("properties", {}), []
    for name in {**arguments, **declared}:
        about = declared[name] if isinstance(declared.get(name), dict) else {}
        value = arguments.get(name)
        choices = _choices(about, value)
        kind = "choice" if choices else _kind(about, value)
        required, description = name in schema.get("required", ()), about.get("description", "")
        inputs.append(Input(name, kind, value, required, name in in_euros, choices, description))
    return inputs


def read_inputs(
    inputs: list[Input], arguments: Arguments, typed: Mapping[str, str]
) -> tuple[Arguments, dict[str, str]]:
    """The arguments with what was changed, and why a field cannot be read, by its key."""
    changed, problems = dict(arguments), {}
    for each in inputs:
        if typed.get(each.key, each.text) == each.text:
            continue
        try:
            changed[each.name] = each.read(typed[each.key])
        except BadInput as error:
            problems[each.key] = str(error)
    return changed, problems


def _kind(about: Mapping[str, Json], value: Json) -> Kind:
    declared = about.get("type")
    if isinstance(declared, str):
        return _KINDS.get(declared, "json")
    if value is None and {"type": "string"} in about.get("anyOf", ()):
        return "text"
    return _KINDS_OF_VALUES.get(type(value), "json")


def _choices(about: Mapping[str, Json], value: Json) -> dict[str, Json]:
    yes_or_no = about.get("type") == "boolean" or isinstance(value, bool)
    offered = about.get("enum") or ([True, False] if yes_or_no else [])
    # The present value is always on offer, or a list left alone would pick another.
    every = [*offered, value] if offered else []
    return {_as_words(choice): choice for choice in every if choice is not None}


def _as_words(value: Json) -> str:
    if isinstance(value, bool):
        return "Yes" if value else "No"
    if isinstance(value, float):
        return f"{Decimal(str(value)):f}"
    return _LINE_END.sub("\n", storable(as_text(value)))
