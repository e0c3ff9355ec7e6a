"""The conversation so far, and the values in it that a later message may refer to."""

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field

from msgspec import structs

from heddled.models.cleaning import clean_json, decode
from heddled.models.protocol import AssistantMessage, Message, ToolMessage
from heddled.models.stand_in.actions import Action, Input
from heddled.models.stand_in.filling import Filling
from heddled.models.stand_in.language import ASKING, sense
from heddled.models.stand_in.mentions import Mention, find_mentions
from heddled.record.calls import Call, Json
from heddled.record.questions import ASK_USER

# The stand-in reads this much of a message, and remembers this many exchanges.
READ_CHARACTERS = 4_000
_REMEMBERED = 20
# How the turn loop tells a model that an approver corrected a call.
_CORRECTED = re.compile(r"\[[^\n]*?\] The arguments of call (\S+) were changed to (?=\{)")


@dataclass
class Exchange:
    """A person's message and all that came of it."""

    said: str
    calls: list[Call] = field(default_factory=list)
    results: list[ToolMessage] = field(default_factory=list)
    reply: str = ""

    def take_correction(self, aside: str) -> None:
        """From then on a call is what was done, not what was asked for."""
        if said := _CORRECTED.match(aside):
            with suppress(ValueError, RecursionError):
                arguments = json.JSONDecoder().raw_decode(aside, said.end())[0]
                self.calls = [
                    structs.replace(call, arguments=arguments) if call.id == said[1] else call
                    for call in self.calls
                ]


def read_exchanges(messages: Sequence[Message]) -> list[Exchange]:
    exchanges = [Exchange("")]
    for message in messages:
        if isinstance(message, AssistantMessage):
            exchanges[-1].calls += message.calls
            exchanges[-1].reply = message.text
        elif isinstance(message, ToolMessage) and (said := _answer_in(message, exchanges[-1])):
            exchanges[-1].reply = exchanges[-1].calls.pop().arguments["question"]
            exchanges.append(Exchange(said))
        elif isinstance(message, ToolMessage):
            exchanges[-1].results.append(message)
        elif message.aside:
            exchanges[-1].take_correction(message.text)
        else:
            exchanges.append(Exchange(message.text))
    return exchanges[-_REMEMBERED:]


def _answer_in(message: ToolMessage, exchange: Exchange) -> str | None:
    """To a question of the stand-in's own, which then reads like a reply and the next message."""
    if message.tool != ASK_USER or len(exchange.calls) != 1:
        return None
    is_own = str(exchange.calls[0].arguments.get("question")).startswith(ASKING)
    result = result_of(message)
    return result.get("answer") if is_own and isinstance(result, dict) else None


def result_of(message: ToolMessage) -> Json:
    try:
        return clean_json(decode(message.text))
    except (ValueError, RecursionError):
        return message.text


def recall(action: Action, each: Input, about: list[str], earlier: list[Exchange]) -> Json:
    """The latest value for an input, from an exchange that mentions everything in `about`.

    So the amount of one invoice is never used for another.
    """
    for exchange in reversed(earlier):
        said = exchange.said[:READ_CHARACTERS]
        results = [result_of(result) for result in exchange.results if not result.is_error]
        results = [r for r in results if not (isinstance(r, dict) and r.get("found") is False)]
        facts = list(_fields([*(call.arguments for call in exchange.calls), *results]))[:200]
        everything = " ".join([said, *(str(value) for _, value in facts)])[: 2 * READ_CHARACTERS]
        mentioned = {mention.text.lower() for mention in find_mentions(everything)}
        mentioned |= {str(value).lower() for _, value in facts}
        if not mentioned.issuperset(thing.lower() for thing in about):
            continue
        values = _named(action, each, facts) or _mentioned(action, each, everything, bool(facts))
        if values:
            # With several to choose from, asking is better than guessing.
            return values[0] if len(set(map(str, values))) == 1 else None
    return None


def _fields(value: Json, name: str = "") -> Iterator[tuple[str, Json]]:
    if isinstance(value, dict):
        for key, item in value.items():
            yield from _fields(item, key)
    elif isinstance(value, list):
        for item in value:
            yield from _fields(item, name)
    elif value is not None and not isinstance(value, bool):
        yield name, value


def _named(action: Action, each: Input, facts: list[tuple[str, Json]]) -> list[Json]:
    """Earlier arguments and result fields of the same name, or failing that a kindred one."""
    own = sense(each.words[0]) if each.words else None
    same = [value for name, value in facts if name == each.name]
    kindred = [value for name, value in facts if sense(name.lower().partition("_")[0]) == own]
    if each.type == "string":
        return [str(value) for value in same or (kindred if each.kind == "name" else ())]
    filling = Filling(action, "", None)
    found = (find_mentions(str(value)[:40]) for value in same or kindred)
    numbers: list[Mention] = [mentions[0] for mentions in found if len(mentions) == 1]
    return [value for mention in numbers if (value := filling.value(each, mention)) is not None]


def _mentioned(action: Action, each: Input, text: str, was_acted_on: bool) -> list[Json]:
    if each.kind == "name" and not was_acted_on:
        return []
    filling = Filling(action, text, None)
    kinds = ("email",) if each.name in ("to", "recipient") else (each.kind,)
    values = (filling.value(each, m) for m in filling.mentions if m.kind in kinds)
    return [value for value in values if value is not None]
