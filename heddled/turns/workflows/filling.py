"""Puts earlier results into a step. One pass: what is filled in is never read again."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from heddled.definitions.schemas import input_types
from heddled.definitions.values import Tool
from heddled.definitions.workflows.references import REFERENCE, head_of
from heddled.definitions.workflows.values import INPUT, ITEM, Step
from heddled.policies.conditions import as_number
from heddled.record.calls import Arguments, Json
from heddled.record.errors import BadInput
from heddled.record.wrapped_json import data_in
from heddled.tools.filling import as_text
from heddled.turns.workflows.progress import Run


def in_words(value: Json) -> str:
    """A result as part of a message: a list of texts is paragraphs, and other data is JSON."""
    match value:
        case {"text": str(text)} if len(value) == 1:
            return text
        case list() if all(_is_text(each) for each in value):
            return "\n\n".join(map(in_words, value))
        case dict() | list():
            return json.dumps(value, ensure_ascii=False)
    return as_text(value)


def _is_text(value: Json) -> bool:
    return isinstance(value, str) or (isinstance(value, dict) and list(value) == ["text"])


@dataclass(frozen=True)
class Scope:
    """What the references of one step, or of one of its items, stand for."""

    run: Run
    steps: Sequence[Step]
    item: Json = None

    def was_skipped(self, reference: str) -> bool:
        ended = self.run.of(head_of(reference)).ended
        return ended is not None and ended.status == "skipped"

    def value(self, reference: str) -> Json:
        """None for a step that was skipped. Raises `BadInput` for a part that is not there."""
        head, *path = reference.split(".")
        if self.was_skipped(reference):
            return None
        given = {INPUT: self.run.input, ITEM: self.item}
        value = given[head] if head in given else self.run.of(head).result
        for depth, key in enumerate(path):
            try:
                value = _part(value, key)
            except (LookupError, BadInput):
                if depth == 0 and self._is_optional(head, key):
                    return None
                raise BadInput(f"{{{'.'.join([head, *path[:depth]])}}} has no '{key}'.") from None
        return value

    def text(self, template: str) -> str:
        return REFERENCE.sub(lambda found: in_words(self.value(found[1])), template)

    def arguments(self, templates: Mapping[str, Json], tool: Tool) -> Arguments:
        kinds = input_types(tool.input_schema)
        filled = {name: self._json(template) for name, template in templates.items()}
        return {name: _as(kinds.get(name), value) for name, value in filled.items()}

    def _is_optional(self, head: str, key: str) -> bool:
        output = next((s.output for s in self.steps if s.id == head and not s.for_each), None)
        return output is not None and key not in output.get("required", ())

    def _json(self, template: Json) -> Json:
        if isinstance(template, dict):
            return {key: self._json(each) for key, each in template.items()}
        if isinstance(template, list):
            return [self._json(each) for each in template]
        if not isinstance(template, str):
            return template
        alone = REFERENCE.fullmatch(template)
        return self.value(alone[1]) if alone else self.text(template)


def _part(value: Json, key: str) -> Json:
    """A webhook's body and a workflow's reply are JSON as text."""
    value = data_in(value)
    if isinstance(value, list) and key.isdecimal():
        return value[int(key)]
    if isinstance(value, dict):
        return value[key]
    raise KeyError(key)


def _as(kind: str | None, value: Json) -> Json:
    """In the type that the input has, where that takes no guess. The rest is refused later."""
    if value is None:
        return None
    if kind == "string":
        return in_words(value)
    number = as_number(value) if isinstance(value, str) and kind in ("number", "integer") else None
    if number is None:
        return value
    return int(number) if number == int(number) else float(number)
