"""A line in the log for each step that an owner may ask about: ids, names and Heddled's own words.

What was said, what an action was given and what it answered stay in the record.
"""

import logging

from heddled.record.events import (
    ApprovalRequested,
    ApprovalResolved,
    ErrorRaised,
    Event,
    MessageDelivered,
    ModelFailed,
    Payload,
    ServerDown,
    ToolResult,
    TriggerFired,
    TurnCompleted,
)

logger = logging.getLogger(__name__)

_ENDINGS = {
    "definition": "the assistant's files cannot be used",
    "model": "no model gave an answer",
    "budget": "a cap was reached",
    "step_limit": "it ran out of steps",
    "repeating": "it kept repeating a call",
    "cancelled": "it was stopped",
    "step": "a step of the workflow failed",
}


def log_events(events: list[Event]) -> None:
    for event in events:
        session = event.session_id
        if trouble := _trouble(event.payload):
            logger.warning("%s: %s Read it: heddled trace %s", session, trouble, session)
        elif news := _news(event):
            logger.info("%s: %s", session, news)


def _trouble(payload: Payload) -> str | None:
    match payload:
        case ModelFailed(refused=False):
            # A service's own words may repeat the prompt.
            return f"Asking {payload.model} failed. {payload.error.partition(' It said: ')[0]}"
        case ToolResult() if payload.outcome.status == "failed":
            return f"The action {payload.tool} failed."
        case ToolResult() if payload.outcome.status == "unknown":
            return f"The action {payload.tool} may or may not have happened."
        case ServerDown():
            return f"The MCP server {payload.server} is down."
        case MessageDelivered() if payload.error:
            return f"The answer is not getting through by {payload.adapter}."
        case ErrorRaised():
            return f"The turn did not finish: {_ENDINGS[payload.kind]}."
    return None


def _news(event: Event) -> str | None:
    match payload := event.payload:
        case TriggerFired():
            return f"Started by a {payload.kind} trigger."
        case ApprovalRequested():
            return f"The action {payload.tool} waits for approval {payload.approval_id}."
        case ApprovalResolved():
            return f"The request {payload.approval_id} was {payload.decision}."
        case ToolResult(by_rule=True):
            return f"A rule refused the action {payload.tool}."
        case TurnCompleted(status="completed"):
            return f"The turn {event.turn_id} was answered."
    return None
