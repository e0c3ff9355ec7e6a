"""Counting tokens without a tokeniser."""

from heddled.models.cleaning import encode
from heddled.models.protocol import Prompt, UserMessage
from heddled.record.calls import Call, Usage

_BYTES_PER_TOKEN = 4
# What a service may add unseen: its own instructions on using tools, and marks around each part.
_PREAMBLE_TOKENS = 500
_TOOL_PREAMBLE_TOKENS = 500
_TOKENS_PER_PART = 20
# Of a picture of at most 1,568 pixels a side. The most is for patches of 16 pixels.
_USUAL_PICTURE_TOKENS = 2_500
_MOST_PICTURE_TOKENS = 10_000
# It counts 33 times as many as its larger sibling, to charge the same for a picture.
_MOST_FOR_GPT_4O_MINI = 50_000


def estimate_usage(prompt: Prompt, text: str, calls: tuple[Call, ...]) -> Usage:
    written = len(text.encode()) + (len(encode(calls)) if calls else 0)
    return Usage(
        input=-(-_bytes(prompt) // _BYTES_PER_TOKEN) + len(prompt.pictures) * _USUAL_PICTURE_TOKENS,
        output=-(-written // _BYTES_PER_TOKEN),
        estimated=True,
    )


def most_input_tokens(prompt: Prompt, model: str = "") -> int:
    """No tokeniser makes more than one token of a byte."""
    parts = len(prompt.messages) + len(prompt.tools)
    preamble = _PREAMBLE_TOKENS + (_TOOL_PREAMBLE_TOKENS if prompt.tools else 0)
    each = _MOST_FOR_GPT_4O_MINI if "gpt-4o-mini" in model else _MOST_PICTURE_TOKENS
    return _bytes(prompt) + len(prompt.pictures) * each + parts * _TOKENS_PER_PART + preamble


def _bytes(prompt: Prompt) -> int:
    """Of its words."""
    if prompt.pictures:
        prompt = Prompt(prompt.system, (UserMessage(prompt.messages[0].text),))
    return len(encode(prompt))
