"""The plain-words account of a conversation: each event as someone who does not code reads it."""

import re
from collections.abc import Iterator
from decimal import Decimal
from itertools import islice
from typing import Literal

from msgspec import Struct

from heddled.record import events
from heddled.record.calls import Json, Outcome
from heddled.record.events import Event
from heddled.record.money import format_euros, to_micros

# The account is a summary. What it leaves out is in the event itself.
MOST_DETAILS = 12
LONGEST_VALUE = 400

Kind = Literal[
    "question", "action", "result", "refused", "failed", "unknown", "note", "stopped", "reply"
]

_EURO_SUFFIX = re.compile(r"[_ -](in[_ -])?eur(os?)?$", re.IGNORECASE)
_AMOUNT = re.compile(r"-?[0-9]{1,15}(\.[0-9]{1,20})?")
_WORD_BREAK = re.compile(r"[\s_-]+|(?<=[a-z])(?=[A-Z][a-z])")
_INITIALS = frozenset({"api", "bsn", "crm", "hr", "iban", "id", "pdf", "sku", "url", "vat"})


class Detail(Struct, frozen=True):
    label: str
    value: str


class Line(Struct, frozen=True):
    kind: Kind
    sentence: str
    details: tuple[Detail, ...] = ()


def tell(event: Event) -> Line | None:
    """None for the machinery: events that explain nothing to someone who does not code."""
    match event.payload:
        case events.MessageReceived(text=text):
            return Line("question", "A message arrived.", _one("Message", text))
        case events.ToolCalled(tool=tool, arguments=arguments):
            return Line("action", f"The assistant used “{in_words(tool)}”.", details(arguments))
        case events.ToolResult(tool=tool, outcome=outcome, cost=cost):
            line = _outcome(f"“{in_words(tool)}”", outcome)
            price = _one("Cost of this action", format_euros(cost)) if cost else ()
            return Line(line.kind, line.sentence, line.details + price)
        case events.MessageSent(text=text):
            return Line("reply", "The assistant replied.", _one("Reply", text))
        case events.OperatorInjected(text=text, by=by):
            return Line("note", f"{by} stepped in with a note.", _one("Note", text))
        case events.CancelRequested(by=by):
            return Line("note", f"{by} asked it to stop.")
        case events.ErrorRaised(kind="cancelled"):
            return Line("stopped", "The assistant stopped before it had finished.")
        case events.ErrorRaised(message=message):
            return Line("failed", "The assistant could not finish.", _one("Reason", message))
        case other:
            return _about_the_model(other)


def in_words(name: str) -> str:
    """`lookup_invoice` as `Lookup invoice`."""
    words = [word for word in _WORD_BREAK.split(name) if word]
    text = " ".join(map(_in_its_case, words))
    return text[:1].upper() + text[1:] or name


def details(value: Json, label: str = "Result") -> tuple[Detail, ...]:
    """Any JSON as labelled values. `label` names a value that brings no names of its own."""
    leaves = _fields(value, ()) if isinstance(value, dict) else _leaves(value, (label,))
    shown = tuple(islice(leaves, MOST_DETAILS))
    more = _one("And more", "The rest is in the full record.") if next(leaves, None) else ()
    return shown + more


def _about_the_model(payload: events.Payload) -> Line | None:
    match payload:
        case events.ModelFailed(too_long=True):
            return Line("note", "The conversation had grown too long for the model to read.")
        case events.ModelFailed(model=model, error=error):
            return Line("failed", f"The model {model} did not answer.", _one("Reason", error))
        case events.ModelResponded(purpose="reply", reply=reply) if reply.finish == "length":
            return Line("note", "The model reached its length limit, so its answer was cut off.")
        case events.ModelResponded(purpose="reply", reply=reply) if reply.finish == "refusal":
            return Line("note", "The model declined to answer.")
        case events.HistorySummarised(text=text):
            sentence = "Earlier messages were summarised to make room."
            return Line("note", sentence, _one("Summary", text))
        case _:
            return None


def _outcome(action: str, outcome: Outcome) -> Line:
    reason = _one("Reason", outcome.error) if outcome.error else ()
    match outcome.status:
        case "ok":
            return _answer(action, outcome.result)
        case "refused":
            return Line("refused", f"Heddled did not let {action} run.", reason)
        case "failed" if outcome.surely_not_done:
            return Line("failed", f"{action} did not work, and changed nothing.", reason)
        case "failed":
            return Line("failed", f"{action} did not work.", reason)
        case "unknown":
            sentence = (
                f"Outcome unknown: {action} was started, but no answer came back. "
                "Check whether it happened before trying again."
            )
            return Line("unknown", sentence, reason)


def _answer(action: str, result: Json) -> Line:
    match result:
        case {"found": True, "value": value, **rest}:
            return Line("result", f"{action} found a match.", details(value) + details(rest))
        case {"found": False, **rest}:
            offered = {name: value for name, value in rest.items() if value not in (None, [])}
            return Line("result", f"{action} found no match.", details(offered))
        case _ if result in (None, {}, ""):
            return Line("result", f"{action} finished.")
        case _:
            return Line("result", f"{action} answered.", details(result))


def _fields(fields: dict[str, Json], path: tuple[str, ...]) -> Iterator[Detail]:
    for name, value in fields.items():
        if _EURO_SUFFIX.search(name) and _AMOUNT.fullmatch(str(value)):
            label = " › ".join((*path, in_words(_EURO_SUFFIX.sub("", name))))
            yield Detail(_shortened(label), format_euros(to_micros(Decimal(str(value)))))
        else:
            yield from _leaves(value, (*path, in_words(name)))


def _leaves(value: Json, path: tuple[str, ...]) -> Iterator[Detail]:
    if isinstance(value, dict) and value:
        yield from _fields(value, path)
    elif isinstance(value, list) and any(isinstance(item, dict | list) for item in value):
        for number, item in enumerate(value, 1):
            yield from _leaves(item, (*path[:-1], f"{path[-1]} {number}"))
    else:
        yield Detail(_shortened(" › ".join(path)), _shortened(_plain(value)))


def _plain(value: Json) -> str:
    if isinstance(value, bool):
        return "Yes" if value else "No"
    if value in (None, "", [], {}):
        return "(empty)"
    if isinstance(value, list):
        return ", ".join(map(_plain, value[:LONGEST_VALUE]))
    return str(value)


def _in_its_case(word: str) -> str:
    if word.lower() in _INITIALS:
        return word.upper()
    return word.lower() if word.istitle() else word


def _one(label: str, text: str) -> tuple[Detail, ...]:
    return (Detail(label, _shortened(text)),)


def _shortened(text: str) -> str:
    return text if len(text) <= LONGEST_VALUE else text[: LONGEST_VALUE - 1].rstrip() + "…"
