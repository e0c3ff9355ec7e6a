"""A finished turn as spans, named as OpenTelemetry's GenAI conventions do. No words go in them."""

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from sqlalchemy import Connection

from heddled.record import events
from heddled.record.clock import Millis
from heddled.record.events import Event
from heddled.record.money import to_euros
from heddled.store import excerpts, sessions, turns
from heddled.store.sessions import Session

Attributes = dict[str, str | int | float | tuple[str, ...]]

_PROVIDERS = {"azure": "azure.ai.openai", "gemini": "gcp.gemini", "mistral": "mistral_ai"}


@dataclass(frozen=True)
class Span:
    trace: int
    id: int
    parent: int | None
    name: str
    kind: Literal["INTERNAL", "CLIENT"]
    start: Millis
    end: Millis
    attributes: Attributes  # with `error.type` if it failed


def id_of(name: str, size: int = 8) -> int:
    """The same in every process, so that a child's spans find their parent's."""
    return int.from_bytes(hashlib.sha256(name.encode()).digest()[:size])


def spans_of(conn: Connection, turn_id: str) -> list[Span]:
    turn = turns.get(conn, turn_id)
    session, record = sessions.get(conn, turn.session_id), excerpts.of_turns(conn, [turn])
    asked_by = list(_asked_by(conn, session, turn_id))
    trace, own = id_of(asked_by[-1].turn_id if asked_by else turn_id, 16), id_of(turn_id)
    errors = [e.payload.kind for e in record if isinstance(e.payload, events.ErrorRaised)]
    common: Attributes = {"gen_ai.conversation.id": session.id, "gen_ai.agent.name": session.agent}
    whole: Attributes = {
        "gen_ai.operation.name": "invoke_agent",
        "gen_ai.agent.version": turn.version or "",
        "heddled.channel": session.channel,
        "heddled.environment": session.env,
        **({"error.type": errors[-1]} if errors else {}),
    }
    parent, times = (
        id_of(_name_of(asked_by[0])) if asked_by else None,
        (record[0].ts, record[-1].ts),
    )
    name = f"invoke_agent {session.agent}"
    return [
        Span(trace, own, parent, name, "INTERNAL", *times, common | whole),
        *(
            Span(trace, id_of(step.id), own, step.name, step.kind, *step.times, common | step.facts)
            for step in _steps(record)
        ),
    ]


@dataclass(frozen=True)
class _Step:
    id: str
    name: str
    kind: Literal["INTERNAL", "CLIENT"]
    times: tuple[Millis, Millis]
    facts: Attributes


def _asked_by(conn: Connection, session: Session, turn_id: str) -> Iterator[Event]:
    """The calls that led to this turn, nearest first. A workflow asks one session many times."""
    if session.parent:
        place = [turn.id for turn in turns.of_session(conn, session.id)].index(turn_id)
        calls = excerpts.of_kinds(conn, session.parent, events.ToolCalled)
        asked = [e for e in calls if getattr(e.payload, "child", None) == session.id][place]
        yield asked
        yield from _asked_by(conn, sessions.get(conn, session.parent), asked.turn_id)


def _name_of(event: Event) -> str:
    return f"{event.session_id} {event.seq}"


def _steps(record: list[Event]) -> Iterator[_Step]:
    began: dict[str, Event] = {}
    for event in record:
        own_id = _name_of(event)
        match step := event.payload:
            case events.ModelInvoked():
                began["model"] = event
            case events.ToolCalled():
                began[step.call_id] = event
            case events.ApprovalRequested():
                began[step.approval_id] = event
            case events.ModelResponded() | events.ModelFailed():
                times = (began.pop("model", event).ts, event.ts)
                name = f"chat {step.model.partition('/')[2]}"
                yield _Step(own_id, name, "CLIENT", times, _of_model(step))
            case events.ToolResult():
                start = began.pop(step.call_id, event)
                # A name that a model made up could be anything, a hidden value included.
                tool = step.tool if start is not event or step.by_rule else "unknown"
                own_id = _name_of(start)  # by which the turn of an agent that it asks finds it
                times = (start.ts, event.ts)
                yield _Step(own_id, f"execute_tool {tool}", "INTERNAL", times, _of_tool(step, tool))
            case events.ApprovalResolved():
                times = (began.pop(step.approval_id, event).ts, event.ts)
                facts: Attributes = {"heddled.approval.decision": step.decision}
                yield _Step(own_id, f"approval {step.tool}", "INTERNAL", times, facts)


def _of_model(step: events.ModelResponded | events.ModelFailed) -> Attributes:
    service, _, model = step.model.partition("/")
    facts: Attributes = {
        "gen_ai.operation.name": "chat",
        "gen_ai.provider.name": _PROVIDERS.get(service, service),
        "gen_ai.request.model": model,
    }
    if isinstance(step, events.ModelFailed):
        return {**facts, "error.type": "budget" if step.refused else "model"}
    usage, cost = step.reply.usage, step.reply.cost
    return {
        **facts,
        "gen_ai.response.finish_reasons": (step.reply.finish,),
        "gen_ai.usage.input_tokens": usage.total - usage.output,
        "gen_ai.usage.output_tokens": usage.output,
        "gen_ai.usage.cache_read.input_tokens": usage.cache_read,
        "gen_ai.usage.cache_creation.input_tokens": usage.cache_write,
        **({} if cost is None else {"heddled.cost_eur": to_euros(cost)}),
    }


def _of_tool(step: events.ToolResult, tool: str) -> Attributes:
    status = step.outcome.status
    return {
        "gen_ai.operation.name": "execute_tool",
        "gen_ai.tool.name": tool,
        "gen_ai.tool.call.id": step.call_id,
        **({} if status == "ok" else {"error.type": status}),
    }
