"""A test as a form: the boxes that it has, and the script that a sent form makes of it."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import get_args

import msgspec
from msgspec import structs

from heddled.record.calls import Json
from heddled.record.errors import BadInput
from heddled.record.labels import in_words
from heddled.record.limits import parse_json
from heddled.replay.comparing import paired
from heddled.replay.script import Check, CheckKind, Exchange, Script, ToolCall

_LONGEST_IN_A_BOX = 20_000
_SPARE_CHECKS = 2


@dataclass(frozen=True)
class ResultBox:
    key: str
    call: ToolCall
    is_new: bool = False  # the last run made this call, and the test does not hold it

    @property
    def text(self) -> str:
        call = self.call
        if call.status != "ok":
            return "" if call.status == "unrecorded" else call.error or ""
        if isinstance(call.result, str):
            return call.result
        return msgspec.json.format(msgspec.json.encode(call.result)).decode()

    @property
    def fits(self) -> bool:
        return len(self.text) <= _LONGEST_IN_A_BOX

    def filled(self, sent: Mapping[str, str]) -> ToolCall:
        call, text = self.call, _as_sent(sent, self.key, self.text)
        status = sent.get(f"{self.key}.status", call.status)
        if call.status == "unrecorded" and not text.strip():
            return call
        if (text, status) == (self.text, call.status):
            return call
        if status == "ok":
            return structs.replace(call, status="ok", result=self._value(text), error=None)
        if status not in ("failed", "unknown"):
            raise BadInput(f"Say whether “{in_words(call.tool)}” works or fails.")
        return structs.replace(call, status=status, result=None, error=text)

    def _value(self, text: str) -> Json:
        """Words stay words. What opens like JSON must be JSON, or a slip would go unseen."""
        if isinstance(self.call.result, str):
            return text
        try:
            return parse_json(text.encode(), f"The result of “{in_words(self.call.tool)}”")
        except BadInput:
            if "".join(text.split()).startswith(("{", "[{", '["')):
                raise
            return text


@dataclass(frozen=True)
class Part:
    """The boxes of one message."""

    key: str
    exchange: Exchange
    boxes: list[ResultBox]

    @property
    def checks(self) -> list[tuple[str, Check]]:
        rows = [*self.exchange.checks, *[Check("contains", "")] * _SPARE_CHECKS]
        return [(f"{self.key}.check{place}", check) for place, check in enumerate(rows, 1)]

    def filled(self, sent: Mapping[str, str]) -> Exchange:
        given = ((box, box.filled(sent)) for box in self.boxes)
        calls = [new for box, new in given if not (box.is_new and new.status == "unrecorded")]
        checks = (_check(sent, key, check) for key, check in self.checks)
        return structs.replace(
            self.exchange,
            message=_as_sent(sent, self.key, self.exchange.message),
            calls=tuple(sorted(calls, key=lambda call: call.step)),
            checks=tuple(check for check in checks if check.value.strip()),
        )


@dataclass(frozen=True)
class Draft:
    script: Script
    replayed: Sequence[Exchange]  # what its last run did

    @property
    def parts(self) -> list[Part]:
        return [self._part(place, each) for place, each in enumerate(self.script.exchanges)]

    @property
    def ignorable(self) -> dict[str, str]:
        """Each input that a tick can leave out of the comparison, with its label."""
        calls = (a for each in (*self.script.exchanges, *self.replayed) for a in each.calls)
        names = [f"{call.tool}.{name}" for call in calls for name in call.arguments]
        return {name: _input_in_words(name) for name in (*names, *self.script.ignore)}

    def filled(self, sent: Mapping[str, str], ignore: Sequence[str]) -> Script:
        kept = [part.filled(sent) for part in self.parts if not sent.get(f"{part.key}.remove")]
        if not kept:
            raise BadInput("A test needs one message at least. To be rid of it all, delete it.")
        ignored = [
            name for name in dict.fromkeys((*self.script.ignore, *self.ignorable)) if name in ignore
        ]
        return structs.replace(self.script, exchanges=tuple(kept), ignore=tuple(ignored))

    def _part(self, place: int, exchange: Exchange) -> Part:
        key, now = f"message{place + 1}", self.replayed[place : place + 1]
        new = _unanswered(exchange, now[0], self.script.ignore) if now else ()
        boxes = [
            ResultBox(f"{key}.result{number}", call, number > len(exchange.calls))
            for number, call in enumerate((*exchange.calls, *new), 1)
        ]
        return Part(key, exchange, boxes)


def _unanswered(then: Exchange, now: Exchange, ignore: Sequence[str]) -> Iterator[ToolCall]:
    """Each takes the step of the known call before it, so that it sets no order of its own."""
    step = 0
    for old, new in paired(then.calls, now.calls, ignore):
        step = old.step if old else step
        awaited = old is not None and (old.status == "unrecorded" or not then.wrong)
        if new and new.status == "unrecorded" and not awaited:
            yield structs.replace(new, step=step)


def _check(sent: Mapping[str, str], key: str, was: Check) -> Check:
    kind = sent.get(f"{key}.kind", was.kind)
    for known in get_args(CheckKind):
        if kind == known:
            return Check(known, _as_sent(sent, key, was.value))
    raise BadInput("Choose each check's kind from the list.")


def _as_sent(sent: Mapping[str, str], key: str, was: str) -> str:
    """A browser changes line ends. That alone is no edit, and must not void the test's results."""
    text = sent.get(key, was)
    return was if text == was.replace("\r\n", "\n").replace("\r", "\n") else text


def _input_in_words(name: str) -> str:
    tool, _, field = name.rpartition(".")
    return f"{in_words(field)}, in {f'“{in_words(tool)}”' if tool else 'any action'}"
