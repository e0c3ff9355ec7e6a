"""Values as YAML or JSON text, in the habits of the file that they go into."""

import json
import re
from contextlib import suppress
from dataclasses import dataclass

import yaml

from heddled.definitions import yaml_advice
from heddled.definitions.editing.spans import Span, column, opens_line
from heddled.definitions.nodes import Scalar
from heddled.record.calls import Json

_WIDEST_LIST_IN_BRACKETS = 60
_TEXT_TAG = "tag:yaml.org,2002:str"
_NOT_PLAIN = re.compile(r"""^[-?:,\[\]{}#&*!|>'"%@`]|^\.\.\.|: | #|:$""")
_NOT_PLAIN_IN_FLOW = re.compile(r"[,\[\]{}?]")
_NEEDS_ESCAPE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]")


@dataclass(frozen=True)
class Spelling:
    step: int = 2  # how far a map is indented under its key
    dash_step: int = 2  # and a list
    as_json: bool = False
    blocks: bool = True  # whether text of several lines may be a `|` block

    @classmethod
    def of(cls, text: str, root: Span, *, blocks: bool) -> "Spelling":
        steps: dict[type, int] = {}
        for entry in (entry for span in root.walk() for entry in span.entries):
            inner = entry.span.entries
            if entry.key is not None and inner and opens_line(text, inner[0].start):
                step = column(text, inner[0].start) - column(text, entry.start)
                steps.setdefault(type(entry.span.value), step)
        if root.flow and root.entries and opens_line(text, root.entries[0].start):
            steps[dict] = column(text, root.entries[0].start)
        step = max(steps.get(dict) or steps.get(list) or 2, 1)
        return cls(step, steps.get(list, step), root.flow and _is_json(text), blocks)

    def inline(self, value: Json, *, in_flow: bool = True, quote: str = "") -> str:
        """On one line. `quote` is the one that the value had before."""
        if self.as_json:
            return _escaped(json.dumps(value, ensure_ascii=False))
        if isinstance(value, dict):
            pairs = (f"{self.inline(key)}: {self.inline(each)}" for key, each in value.items())
            return f"{{{', '.join(pairs)}}}"
        if isinstance(value, list):
            return f"[{', '.join(map(self.inline, value))}]"
        if not isinstance(value, str):
            return json.dumps(value)
        if quote == "'" and value.isprintable():
            return "'" + value.replace("'", "''") + "'"
        if quote != '"' and _can_be_plain(value, in_flow):
            return value
        return _escaped(json.dumps(value, ensure_ascii=False))

    def spread(self, value: Json, margin: str) -> str:
        """Inside brackets or braces whose entries each have a line."""
        if not self.as_json:
            return self.inline(value)
        indent = "\t" if "\t" in margin else self.step
        text = _escaped(json.dumps(value, ensure_ascii=False, indent=indent))
        return text.replace("\n", f"\n{margin}")

    def entry(self, key: str | None, value: Json, indent: int, *, flow: bool = False) -> str:
        """A key or a dash at column `indent`, with its value. The first line is not indented."""
        head = "-" if key is None else f"{self.inline(key, in_flow=False)}:"
        if flow and isinstance(value, dict | list):
            return f"{head} {self.inline(value)}"
        return head + self.after_head(key, value, indent)

    def after_head(self, key: str | None, value: Json, indent: int) -> str:
        if isinstance(value, str) and "\n" in value and self.fits_a_block(value):
            return f" {self.block_text(value, indent, indent + max(self.step, 2))}"
        if self._fits_a_line(value):
            return f" {self.inline(value, in_flow=False)}"
        if key is None:
            return f" {self.block(value, indent + 2)}"
        inner = indent + (self.dash_step if isinstance(value, list) else self.step)
        return f"\n{' ' * inner}{self.block(value, inner)}"

    def block(self, value: Json, indent: int) -> str:
        lines = (self.entry(key, each, indent) for key, each in keyed(value))
        return ("\n" + " " * indent).join(lines)

    def fits_a_block(self, text: str) -> bool:
        last_line = text.removesuffix("\n").rpartition("\n")[2]
        return self.blocks and bool(last_line.strip()) and not _NEEDS_ESCAPE.search(text)

    def block_text(self, text: str, outer: int, inner: int, style: str = "|") -> str:
        depth = str(inner - outer) if text.lstrip("\n")[0] in " \t" else ""
        header = style + depth + ("" if text.endswith("\n") else "-")
        lines = text.removesuffix("\n").split("\n")
        return "\n".join([header, *(line and " " * inner + line for line in lines)])

    def _fits_a_line(self, value: Json) -> bool:
        if isinstance(value, list):
            return is_flat(value) and len(self.inline(value)) <= _WIDEST_LIST_IN_BRACKETS
        return not (isinstance(value, dict) and value)


def keyed(value: Json) -> list[tuple[str | None, Json]]:
    return list(value.items()) if isinstance(value, dict) else [(None, each) for each in value]


def is_flat(value: Json) -> bool:
    return not any(isinstance(each, dict | list) or "\n" in str(each) for _, each in keyed(value))


def _can_be_plain(text: str, in_flow: bool) -> bool:
    """Only what Heddled and every other reader of YAML take for this same text."""
    if not text.isprintable() or text != text.strip() or _NOT_PLAIN.search(text):
        return False
    if (in_flow and _NOT_PLAIN_IN_FLOW.search(text)) or yaml_advice.in_curly_quotes(text):
        return False
    scalar = Scalar(0, text, plain=True)
    tag = yaml.resolver.Resolver().resolve(yaml.ScalarNode, text, (True, False))  # type: ignore[no-untyped-call]
    is_text = scalar.value() == text and scalar.number() is None and scalar.flag() is None
    return is_text and tag == _TEXT_TAG


def _escaped(text: str) -> str:
    return _NEEDS_ESCAPE.sub(lambda match: f"\\u{ord(match[0]):04x}", text)


def _is_json(text: str) -> bool:
    with suppress(ValueError):
        json.loads(text)
        return True
    return False
