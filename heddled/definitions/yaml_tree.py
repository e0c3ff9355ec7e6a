"""YAML text to nodes, within limits.

The tree is built from the parser's events. PyYAML's own composer recurses, and its C version
takes the process down on deep nesting before any limit could be applied.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import yaml

from heddled.definitions import yaml_advice as advice
from heddled.definitions.nodes import MAX_DEPTH, Entries, Items, Node, Scalar
from heddled.definitions.problems import Report, quoted

# What aliases may add to a file once written out, in characters; each value also counts ten.
MAX_ALIAS_GROWTH = 1_000_000
_WEIGHT_OF_A_NODE = 10

_LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
_TEXT_TAG = "tag:yaml.org,2002:str"
_MERGE_KEY = "<<"
_CONTROL = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x84\x86-\x9f\ufffe\uffff]")
_ESCAPED_PAIR = re.compile(r"\\\\|\\u(d[89ab][0-9a-f]{2})\\u(d[c-f][0-9a-f]{2})", re.IGNORECASE)
_LOST_TO_COMMENT = re.compile(r" #[0-9{]")


def parse(text: str, report: Report) -> Node:
    """Raises `GaveUp` for text that cannot be made into a tree."""
    if control := _CONTROL.search(text):
        raise report.give_up(
            text.count("\n", 0, control.start()) + 1,
            f"This line holds an invisible control character, {quoted(control[0])}.",
            "Delete the line and type it again.",
        )
    if text.lstrip().startswith("{"):
        text = _ESCAPED_PAIR.sub(_as_one_escape, text)
    try:
        return _Builder(text, report).document()
    except yaml.MarkedYAMLError as error:
        raise report.give_up(*advice.explain(error, text)) from error


def _as_one_escape(match: re.Match[str]) -> str:
    """JSON writes an emoji as two escapes, where YAML reads only one."""
    if not match[1]:
        return match[0]
    return f"\\U{ord(bytes.fromhex(match[1] + match[2]).decode('utf-16-be')):08x}"


@dataclass(frozen=True)
class _Anchor:
    node: Node
    weight: int
    height: int


class _Builder:
    def __init__(self, text: str, report: Report) -> None:
        self._text = text
        self._report = report
        self._events: Iterator[Any] = yaml.parse(text, Loader=_LOADER)
        self._anchors: dict[str, _Anchor] = {}
        self._weight = 0
        self._growth = 0
        self._deepest = 0

    def document(self) -> Node:
        found: Node | None = None
        for event in self._events:
            if not isinstance(event, yaml.DocumentStartEvent):
                continue
            node = self._node(next(self._events), depth=1)
            if isinstance(node, Scalar) and node.blank:
                continue
            if found:
                raise self._report.give_up(
                    _line(event),
                    "A second document starts here, and a file holds only one.",
                    "Remove the '---' line, or move what follows it to a file of its own.",
                )
            found = node
        if not found:
            raise self._report.give_up(
                1, "The file is empty.", "Delete it, or start afresh with: heddled new"
            )
        return found

    def _node(self, event: Any, depth: int) -> Node:
        if isinstance(event, yaml.AliasEvent):
            return self._alias(event, depth)
        if event.tag not in (None, _TEXT_TAG):
            raise self._report.give_up(
                _line(event), "A value cannot start with '!'.", advice.QUOTE_THE_VALUE
            )
        weight_before, deepest_outside, self._deepest = self._weight, self._deepest, 0
        self._reach(depth, event)
        self._weight += _WEIGHT_OF_A_NODE
        node = self._content(event, depth)
        if event.anchor:
            weight, height = self._weight - weight_before, self._deepest - depth
            self._anchors[event.anchor] = _Anchor(node, weight, height)
        self._deepest = max(self._deepest, deepest_outside)
        return node

    def _content(self, event: Any, depth: int) -> Node:
        if isinstance(event, yaml.ScalarEvent):
            return self._scalar(event)
        if isinstance(event, yaml.SequenceStartEvent):
            return Items(_line(event), [self._node(e, depth + 1) for e in self._until_end()])
        return self._entries(event, depth)

    def _until_end(self) -> Iterator[Any]:
        while not isinstance(event := next(self._events), yaml.CollectionEndEvent):
            yield event

    def _reach(self, depth: int, event: Any) -> None:
        self._deepest = max(self._deepest, depth)
        if depth > MAX_DEPTH:
            raise self._report.give_up(_line(event), *advice.TOO_DEEP)

    def _alias(self, event: Any, depth: int) -> Node:
        anchor = self._anchors.get(event.anchor)
        if anchor is None:
            raise self._report.give_up(_line(event), *advice.BARE_STAR)
        self._reach(depth + anchor.height, event)
        self._weight += anchor.weight
        self._growth += anchor.weight
        if self._growth > MAX_ALIAS_GROWTH:
            raise self._report.give_up(
                _line(event),
                "Written out, the aliases (*name) in this file would add more than 1 MB.",
                "Repeat less.",
            )
        return anchor.node

    def _scalar(self, event: Any) -> Scalar:
        text, line = event.value, _line(event)
        self._weight += len(text)
        if "\0" in text:
            self._report.error(
                line, "Text cannot hold a NUL character.", "Remove the escape for it."
            )
        if event.style or event.tag:
            return Scalar(line, text, plain=False)
        if _LOST_TO_COMMENT.match(self._text, event.end_mark.index):
            self._report.warn(
                line,
                "From ' #' on, this line is a comment and is left out.",
                advice.QUOTE_THE_VALUE,
            )
        if text.isascii():
            return Scalar(line, text, plain=True)
        if advice.starts_with_odd_space(text):
            raise self._report.give_up(line, *advice.ODD_SPACE)
        text = text.rstrip(advice.ODD_SPACES)
        if advice.in_curly_quotes(text):
            self._report.error(line, *advice.CURLY_QUOTES)
            return Scalar(line, text[1:-1], plain=False)
        return Scalar(line, text, plain=True)

    def _entries(self, start: Any, depth: int) -> Entries:
        entries = Entries(_line(start), in_braces=bool(start.flow_style))
        merged: list[Node] = []
        for event in self._until_end():
            key = self._node(event, depth + 1)
            if not isinstance(key, Scalar):
                raise self._report.give_up(_line(event), *advice.BARE_BRACES)
            value = self._node(next(self._events), depth + 1)
            if key.plain and key.text == _MERGE_KEY:
                merged += value.items if isinstance(value, Items) else [value]
            else:
                self._put(entries, key.text, _line(event), value)
        for other in merged:
            self._merge(entries, other)
        return entries

    def _put(self, entries: Entries, key: str, line: int, value: Node) -> None:
        if key in entries.values:
            self._report.error(
                line,
                f"{quoted(key)} is here twice; the first is on line {entries.key_lines[key]}.",
                "Keep one, and move into it what you need from the other.",
            )
        else:
            entries.values[key], entries.key_lines[key] = value, line

    def _merge(self, entries: Entries, other: Node) -> None:
        if not isinstance(other, Entries):
            raise self._report.give_up(
                entries.line, "'<<' takes keys and values.", "Write it like <<: *shared"
            )
        for key, value in other.values.items():
            entries.values.setdefault(key, value)
            entries.key_lines.setdefault(key, other.key_lines[key])


def _line(event: Any) -> int:
    return int(event.start_mark.line) + 1
