"""An action's outcome as the model reads it. A long result comes in parts."""

from collections.abc import Mapping

import msgspec

from heddled.definitions.values import Fixed, Tool
from heddled.record.calls import Arguments, Outcome

_LONGEST_PART = 20_000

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


def part_length(window: int) -> int:
    """In characters: at most about a sixth of what the model can read."""
    return max(1000, min(_LONGEST_PART, window // 2))


def as_text(outcome: Outcome) -> str:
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


def part(call_id: str, text: str, offset: int, length: int) -> str:
    end = offset + length
    if end >= len(text):
        return text[offset:]
    return (
        f"{text[offset:end]}\n[Shortened: this is characters {offset} to {end} of {len(text)}. "
        f'For more, call {READ_RESULT.name} with {{"call_id": "{call_id}", "offset": {end}}}.]'
    )


def read_on(long_results: Mapping[str, str], arguments: Arguments, window: int) -> Outcome:
    call_id, offset = arguments["call_id"], int(arguments["offset"])
    text = long_results.get(call_id)
    if text is None:
        known = ", ".join(long_results)
        return Outcome("failed", error=f"No shortened result has that call_id. There is: {known}.")
    if offset >= len(text):
        return Outcome("failed", error=f"That result has only {len(text)} characters.")
    return Outcome("ok", part(call_id, text, offset, part_length(window)))
