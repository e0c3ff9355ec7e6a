"""A prompt tidied in the ways that every wire protocol needs."""

import hashlib
import re
from collections import deque
from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise

from msgspec import structs

from heddled.models.protocol import (
    AssistantMessage,
    Message,
    Prompt,
    ToolMessage,
    UserMessage,
)
from heddled.record.calls import Call, Json

_NAME = re.compile(r"[a-zA-Z0-9_-]{1,64}")


@lru_cache(maxsize=1024)
def wire_name(tool: str) -> str:
    """A name that every service accepts. The digest keeps two changed names apart."""
    if _NAME.fullmatch(tool):
        return tool
    digest = hashlib.sha256(tool.encode(errors="replace")).hexdigest()[:8]
    return f"{re.sub(r'[^a-zA-Z0-9_-]', '_', tool)[:55]}_{digest}"


def tidy(prompt: Prompt, model: str, wire: str, *, afresh: bool) -> list[Message]:
    """No message is empty, and each `native` that is left may be sent to this model.

    Reasoning from before a reply that was asked for `afresh` has been refused once already.
    """
    messages: list[Message] = []
    for message in reversed(prompt.messages):
        if isinstance(message, AssistantMessage):
            if message.native:
                kept = _kept_for(message, model, wire)
                if afresh or kept is None:
                    message = structs.replace(message, native=None)
                afresh = afresh or bool(kept and kept.get("afresh"))
            if not (message.calls or message.text.strip()):
                continue
        elif not message.text.strip():
            empty = "(no result)" if isinstance(message, ToolMessage) else "(an empty message)"
            message = structs.replace(message, text=empty)
        messages.append(message)
    return messages[::-1]


def _kept_for(message: AssistantMessage, model: str, wire: str) -> dict[str, Json] | None:
    native = message.native
    if native and native.model == model and isinstance(native.data, dict):
        return native.data if native.data.get("wire") == wire else None
    return None


def kept(message: AssistantMessage) -> dict[str, Json]:
    data: dict[str, Json] = message.native.data if message.native else {}
    return data


def join_users(messages: list[Message]) -> list[Message]:
    """Many chat templates insist that the person and the assistant take turns."""
    joined: list[Message] = []
    for message in messages:
        if isinstance(message, UserMessage) and joined and isinstance(joined[-1], UserMessage):
            joined[-1] = UserMessage(f"{joined[-1].text}\n\n{message.text}")
        else:
            joined.append(message)
    return joined


def in_layout(
    message: AssistantMessage, layout: Sequence[dict[str, Json]]
) -> list[tuple[dict[str, Json], str | Call | None]]:
    """A reply's text and calls, put back among its reasoning in the order in which they came.

    A layout holds reasoning as the service sent it, and only the places of text and of calls.
    """
    starts = [place["start"] for place in layout if place["type"] == "text"]
    texts = deque(message.text[start:end] for start, end in pairwise([0, *starts[1:], None]))
    calls = deque(message.calls)
    parts: list[tuple[dict[str, Json], str | Call | None]] = []
    for place in layout:
        if place["type"] == "text":
            text = texts.popleft()
            parts.append((place, text.removesuffix("\n\n") if texts else text))
        elif place["type"] != "call":
            parts.append((place, None))
        elif calls:
            parts.append((place, calls.popleft()))
    parts += [({}, text) for text in texts]
    parts += [({}, call) for call in calls]
    parts = [(place, part) for place, part in parts if not isinstance(part, str) or part.strip()]
    # Reasoning that led to nothing is refused.
    while parts and parts[-1][1] is None:
        parts.pop()
    return parts
