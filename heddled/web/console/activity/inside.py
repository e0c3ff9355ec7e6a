"""What is inside one step, as headed parts that a person can read."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, islice

from sqlalchemy import Connection

from heddled.models.protocol import AssistantMessage, Message, Prompt, ToolMessage
from heddled.record import events
from heddled.record.account import tell
from heddled.record.calls import Call, Json
from heddled.record.errors import HeddledError, NotFound
from heddled.record.events import Event
from heddled.record.in_full import in_full
from heddled.record.labels import Detail, in_words, is_in_euros
from heddled.record.money import format_euros
from heddled.store import log, sessions
from heddled.store.sessions import Session
from heddled.store.views import event_view
from heddled.turns.context import recall
from heddled.turns.engine import Engine
from heddled.web.console.activity.steps import price, start_of, took

_LONGEST_TEXT = 50_000
_MOST_ROWS = 200
_ROOM = 250_000  # characters in all of a step's parts
_ROW_MARKUP = 50
_CLEARED = {
    events.ToolResult.type: "This result was long and is old, so only its start is still kept.",
    events.ModelResponded.type: "This is old, so the model’s reasoning or summary is not kept.",
    events.HistorySummarised.type: "This summary is old, and is not kept. The messages are.",
}


@dataclass(frozen=True)
class Part:
    heading: str
    text: str = ""
    rows: Sequence[Detail] = ()
    is_cut: bool = False


def step_at(conn: Connection, session_id: str, seq: int) -> tuple[Session, Event]:
    session = sessions.get(conn, session_id)
    if not 0 < seq <= session.last_seq:
        raise NotFound(f"This conversation has {session.last_seq:,} steps, and that is not one.")
    return session, log.read(conn, session_id, seq - 1, 1)[0]


def parts_of(conn: Connection, engine: Engine, event: Event) -> list[Part]:
    if getattr(event.payload, "pruned", False):
        return [Part("Cleared", _CLEARED[event.payload.type]), *_fitted(_of_event(event))]
    if not isinstance(event.payload, events.ContextBuilt):
        return _fitted(_of_event(event))
    try:
        return _fitted(_of_prompt(recall(conn, engine, event.session_id, event.seq)))
    except HeddledError as error:
        return [Part("The context cannot be shown", str(error))]


def _of_event(event: Event) -> Iterator[Part]:
    match payload := event.payload:
        case events.MessageReceived() | events.MessageSent() | events.HistorySummarised():
            yield Part("Words", payload.text)
        case events.OperatorInjected(text=text, by=by):
            yield Part(f"Note from {by}", text)
        case events.ModelResponded():
            yield from _of_answer(payload)
        case events.ToolCalled():
            yield from _of_call(payload)
        case events.ToolResult():
            yield from _of_result(event, payload)
        case events.ApprovalRequested(tool=tool, arguments=arguments, reason=reason):
            yield Part(f"What “{in_words(tool)}” would be given", rows=_rows(arguments))
            yield Part("Why it was held", reason)
        case _:
            line, fields = tell(event), event_view(event, "", None)["payload"]
            known = {name: value for name, value in fields.items() if value is not None}
            yield Part("Details", line.sentence if line else "", _rows(known))


def _of_answer(answered: events.ModelResponded) -> Iterator[Part]:
    reply, usage = answered.reply, answered.reply.usage
    yield Part("What the model wrote", reply.text)
    yield from map(_asked_for, reply.calls)
    counts = {
        "Tokens read": usage.input,
        "Tokens read from its cache": usage.cache_read,
        "Tokens added to its cache": usage.cache_write,
        "Tokens written": usage.output,
    }
    guess = " (estimated)" if usage.estimated else ""
    rows = [
        Detail("Model", answered.model),
        Detail("Took", took(answered.duration_ms)),
        *(Detail(label, f"{count:,}{guess}") for label, count in counts.items() if count),
        Detail("Cost", price(reply)),
    ]
    yield Part("What it took", rows=rows)


def _of_call(called: events.ToolCalled) -> Iterator[Part]:
    yield Part(f"What “{in_words(called.tool)}” was given", rows=_rows(called.arguments))
    effect = "It only reads" if called.read_only else "It changes something"
    rows = [
        Detail("Action", called.tool),
        Detail("Effect", "None: it was only practised" if called.simulated else effect),
        *([Detail("Money moved", format_euros(called.moved))] if called.moved else []),
        Detail("Call id", called.call_id),
    ]
    yield Part("About this call", rows=rows)


def _of_result(event: Event, result: events.ToolResult) -> Iterator[Part]:
    outcome, line = result.outcome, tell(event)
    if isinstance(outcome.result, str):
        yield Part("What came back", outcome.result)
    elif outcome.result is not None:
        named = outcome.result if isinstance(outcome.result, dict) else {"result": outcome.result}
        yield Part("What came back", rows=_rows(named))
    yield Part("Reason", outcome.error or "")
    yield Part("What it logged", "\n".join(outcome.logs))
    rows = [
        Detail("Outcome", line.sentence if line else outcome.status),
        Detail("Took", took(outcome.duration_ms)),
        *([Detail("Cost", format_euros(result.cost))] if result.cost else []),
        Detail("Call id", result.call_id),
    ]
    yield Part("About this call", rows=rows)


def _of_prompt(prompt: Prompt) -> Iterator[Part]:
    yield Part("Instructions", prompt.system)
    yield Part("Actions on offer", rows=[Detail(t.name, t.description) for t in prompt.tools])
    yield from chain.from_iterable(map(_of_message, prompt.messages))


def _of_message(message: Message) -> Iterator[Part]:
    if isinstance(message, AssistantMessage):
        yield Part("The assistant", message.text)
        yield from map(_asked_for, message.calls)
    elif isinstance(message, ToolMessage):
        yield Part(f"Answer from “{in_words(message.tool)}”", message.text)
    else:
        yield Part("A note from Heddled" if message.aside else "The person asking", message.text)


def _asked_for(call: Call) -> Part:
    text = call.unreadable or ("" if call.arguments else "With no details.")
    return Part(f"The assistant asks for “{in_words(call.tool)}”", text, _rows(call.arguments))


def _rows(fields: dict[str, Json]) -> list[Detail]:
    some = dict(islice(fields.items(), _MOST_ROWS + 1))
    return [*chain.from_iterable(in_full(some, set(filter(is_in_euros, some))).values())]


def _fitted(parts: Iterator[Part]) -> list[Part]:
    """The longest texts give way first, so that the last message of a context still shows."""
    filled = [
        replace(part, rows=part.rows[:_MOST_ROWS], is_cut=len(part.rows) > _MOST_ROWS)
        for part in parts
        if part.text or part.rows
    ]
    sizes = [len(text) for p in filled for row in p.rows for text in (row.label, row.value)]
    sizes += [len(part.text) for part in filled]
    room = _LONGEST_TEXT
    while room > 200 and sum(min(size, room) + _ROW_MARKUP for size in sizes) > _ROOM:
        room //= 2
    return [_cut(part, room) for part in filled]


def _cut(part: Part, room: int) -> Part:
    text = start_of(part.text, room)
    rows = [Detail(row.label[:room], start_of(row.value, room)) for row in part.rows]
    is_cut = part.is_cut or text != part.text or rows != list(part.rows)
    return Part(part.heading, text, rows, is_cut)
