"""Finds one's way in a document, in which any part may be missing or of the wrong kind."""

import html
import math
import re
from collections.abc import Iterator
from urllib.parse import unquote

from heddled.definitions.problems import quoted
from heddled.record.calls import Json
from heddled.record.errors import TooLarge

Part = dict[str, Json]

_LONGEST_CHAIN = 50
_MOST_STEPS = 2_000_000  # references can make a short document vast
_BLOCK = re.compile(r"</?(?:p|br|li|ul|ol|div|h\d)\b[^<>]*>", re.IGNORECASE)
_MARKUP = re.compile(r"</?(?:a|b|i|em|span|code|strong)\b[^<>]*>|\*\*", re.IGNORECASE)
# Control characters, and those that hide or reorder text, which would reach a model unread.
_UNSEEN = re.compile(
    "[\\x00-\\x1f\\x7f-\\x9f\\u200b\\u2028-\\u202e\\u2060-\\u2069\\ud800-\\udfff\\ufeff\\ufffe\\uffff"
    "\\U000e0000-\\U000e007f]"
)
_LINK = re.compile(r"\[([^\[\]]*)\]\([^()]*\)")


class CannotCarry(Exception):
    """Why an operation cannot become an action, as a sentence."""


def part(value: Json) -> Part:
    return value if isinstance(value, dict) else {}


def items(value: Json) -> list[Json]:
    return value if isinstance(value, list) else []


def is_number(value: Json) -> bool:
    return type(value) is int or (type(value) is float and math.isfinite(value))


def text(value: Json) -> str:
    written = value if isinstance(value, str) else str(value) if is_number(value) else ""
    return _UNSEEN.sub(" ", written)


def prose(value: Json, longest: int) -> str:
    """Markdown or HTML as one plain line, cut after a sentence where there is one."""
    start = text(value[: longest * 4] if isinstance(value, str) else value)
    plain = text(html.unescape(_LINK.sub(r"\1", _MARKUP.sub("", _BLOCK.sub(" ", start)))))
    line = " ".join(plain.split())
    if len(line) <= longest:
        return line
    end = line.rfind(". ", longest // 4, longest)
    return line[: end + 1] if end > 0 else line[: longest - 1].rsplit(" ", 1)[0] + "…"


class Document:
    def __init__(self, values: Part) -> None:
        self.values = values
        self.is_swagger = str(values.get("openapi") or values["swagger"]).strip().startswith("2")
        self._whole: dict[int, tuple[Json, Part]] = {}
        self._steps = 0

    def follow(self, value: Json) -> Part:
        """What a `$ref` stands for. Keys beside it win, as they do from 3.1 on."""
        found = part(value)
        for _ in range(_LONGEST_CHAIN):
            self._spend(1)
            if not isinstance(pointer := found.get("$ref"), str):
                return found
            beside = {key: each for key, each in found.items() if key != "$ref"}
            found = {**self._at(pointer), **beside} if beside else self._at(pointer)
        raise CannotCarry("Its description refers to itself without end.")

    def whole(self, schema: Json) -> Part:
        """A schema with its `$ref` and every `allOf` folded in."""
        if id(schema) not in self._whole:
            folded: Part = {"properties": {}, "required": []}
            for piece in self._pieces(schema):
                lists = (piece.get(key) for key in ("properties", "required", "allOf"))
                self._spend(len(piece) + sum(len(x) for x in lists if isinstance(x, dict | list)))
                for key, value in piece.items():
                    folded.setdefault(key, value)
                for name, field in part(piece.get("properties")).items():
                    if (earlier := folded["properties"].get(name)) is field:
                        continue
                    folded["properties"][name] = {"allOf": [earlier, field]} if earlier else field
                folded["required"] += filter(None, map(text, items(piece.get("required"))))
            self._whole[id(schema)] = (schema, folded)  # held, so that its id stays its own
        self._spend(1)
        return self._whole[id(schema)][1]

    def _spend(self, steps: int) -> None:
        self._steps += steps
        if self._steps > _MOST_STEPS:
            raise TooLarge("Written out, the document's references would make it too large.")

    def _pieces(self, schema: Json) -> Iterator[Part]:
        waiting, seen = [schema], set()
        while waiting:
            piece = waiting.pop()
            if isinstance(piece, dict) and id(piece) not in seen:
                seen.add(id(piece))
                yield piece
                waiting += reversed(items(piece.get("allOf")))
                if isinstance(pointer := piece.get("$ref"), str):
                    waiting.append(self._at(pointer))

    def _at(self, pointer: str) -> Part:
        if not pointer.startswith("#"):
            raise CannotCarry(
                f"Part of it is in another file, {quoted(text(pointer))}, which is not fetched. "
                "Ask for the document as one bundled file."
            )
        found: Json = self.values if pointer.startswith("#/") else None
        for step in unquote(pointer).split("/")[1:]:
            if isinstance(found, list):
                found = {str(index): item for index, item in enumerate(found)}
            found = part(found).get(step.replace("~1", "/").replace("~0", "~"))
        if found is None:
            raise CannotCarry(f"It refers to {quoted(text(pointer))}, which the document lacks.")
        return part(found)
