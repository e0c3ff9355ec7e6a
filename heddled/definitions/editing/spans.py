"""Where each value stands in a file's text."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import yaml

from heddled.record.calls import Json

_LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
_HALF_A_PAIR = re.compile(r"\\u[dD][89a-fA-F][0-9a-fA-F]{2}")
_TO_DASH = re.compile(r"(?:\s|#.*)*+-")
_TO_COLON = re.compile(r"\s*+:")


@dataclass
class Span:
    start: int
    end: int
    value: Json
    style: str = ""  # of a scalar: its quote, `|` or `>`
    flow: bool = False  # a list in brackets, or a map in braces
    shared: bool = False  # an anchor, an alias, or a map with a merge key
    entries: list["Entry"] = field(default_factory=list)

    @property
    def is_block(self) -> bool:
        return bool(self.entries) and not self.flow

    def walk(self) -> Iterator["Span"]:
        yield self
        for entry in self.entries:
            yield from entry.span.walk()


@dataclass(frozen=True)
class Entry:
    """A key with its value, or an item of a list."""

    key: str | None
    start: int  # of the key or the dash
    head: int  # just after the colon or the dash
    span: Span


def line_start(text: str, at: int) -> int:
    return text.rfind("\n", 0, at) + 1


def line_end(text: str, at: int) -> int:
    end = text.find("\n", at)
    return len(text) if end < 0 else end


def column(text: str, at: int) -> int:
    return at - line_start(text, at)


def opens_line(text: str, at: int) -> bool:
    return not text[line_start(text, at) : at].strip()


def spans_of(text: str, value: Json) -> Span:
    """For text that `value_in` has read as `value`, and so is within every limit."""
    # YAML refuses JSON's way of writing an emoji. Only places matter here, so any letter will do.
    events = yaml.parse(_HALF_A_PAIR.sub(r"\\u0041", text), Loader=_LOADER)
    first = next(e for e in events if isinstance(e, yaml.CollectionStartEvent))
    return _Finder(text, events).span(first, value)


class _Finder:
    def __init__(self, text: str, events: Iterator[Any]) -> None:
        self._text = text
        self._events = events

    def span(self, event: Any, value: Json) -> Span:
        span = Span(event.start_mark.index, event.end_mark.index, value, shared=bool(event.anchor))
        if isinstance(event, yaml.ScalarEvent):
            span.style = event.style or ""
            if span.style in ("|", ">"):  # its mark lies beyond the blank lines that follow
                span.end = span.start + len(self._text[span.start : span.end].rstrip(" \n"))
        elif isinstance(event, yaml.CollectionStartEvent):
            self._fill(span, event)
        return span

    def _fill(self, span: Span, opening: Any) -> None:
        span.flow = bool(opening.flow_style)
        is_map = isinstance(opening, yaml.MappingStartEvent)
        # Keys that a merge brought in come after a map's own, so the two stay in step.
        values = iter(span.value.items() if is_map else span.value)
        while not isinstance(event := next(self._events), yaml.CollectionEndEvent):
            if not is_map:
                span.entries.append(self._item(span, event, next(values)))
            elif getattr(event, "value", None) == "<<" and not event.style:
                span.shared = True
                self._skip()
            else:
                span.entries.append(self._keyed(event, *next(values)))
        span.end = _end(span, event)

    def _item(self, parent: Span, event: Any, value: Json) -> Entry:
        span = self.span(event, value)
        after = parent.entries[-1].span.end if parent.entries else parent.start
        dash = None if parent.flow else _TO_DASH.match(self._text, after)
        if dash is None:
            return Entry(None, span.start, span.start, span)
        return _entry(None, dash.end() - 1, dash.end(), span)

    def _keyed(self, event: Any, key: str, value: Json) -> Entry:
        colon = _TO_COLON.match(self._text, event.end_mark.index)
        head = colon.end() if colon else event.end_mark.index
        return _entry(key, event.start_mark.index, head, self.span(next(self._events), value))

    def _skip(self) -> None:
        depth = 0
        for event in self._events:
            depth += isinstance(event, yaml.CollectionStartEvent)
            depth -= isinstance(event, yaml.CollectionEndEvent)
            if not depth:
                return


def _end(span: Span, closing: Any) -> int:
    has_bracket = closing.end_mark.index > closing.start_mark.index
    return closing.end_mark.index if has_bracket or not span.entries else span.entries[-1].span.end


def _entry(key: str | None, start: int, head: int, span: Span) -> Entry:
    if span.start == span.end:  # a value left blank
        span.start = span.end = head
    return Entry(key, start, head, span)
