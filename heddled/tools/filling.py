"""Puts inputs and secrets into a template. One pass: what is filled in is never read again."""

import json
import re
from collections.abc import Callable, Mapping

from heddled.definitions.placeholders import PLACEHOLDER
from heddled.record.calls import Json
from heddled.record.errors import BadInput
from heddled.tools.attempt import Attempt
from heddled.tools.ties import Ties


def as_text(value: Json) -> str:
    if value is None or isinstance(value, str):
        return value or ""
    if isinstance(value, float) and value.is_integer() and abs(value) < 1e15:
        return str(int(value))
    return json.dumps(value, ensure_ascii=False)


def inputs_in(template: str) -> list[str]:
    return [match["input"] for match in PLACEHOLDER.finditer(template) if match["input"]]


class Filler:
    def __init__(self, attempt: Attempt) -> None:
        self._arguments = attempt.arguments
        self._settings = attempt.context.settings

    def value(self, placeholder: re.Match[str]) -> Json:
        """None for an optional input that was not given."""
        if placeholder["secret"]:
            return self._secret(placeholder["secret"])
        return self._arguments.get(placeholder["input"])

    def text(self, template: str, escape: Callable[[str], str] = str) -> str:
        return PLACEHOLDER.sub(lambda match: escape(as_text(self.value(match))), template)

    def typed(self, template: str) -> Json:
        """A template that is one placeholder keeps the type of its value."""
        alone = PLACEHOLDER.fullmatch(template)
        return self.value(alone) if alone else self.text(template)

    def lacks(self, template: str) -> bool:
        """Whether the template is there only for inputs that were not given."""
        names = inputs_in(template)
        return bool(names) and all(self._arguments.get(name) is None for name in names)

    def json(self, template: Json) -> Json:
        if isinstance(template, str):
            return self.typed(template)
        if isinstance(template, list | tuple):
            return [self.json(item) for item in template if not self._left_out(item)]
        if isinstance(template, dict):
            kept = [(key, item) for key, item in template.items() if not self._left_out(item)]
            filled = {self.text(str(key)): self.json(item) for key, item in kept}
            if len(filled) < len(kept):
                raise BadInput("An input that names a field must not repeat another field's name.")
            return filled
        return template

    def _secret(self, name: str) -> str:
        return self._settings.secret(name)

    def _left_out(self, template: Json) -> bool:
        alone = PLACEHOLDER.fullmatch(template) if isinstance(template, str) else None
        return bool(alone and alone["input"] and alone["input"] not in self._arguments)


class RequestFiller(Filler):
    """For a web request, which alone may carry tied secrets. It must be sent under `ties`."""

    def __init__(self, attempt: Attempt, join: Mapping[str, str] | None = None) -> None:
        super().__init__(attempt)
        self._tied: dict[str, tuple[str, ...]] = {}
        self._arguments = dict(self._arguments)
        for name, separator in (join or {}).items():
            if isinstance(items := self._arguments.get(name), list):
                self._arguments[name] = separator.join(map(as_text, items)) if items else None

    def share_ties(self, other: "RequestFiller") -> None:
        self._tied |= other._tied

    def ties(self) -> Ties:
        return Ties(self._tied)

    def _secret(self, name: str) -> str:
        if hosts := self._settings.hosts.get(name):
            self._tied[name] = hosts
        return self._settings.secret(name, keeps_to_hosts=True)
