"""Swapping sensitive values for markers on the way into the record, and back on the way out."""

import re
from collections.abc import Callable, Container, Iterator, Mapping
from contextlib import suppress
from typing import Any, TypeVar

import msgspec
from msgspec import Struct, structs

from heddled.record.calls import Call, Json, Native, Outcome, Reply
from heddled.record.detecting import Span, find
from heddled.record.events import QuestionAnswered, ToolResult
from heddled.record.known_values import KnownValues
from heddled.record.labels import in_words
from heddled.record.questions import ASK_USER
from heddled.record.walking import as_text, each_struct, is_all_ours, rewrite, rewrite_json
from heddled.record.wrapped_json import all_data_in

T = TypeVar("T")

# Letters only, so that no detector ever takes a marker for a number.
MARKER = re.compile(r"\[[a-z_]{1,30} #[a-p]{10}\]")
_LETTERS = str.maketrans("0123456789abcdef", "abcdefghijklmnop")
# Kinds that are sometimes known only by the words around them, which a later mention may lack.
_NEED_CONTEXT = frozenset({"phone", "ssn", "bsn"})
_LONGEST_NUMBER = 30
_FIELD_IN_TEXT = re.compile(
    r"""["'](?P<name>[\w -]{1,64})["']\s{0,9}:\s{0,9}"""
    r"""(?P<value>"[^"]{1,500}"|'[^']{1,500}'|[\d.-]+)"""
)


class Hiding(Struct, frozen=True, omit_defaults=True):
    """What a conversation keeps out of the record."""

    kinds: frozenset[str] = frozenset()
    patterns: frozenset[str] = frozenset()
    fields: frozenset[tuple[str, str]] = frozenset()  # a tool or "*", and a name in lower case

    def __bool__(self) -> bool:
        return bool(self.kinds or self.patterns or self.fields)

    def __or__(self, other: "Hiding") -> "Hiding":
        return Hiding(
            self.kinds | other.kinds, self.patterns | other.patterns, self.fields | other.fields
        )


class Original(Struct, frozen=True, array_like=True):
    value: Json
    # Hidden for where it stood, so nothing but the value itself will find it again in text.
    remembered: bool = False


