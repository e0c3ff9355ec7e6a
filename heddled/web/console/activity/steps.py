"""Every step: each event as one row, with its timing, tokens and cost."""

from dataclasses import dataclass

from heddled.record import events
from heddled.record.account import tell
from heddled.record.calls import Json, Reply
from heddled.record.events import Event
from heddled.record.labels import details, in_words
from heddled.record.money import format_euros
from heddled.record.redaction import MARKER
from heddled.record.step_account import what_was_asked

STEPS_PER_PAGE = 200
_LONGEST_GIST = 110
_LONGEST_MARKER = 44

_NAMES = {
    "message.received": "Message",
    "turn.started": "Turn started",
    "context.built": "Context",
    "model.invoked": "Model asked",
    "model.responded": "Model answered",
    "model.failed": "Model failed",
    "history.summarised": "Summary",
    "step.started": "Step began",
    "step.routed": "Route chosen",
    "step.called": "Step wants",
    "step.ended": "Step ended",
    "tool.called": "Action started",
    "tool.result": "Action ended",
    "approval.requested": "Approval asked",
    "approval.signed": "Approval given",
    "approval.resolved": "Decision",
    "approval.reminded": "Reminder",
    "approval.undelivered": "Not delivered",
    "question.asked": "Question asked",
    "question.answered": "Question closed",
    "turn.steered": "Steered",
    "turn.waiting": "Waiting",
    "session.branched": "Branched",
    "operator.injected": "Note",
    "cancel.requested": "Stop asked",
    "message.sent": "Reply",
    "error.raised": "Did not finish",
    "turn.completed": "Turn ended",
}


@dataclass(frozen=True)
class Row:
    event: Event
    name: str
    gist: str
    kind: str | None  # that of its line in the account; None for the machinery
    took: str = ""
    tokens: str = ""
    cost: str = ""


def row_of(event: Event) -> Row:
    payload, line = event.payload, tell(event)
    name = _NAMES.get(payload.type) or in_words(payload.type.replace(".", " "))
    gist = _one_line(_gist(payload) or _of_a_step(payload) or (line.sentence if line else ""))
    return Row(event, name, gist, line.kind if line else None, *_figures(payload))


def start_of(text: str, room: int) -> str:
    """At most about `room` characters, and never half of a marker."""
    around = MARKER.finditer(text, max(0, room - _LONGEST_MARKER), room + _LONGEST_MARKER)
    return text[: next((found.end() for found in around if found.start() < room), room)]


def took(duration_ms: int) -> str:
    return f"{duration_ms} ms" if duration_ms < 1000 else f"{duration_ms / 1000:,.1f} s"


def price(reply: Reply) -> str:
    return "Not known" if reply.cost is None else format_euros(reply.cost)


def _gist(payload: events.Payload) -> str:
    match payload:
        case events.MessageReceived() | events.MessageSent() | events.OperatorInjected():
            return payload.text
        case events.TurnStarted(version=version, command=command):
            return f"Version {version[:8]}" + (f", skill {command.skill}" if command else "")
        case events.ContextBuilt():
            return "Exactly what the model was sent"
        case events.ModelInvoked(model=model, purpose=purpose):
            return f"{model}, for a summary" if purpose == "summary" else model
        case events.ModelResponded(reply=reply) if reply.calls:
            return "Asks for " + ", ".join(in_words(call.tool) for call in reply.calls)
        case events.ModelResponded(reply=reply):
            return reply.text
        case events.ToolCalled(tool=tool, arguments=arguments, simulated=simulated):
            return _with_values(in_words(tool) + (" (practice)" if simulated else ""), arguments)
        case events.TurnCompleted(status=status):
            return "Done" if status == "completed" else "Did not finish"
        case events.ErrorRaised(message=text) | events.TurnWaiting(text=text):
            return text
        case _:
            return ""


def _of_a_step(payload: events.Payload) -> str:
    match payload:
        case events.StepCalled(step=step, item=item):
            which = "" if item is None else f", item {item + 1}"
            return f"{in_words(step)}{which}: {what_was_asked(payload)}"
        case events.StepEnded(step=step, item=int(item), status="done"):
            return f"Item {item + 1} of the step “{in_words(step)}” is done."
        case _:
            return ""


def _with_values(action: str, arguments: Json) -> str:
    values = ", ".join(each.value for each in details(arguments))
    return f"{action}: {values}" if values else action


def _figures(payload: events.Payload) -> tuple[str, ...]:
    match payload:
        case events.ModelResponded(reply=reply, duration_ms=duration_ms):
            about = "≈ " if reply.usage.estimated else ""
            return took(duration_ms), f"{about}{reply.usage.total:,}", price(reply)
        case events.ToolResult(outcome=outcome, cost=cost) if outcome.status != "refused":
            return took(outcome.duration_ms), "", format_euros(cost) if cost else ""
        case _:
            return ()


def _one_line(text: str) -> str:
    start = start_of(text, _LONGEST_GIST)
    return " ".join(start.split()) + ("…" if len(start) < len(text) else "")
