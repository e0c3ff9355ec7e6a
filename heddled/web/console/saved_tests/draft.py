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
from heddled.replay.script import Action, Check, CheckKind, Exchange, Script

_LONGEST_IN_A_BOX = 20_000
_SPARE_CHECKS = 2


@dataclass(frozen=True)
class ResultBox:
    key: str
    action: Action
    is_new: bool = False  # the last run made this call, and the test does not hold it

    @property
    def text(self) -> str:
        action = self.action
        if action.status != "ok":
            return "" if action.status == "unrecorded" else action.error or ""
        if isinstance(action.result, str):
            return action.result
        return msgspec.json.format(msgspec.json.encode(action.result)).decode()

    @property
    def fits(self) -> bool:
        return len(self.text) <= _LONGEST_IN_A_BOX

    def filled(self, sent: Mapping[str, str]) -> Action:
        action, text = self.action, _as_sent(sent, self.key, self.text)
        status = sent.get(f"{self.key}.status", action.status)
        if action.status == "unrecorded" and not text.strip():
            return action
        if (text, status) == (self.text, action.status):
            return action
        if status == "ok":
            return structs.replace(action, status="ok", result=self._value(text), error=None)
        if status not in ("failed", "unknown"):
            raise BadInput(f"Say whether “{in_words(action.tool)}” works or fails.")
        return structs.replace(action, status=status, result=None, error=text)

    def _value(self, text: str) -> Json:
        """Words stay words. What opens like JSON must be JSON, or a slip would go unseen."""
        if isinstance(self.action.result, str):
            return text
        try:
            return parse_json(text.encode(), f"The result of “{in_words(self.action.tool)}”")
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
        actions = [new for box, new in given if not (box.is_new and new.status == "unrecorded")]
        checks = (_check(sent, key, check) for key, check in self.checks)
        return structs.replace(
            self.exchange,
            message=_as_sent(sent, self.key, self.exchange.message),
            actions=tuple(sorted(actions, key=lambda action: action.step)),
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
        actions = (a for each in (*self.script.exchanges, *self.replayed) for a in each.actions)
        names = [f"{action.tool}.{name}" for action in actions for name in action.arguments]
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
            ResultBox(f"{key}.result{number}", action, number > len(exchange.actions))
            for number, action in enumerate((*exchange.actions, *new), 1)
        ]
        return Part(key, exchange, boxes)


def _unanswered(then: Exchange, now: Exchange, ignore: Sequence[str]) -> Iterator[Action]:
    """Each takes the step of the known call before it, so that it sets no order of its own."""
    step = 0
    for old, new in paired(then.actions, now.actions, ignore):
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
