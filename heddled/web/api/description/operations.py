"""What each route is for, takes and answers. Its address and who may use it come from the route."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import get_args

from heddled.record.calls import Json
from heddled.record.events import Status
from heddled.replay.tally import Tally
from heddled.turns.answers import Answer
from heddled.web.api import shapes
from heddled.web.api.paging import MOST_ON_A_PAGE


@dataclass(frozen=True)
class Parameter:
    name: str
    about: str
    schema: Mapping[str, Json] = field(default_factory=lambda: {"type": "string"})
    place: str = "query"


@dataclass(frozen=True)
class Operation:
    summary: str
    answers: object  # a shape, or the media type of a text
    about: str = ""
    takes: type | None = None
    parameters: tuple[Parameter, ...] = ()
    errors: tuple[int, ...] = ()  # beyond those that follow from its address, body and access
    statuses: Mapping[int, str] | None = None  # where there is more to say than the route's one


_FLAG = {"type": "boolean", "default": False}
_SEQ = {"type": "integer", "minimum": 0, "maximum": 2**31 - 1, "default": 0}
_SIZE = {"type": "integer", "minimum": 1, "maximum": 2**31 - 1, "default": 100}
LIMIT = Parameter(
    "limit", f"The most items on a page, which holds up to {MOST_ON_A_PAGE:,}.", _SIZE
)
_PAGED = (LIMIT, Parameter("after", "Where the page before ended."))
_AFTER_SEQ = Parameter("after", "Only events after this `seq`.", _SEQ)
_AGENT = Parameter("agent", "Only this agent's.")
_SENDING = (
    Parameter("sync", "As the field of that name.", _FLAG),
    Parameter("whole", "Keep the other fields of a body that has `text`.", _FLAG),
    Parameter(
        "Idempotency-Key",
        "A retry with the same value gets the same turn, and counts against no rate.",
        place="header",
    ),
)
_SENT = {200: "With `sync`: it has ended, or waits for a person.", 202: "It was taken."}

# By heading, and then by the name of the route's function.
OPERATIONS = {
    "Messages": {
        "webhook": Operation(
            "Send a message",
            Answer,
            "The agent needs `webhook` in `adapters.channels`. Any other JSON, form or text "
            "becomes the message as a whole. With the status `waiting-answer`, `reply` is a "
            "question, and the next message with that `session_id` is its answer. A message that "
            "begins with `/steer` joins the running turn.",
            shapes.Message,
            _SENDING,
            (409,),
            _SENT,
        ),
        "signed_webhook": Operation(
            "Deliver a signed event",
            Answer,
            "For senders that cannot add an `Authorization` header. A signature of the kind set "
            "on the key stands for that key: `webhook-signature`, `Stripe-Signature`, or a plain "
            "HMAC-SHA256. A repeated delivery makes one turn. `reply` and `error` are always null.",
            shapes.Message,
            errors=(401, 403, 409, 429),
        ),
        "message_jarvis": Operation(
            "Send Jarvis a message",
            Answer,
            "As the webhook, but only in `prod`. It is refused while Jarvis is off, has no real "
            "model, or has used up the conversation's budget.",
            shapes.Message,
            _SENDING,
            (404, 409),
            _SENT,
        ),
    },
    "Conversations": {
        "list_sessions": Operation(
            "List conversations",
            list[shapes.Session],
            "Newest first. A key gets only those that it began.",
            parameters=(
                _AGENT,
                Parameter("status", "Only these.", {"enum": list(get_args(Status))}),
                Parameter("channel", "Only those that came in this way."),
                Parameter("q", "Words in its messages, arguments or results."),
                LIMIT,
                Parameter("before", "The id at which the page before ended."),
            ),
        ),
        "show_session": Operation(
            "Read a conversation",
            shapes.SessionWithTurns,
            parameters=(Parameter("reveal", "Shows whoever began it its hidden values.", _FLAG),),
            errors=(403,),
        ),
        "list_events": Operation(
            "List its events", list[shapes.Event], parameters=(LIMIT, _AFTER_SEQ)
        ),
        "show_context": Operation(
            "Read the prompt behind an event",
            shapes.Context,
            "`seq` is that of a `context.built` event.",
            errors=(409,),
        ),
        "stream_events": Operation(
            "Follow its events",
            "text/event-stream",
            "Server-sent events, named by type and with `seq` as the id. It stays open.",
            parameters=(_AFTER_SEQ, Parameter("Last-Event-ID", "As `after`.", _SEQ, "header")),
        ),
        "inject": Operation("Step in with a note", shapes.Done, takes=shapes.Note),
        "cancel": Operation("Stop a turn", shapes.Done, takes=shapes.Stop, errors=(409,)),
        "retry": Operation(
            "Try a failed turn again",
            shapes.Retried,
            "A workflow goes on from what failed, and keeps what had finished.",
            shapes.Retry,
            errors=(409,),
        ),
        "erase_session": Operation(
            "Erase a conversation",
            shapes.Erased,
            "For good, with its branches and the conversations of the agents that it asked.",
            shapes.Erasure,
            errors=(409,),
        ),
        "erase_caller": Operation(
            "Erase a person's conversations",
            shapes.Erased,
            "Nothing is erased while one of them is open.",
            shapes.ErasureOfCaller,
            errors=(404, 409),
        ),
        "verify_record": Operation(
            "Check the record", shapes.Verdict, "Whether anything was altered or removed."
        ),
    },
    "Approvals": {
        "list_approvals": Operation(
            "List the requests that wait", list[shapes.Approval], "Oldest first.", parameters=_PAGED
        ),
        "decide": Operation(
            "Decide a request",
            shapes.Decided,
            "The status is `pending` while more people must approve.",
            shapes.Decision,
            errors=(409,),
        ),
    },
    "Assistants and actions": {
        "list_agents": Operation(
            "List assistants",
            list[shapes.Agent],
            "A key gets the names and descriptions of those that it can ask.",
            parameters=_PAGED,
        ),
        "list_tools": Operation("List actions", list[shapes.Tool], parameters=_PAGED),
        "test_tool": Operation(
            "Run an action",
            shapes.ToolOutcome,
            "It really runs, under no assistant's rules.",
            shapes.ToolInputs,
        ),
    },
    "Saved tests": {
        "save_test": Operation(
            "Save a conversation as a test",
            shapes.SavedTest,
            takes=shapes.TestToSave,
            errors=(404, 409),
        ),
        "list_tests": Operation("List tests", list[shapes.SavedTest], parameters=(_AGENT, *_PAGED)),
        "start_run": Operation("Run tests", Tally, takes=shapes.RunToStart, errors=(404, 409)),
        "show_run": Operation("Read how a run went", Tally),
    },
    "Heddled itself": {
        "health": Operation("Ask whether it can take work", shapes.Health),
        "metrics": Operation("Read its figures", "text/plain", "In Prometheus's text format."),
        "openapi": Operation("Read this description", dict[str, Json], "As OpenAPI 3.1."),
    },
}
