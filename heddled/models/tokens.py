"""Counting tokens without a tokeniser."""

from heddled.models.cleaning import encode
from heddled.models.protocol import Prompt
from heddled.record.calls import Call, Usage

_BYTES_PER_TOKEN = 4
# What a service may add unseen: its own instructions on using tools, and marks around each part.
_PREAMBLE_TOKENS = 500
_TOOL_PREAMBLE_TOKENS = 500
_TOKENS_PER_PART = 20


def estimate_usage(prompt: Prompt, text: str, calls: tuple[Call, ...]) -> Usage:
    written = len(text.encode()) + (len(encode(calls)) if calls else 0)
    return Usage(
        input=-(-len(encode(prompt)) // _BYTES_PER_TOKEN),
        output=-(-written // _BYTES_PER_TOKEN),
        estimated=True,
    )


def most_input_tokens(prompt: Prompt) -> int:
    """No tokeniser makes more than one token of a byte."""
    parts = len(prompt.messages) + len(prompt.tools)
    preamble = _PREAMBLE_TOKENS + (_TOOL_PREAMBLE_TOKENS if prompt.tools else 0)
    return len(encode(prompt)) + parts * _TOKENS_PER_PART + preamble
