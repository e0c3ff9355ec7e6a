"""A conversation as Try it shows it, built up from its events and the words being written."""

from dataclasses import dataclass, field
from typing import Literal

import msgspec

from heddled.record import events
from heddled.record.account import Line, tell
from heddled.record.events import Event
from heddled.store.feed import Draft

_LONGEST_JSON = 6000

# What the chat shows too, because the reply would be misread without it.
_REMARKABLE = ("action", "refused", "failed", "unknown", "note", "stopped")


@dataclass(frozen=True)
class Step:
    event: Event
    line: Line

    @property
    def json(self) -> str:
        payload = self.event.payload
        record = {"type": payload.type, **msgspec.to_builtins(payload)}
        text = msgspec.json.format(msgspec.json.encode(record)).decode()
        if len(text) <= _LONGEST_JSON:
            return text
        return f"{text[:_LONGEST_JSON]}\n… and {len(text) - _LONGEST_JSON:,} more characters"


@dataclass
class Turn:
    id: str
    question: str
    state: Literal["queued", "working", "done"]
    # In order: what the assistant said, and remarks on what happened in between.
    parts: list[str | Line] = field(default_factory=list)
    draft: str = ""
    steps: list[Step] = field(default_factory=list)


class Transcript:
    def __init__(self) -> None:
        self.turns: dict[str, Turn] = {}
        self.seq = 0

    @property
    def busy(self) -> bool:
        return any(turn.state != "done" for turn in self.turns.values())

    def take(self, item: Event | Draft) -> None:
        if isinstance(item, Event):
            self._record(item)
        elif turn := self.turns.get(item.turn_id):
            turn.draft = item.text if item.replaces else turn.draft + item.text

    def _record(self, event: Event) -> None:
        self.seq = event.seq
        if isinstance(event.payload, events.MessageReceived):
            state: Literal["queued", "working"] = "queued" if self.busy else "working"
            self.turns[event.turn_id] = Turn(event.turn_id, event.payload.text, state)
        turn = self.turns[event.turn_id]
        _advance(turn, event.payload)
        if line := tell(event):
            turn.steps.append(Step(event, line))
            if line.kind in _REMARKABLE and not isinstance(event.payload, _PANEL_ONLY):
                turn.parts.append(line)


# Each is followed by its own end, a reply or an error, which the chat does show.
_PANEL_ONLY = (events.ModelFailed, events.CancelRequested, events.HistorySummarised)


def _advance(turn: Turn, payload: events.Payload) -> None:
    match payload:
        case events.TurnStarted():
            turn.state = "working"
        case events.ModelInvoked() | events.ModelFailed():
            turn.draft = ""
        case events.ModelResponded(purpose="reply", reply=reply) if reply.calls and reply.text:
            turn.parts.append(reply.text)
            turn.draft = ""
        case events.MessageSent(text=text):
            # A model that ends in silence has its earlier words sent as the reply.
            turn.parts = [*(part for part in turn.parts if part != text), text]
            turn.draft = ""
        case events.TurnCompleted():
            turn.state = "done"