class Redactor:
    """One session's markers. The same value always gets the same one."""

    def __init__(self, hiding: Hiding, keyed_hash: Callable[[str], str]) -> None:
        self.hiding = hiding
        self.tools: Container[str] | None = None  # those that exist, where that is known
        self.unsaved: dict[str, Original] = {}
        self._hash = keyed_hash
        self._originals: dict[str, Json] = {}
        self._markers: dict[bytes, str] = {}
        self._remembered: set[str] = set()
        self._known = KnownValues()

    def learn(self, originals: Mapping[str, Original]) -> None:
        for marker, original in originals.items():
            self._originals[marker] = original.value
            self._markers[msgspec.json.encode(original.value)] = marker
            if original.remembered:
                self._remembered.add(marker)
                self._known.add(original.value, marker[1:].partition(" ")[0])

    def take_after(self, other: "Redactor") -> None:
        """For words that pass between two conversations: hides from now on what `other` does."""
        self.hiding |= other.hiding
        for marker, value in other._originals.items():
            if marker in other._remembered:
                self._marker(value, marker[1:].partition(" ")[0], remember=True)

    def hide(self, payload: T) -> T:
        if not self.hiding or is_all_ours(payload):
            return payload
        # Fields first: the words beside a call often repeat its arguments.
        return rewrite(each_struct(payload, self._hide_by_name), self.hide_value)

    def reveal(self, payload: T) -> T:
        """Markers whose originals have been erased stay as they are."""
        if not self.hiding or is_all_ours(payload):
            return payload
        return each_struct(rewrite(payload, self._reveal_value), self._reveal_reasoning)

    def reveal_json(self, value: Json) -> Json:
        return rewrite_json(value, self._reveal_value) if self.hiding else value

    def _hide_by_name(self, part: Any) -> Any:
        if isinstance(part, Reply):
            return self._hide_in_reply(part)
        if isinstance(part, QuestionAnswered):  # it is stored before the result that repeats it
            said = self._hide_fields({"answer": part.answer}, self._field_names(ASK_USER))
            return structs.replace(part, **said)
        names = self._field_names(getattr(part, "tool", None))
        if not names and self.hiding.kinds.isdisjoint(_NEED_CONTEXT):
            return part
        if names and isinstance(part, Call) and part.unreadable:
            return structs.replace(part, unreadable=self._marker(part.unreadable, "arguments"))
        if isinstance(part, ToolResult):
            for text in (part.outcome.error, part.outcome.result, *part.outcome.logs):
                self._learn_fields_in_text(text, names)
            result = self._hide_fields(part.outcome.result, names)
            outcome: Outcome = structs.replace(part.outcome, result=result)
            return structs.replace(part, outcome=outcome)
        if getattr(part, "arguments", None):
            return structs.replace(part, arguments=self._hide_fields(part.arguments, names))
        return part

    def _hide_in_reply(self, reply: Reply) -> Reply:
        """An answer in JSON is the result of whoever asked, so it has fields as well."""
        names = {n for owner, n in self.hiding.fields if owner == "*" or owner.startswith("ask_")}
        self._learn_fields_in_text(reply.text, names)
        for data in all_data_in(reply.text) if names else ():
            with suppress(RecursionError):  # a model can nest without end
                self._hide_fields(data, names)
        if not reply.native:
            return reply
        # Reasoning spells values out in ways that no detector follows, and nobody reads it.
        marker = self._marker(reply.native.data, "reasoning")
        return structs.replace(reply, native=Native(reply.native.model, marker))

    def _field_names(self, tool: str | None) -> set[str]:
        """A call to a tool that does not exist was meant for one that does, so it gets them all."""
        stray = tool is not None and self.tools is not None and tool not in self.tools
        return {name for owner, name in self.hiding.fields if stray or owner in ("*", tool)}

    def _learn_fields_in_text(self, text: Json, names: set[str]) -> None:
        """An error quotes the far end's JSON, and a log line may print a dictionary."""
        for field in _FIELD_IN_TEXT.finditer(text) if names and isinstance(text, str) else ():
            if field["name"].lower() in names:
                self._marker(field["value"].strip("\"'"), field["name"], remember=True)

    def _hide_fields(self, value: Json, names: set[str]) -> Json:
        if isinstance(value, list):
            return [self._hide_fields(item, names) for item in value]
        if not isinstance(value, dict):
            return value
        return {
            key: self._marker(item, key, remember=True)
            if self._is_sensitive(key, item, names)
            else self._hide_fields(item, names)
            for key, item in value.items()
        }

    def _is_sensitive(self, key: str, value: Json, names: set[str]) -> bool:
        if key.strip().lower() in names:
            return value not in (None, "") and not is_marker(value)
        if not isinstance(value, str | int) or len(str(value)) > _LONGEST_NUMBER:
            return False
        # Nine digits are nothing much until they stand under "ssn".
        label = f"{in_words(key)}: "
        spans = find(f"{label}{value}", self.hiding.kinds & _NEED_CONTEXT)
        return any(span.end > len(label) for span in spans)

    def hide_value(self, value: str | float) -> Json:
        if not isinstance(value, str):
            spans = self._spans(str(value))
            return self._marker(value, spans[0].kind) if spans else value
        hide = self._hide_between_markers if "[" in value else self._hide_text
        return "".join(hide(value)) if value else value

    def _hide_between_markers(self, text: str) -> Iterator[str]:
        done = 0
        for marker in MARKER.finditer(text):
            yield from self._hide_text(text[done : marker.start()])
            yield marker[0]
            done = marker.end()
        yield from self._hide_text(text[done:])

    def _hide_text(self, text: str) -> Iterator[str]:
        done = 0
        for start, end, kind in self._spans(text):
            if end > done:
                yield text[done:start]
                yield self._marker(text[max(start, done) : end], kind)
                done = end
        yield text[done:]

    def _spans(self, text: str) -> list[Span]:
        found = find(text, self.hiding.kinds, self.hiding.patterns)
        if not self._remembered:
            return found
        return sorted([*found, *self._known.find(text)], key=lambda span: (span.start, -span.end))

    def _marker(self, value: Json, label: str, *, remember: bool = False) -> str:
        encoded, remember = msgspec.json.encode(value), remember or label in _NEED_CONTEXT
        marker = self._markers.get(encoded)
        if marker is None or (remember and not self._known.has(value)):
            marker = marker or self._new_marker(encoded.decode(), label)
            self.unsaved[marker] = Original(value, remember)
            self.learn({marker: self.unsaved[marker]})
        return marker

    def _new_marker(self, value: str, label: str) -> str:
        label = re.sub("[^a-z]+", "_", label.lower()).strip("_")[:30] or "hidden"
        while True:
            value = self._hash(value)
            marker = f"[{label} #{value[:10].translate(_LETTERS)}]"
            if marker not in self._originals:  # two values under one marker would swap them
                return marker

    def _reveal_value(self, value: str | float) -> Json:
        if not isinstance(value, str):
            return value
        if value in self._originals:
            return self._originals[value]
        return MARKER.sub(lambda marker: as_text(self._originals.get(marker[0], marker[0])), value)

    def _reveal_reasoning(self, part: Any) -> Any:
        if isinstance(part, Reply) and part.native and is_marker(part.native.data):
            data = self._originals.get(part.native.data, part.native.data)
            return structs.replace(part, native=Native(part.native.model, data))
        return part


def is_marker(value: Json) -> bool:
    return isinstance(value, str) and MARKER.fullmatch(value) is not None


def holds_marker(value: object) -> bool:
    return MARKER.search(msgspec.json.encode(value).decode()) is not None
