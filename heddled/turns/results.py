"""An action's outcome as the model reads it. A long result comes in parts."""

from collections.abc import Mapping

import msgspec
from msgspec import structs

from heddled.definitions.values import Fixed, Tool
from heddled.record.calls import Arguments, Outcome
from heddled.record.events import ToolResult

_LONGEST_PART = 20_000
# What retention keeps of a long result. With its note, that is less than the shortest part.
_KEPT = 800
_CLEARED = "[This part of the result is no longer kept.]"

# Offered only once a result has been shortened, so that it costs nothing until then.
READ_RESULT = Tool(
    name="read_result",
    description="Read on in an action's result that was too long to show at once.",
    config=Fixed(None),
    input_schema={
        "type": "object",
        "properties": {"call_id": {"type": "string"}, "offset": {"type": "integer", "minimum": 0}},
        "required": ["call_id", "offset"],
        "additionalProperties": False,
    },
    read_only=True,
)


def _part_length(window: int) -> int:
    """In characters: at most about a sixth of what the model can read."""
    return max(1000, min(_LONGEST_PART, window // 2))


def for_the_model(result: ToolResult, long_results: dict[str, str], window: int) -> str:
    """A result that has to be shortened is added to `long_results`."""
    length = _part_length(window)
    if result.tool == READ_RESULT.name and result.outcome.status == "ok":
        call_id, offset = result.outcome.result
        # With markers for values, the text may no longer be a long one.
        start = offset if isinstance(offset, int) else 0
        return _part(call_id, long_results.get(call_id, ""), start, length) or _CLEARED
    text = _as_text(result.outcome)
    if len(text) > length:
        long_results[result.call_id] = text
    return _part(result.call_id, text, 0, length)


def only_the_start(result: ToolResult, window: int) -> Outcome | None:
    """What retention leaves of a result that had to be shortened. None for any other."""
    text = _as_text(result.outcome)
    if result.outcome.status != "ok" or len(text) <= _part_length(window):
        return None
    note = f"[The other {len(text) - _KEPT:,} characters were cleared, because this is old.]"
    return structs.replace(result.outcome, result=f"{text[:_KEPT]}\n{note}")


def _as_text(outcome: Outcome) -> str:
    match outcome.status:
        case "ok" if isinstance(outcome.result, str):
            return outcome.result
        case "ok":
            return msgspec.json.encode(outcome.result).decode()
        case "failed":
            return f"Failed: {outcome.error}"
        case "refused":
            return f"Not run: {outcome.error}"
        case "unknown":
            return (
                f"Outcome unknown: {outcome.error} It may or may not have happened. "
                "Do not try it again; say that a person needs to check."
            )


def _part(call_id: str, text: str, offset: int, length: int) -> str:
    end = offset + length
    if end >= len(text):
        return text[offset:]
    return (
        f"{text[offset:end]}\n[Shortened: this is characters {offset} to {end} of {len(text)}. "
        f'For more, call {READ_RESULT.name} with {{"call_id": "{call_id}", "offset": {end}}}.]'
    )


def read_on(long_results: Mapping[str, str], arguments: Arguments) -> Outcome:
    """The outcome only says where: a part cut at any offset could hold half a hidden value."""
    call_id, offset = arguments["call_id"], int(arguments["offset"])
    text = long_results.get(call_id)
    if text is None:
        known = ", ".join(long_results)
        return Outcome("failed", error=f"No shortened result has that call_id. There is: {known}.")
    if offset >= len(text):
        return Outcome("failed", error=f"That result has only {len(text)} characters.")
    return Outcome("ok", [call_id, offset])
