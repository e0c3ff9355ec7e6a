"""An answer while it arrives. Each wire protocol fills one in from its own events."""

import json
from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from decimal import Decimal
from typing import ClassVar

from heddled.models.cleaning import clean_json, clean_text, encode, read_call
from heddled.models.history import wire_name
from heddled.models.protocol import Prompt, Words
from heddled.models.services import Route
from heddled.models.tokens import estimate_usage
from heddled.record.calls import Call, Finish, Json, Native, Reply, Usage

_MOST_TOKENS = 10**9


@dataclass
class DraftCall:
    name: str = ""
    pieces: list[str] = field(default_factory=list)

    def add(self, arguments: Json) -> None:
        """Some services send the arguments as an object rather than as its text."""
        if isinstance(arguments, str):
            self.pieces.append(arguments)
        elif arguments is not None:
            # Unlike `encode`, this keeps a NaN, so that it is refused rather than read as null.
            self.pieces.append(json.dumps(arguments, ensure_ascii=False))


class Draft(ABC):
    """One attempt: the request to send, and what has come back."""

    path: ClassVar[str]

    def __init__(self, route: Route, prompt: Prompt, words: Words, *, afresh: bool) -> None:
        self.route = route
        self.prompt = prompt
        # Leave out all earlier reasoning, because the service has refused it.
        self.afresh = afresh
        self.calls: list[DraftCall] = []
        self.usage: Usage | None = None
        self.dollars: Decimal | None = None
        # Set only once the service has said that the answer is whole.
        self.finish: Finish | None = None
        # The closing event has come.
        self.closed = False
        self.length = 0
        self._words = words
        self._text: list[str] = []
        self._held = ""

    @abstractmethod
    def request(self, max_output: int) -> dict[str, Json]: ...

    @abstractmethod
    def take(self, event: dict[str, Json]) -> None:
        """One event of a stream."""

    @abstractmethod
    def take_whole(self, body: dict[str, Json]) -> None:
        """An answer from a server that does not stream."""

    @abstractmethod
    def to_keep(self) -> dict[str, Json]:
        """What the service wants back with this answer; empty when there is nothing."""

    def write(self, text: str) -> None:
        text, self._held = self._held + text, ""
        if text and "\ud800" <= text[-1] <= "\udbff":
            text, self._held = text[:-1], text[-1]
        self._show(text)

    def start_paragraph(self) -> int:
        """Parts the text that follows from what came before, and says where it starts."""
        if self.length:
            self.write("\n\n")
        return self.length

    def _show(self, text: str) -> None:
        if text := clean_text(text):
            self._text.append(text)
            self.length += len(text)
            self._words.add(text)

    def reply(self, finish: Finish) -> Reply:
        self._show(self._held)
        text = "".join(self._text)
        calls = () if finish == "refusal" else self._read_calls(cut_off=finish == "length")
        if finish in ("stop", "calls"):
            finish = "calls" if calls else "stop"
        usage = self.usage or estimate_usage(self.prompt, text, calls)
        return Reply(text, calls, finish, usage, native=self._native())

    def _read_calls(self, *, cut_off: bool) -> tuple[Call, ...]:
        if not self.calls:
            return ()
        names = {wire_name(tool.name): tool.name for tool in self.prompt.tools}
        return tuple(
            read_call(names.get(call.name, call.name), "".join(call.pieces), cut_off=cut_off)
            for call in self.calls
        )

    def _native(self) -> Native | None:
        data = self.to_keep() | ({"afresh": True} if self.afresh else {})
        if not data:
            return None
        return Native(self.route.model, clean_json({"wire": self.route.service.wire, **data}))


def count(reported: Json, name: str) -> int:
    """A number of tokens from a service's report; 0 for anything that is not one."""
    value = reported.get(name) if isinstance(reported, dict) else None
    return int(value) if isinstance(value, int | float) and 0 < value < _MOST_TOKENS else 0


def inclusive_usage(reported: Json, read: str, written: str) -> Usage | None:
    """Usage from OpenAI's kind of report, whose input includes the cached tokens."""
    whole = count(reported, f"{read}_tokens")
    if not whole:
        return None
    details = reported.get(f"{read}_tokens_details")
    cached = count(details, "cached_tokens") or count(reported, "prompt_cache_hit_tokens")
    cache_read = min(whole, cached)
    cache_write = min(whole - cache_read, count(details, "cache_write_tokens"))
    # Gemini counts its reasoning in the total alone, and charges for it as output.
    output = max(count(reported, f"{written}_tokens"), count(reported, "total_tokens") - whole)
    return Usage(whole - cache_read - cache_write, cache_read, cache_write, output)


def arguments_text(call: Call) -> str:
    return encode(call.arguments).decode()
