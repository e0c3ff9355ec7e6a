"""Patterns that an owner wrote. RE2 runs them, so that none can backtrack without end."""

import re
import time
from functools import lru_cache
from typing import Any

from heddled.record.detecting.reading import Places
from heddled.record.errors import BadInput

MAX_LENGTH = 1000
# One search is linear, but `a.*z|a` reads to the end of the text for every match that it makes.
_SECONDS_PER_CHARACTER = 1e-6
_LEAST_SECONDS = 0.1
_MATCHES_BETWEEN_LOOKS = 32
_HALF_CHARACTERS = re.compile(r"[\ud800-\udfff]")
_NEEDS_BACKTRACKING = {
    r"\(\?<?[=!]": "it looks ahead or behind, which could take too long on a large text",
    r"\\[1-9]|\(\?P=": "it refers back to a group, which could take too long on a large text",
}
_REASONS = {
    "missing )": "a round bracket is never closed",
    "unexpected )": "a round bracket is closed that was never opened",
    "missing ]": "a square bracket is never closed",
    "no argument for repetition operator": "a *, + or ? has nothing before it to repeat",
    "invalid repetition size": "a count in curly brackets is backwards or comes to more than 1000",
    "trailing \\": "it ends in a backslash",
}


def check(pattern: str) -> None:
    """Raises `BadInput` with the reason, as the end of a sentence, if the pattern is of no use."""
    if len(pattern) > MAX_LENGTH:
        raise BadInput(f"it is longer than {MAX_LENGTH} characters")
    for sample in ("", "a 1"):
        if any(not match.group() for match in _compiled(pattern).finditer(sample)):
            raise BadInput("it matches even where there is no text")


def find(pattern: str, text: str) -> Places:
    """If the search outruns its time, all the rest of the text counts as found."""
    deadline = None
    for count, match in enumerate(_compiled(pattern).finditer(_encodable(text)), 1):
        start, end = match.span()
        if count % _MATCHES_BETWEEN_LOOKS == 0:
            now = time.thread_time()
            deadline = deadline or now + _LEAST_SECONDS + len(text) * _SECONDS_PER_CHARACTER
            if now > deadline and start < len(text):
                yield start, len(text)
                return
        if end > start:
            yield start, end


def _encodable(text: str) -> str:
    return text if text.isascii() else _HALF_CHARACTERS.sub("\ufffd", text)


@lru_cache(maxsize=256)
def _compiled(pattern: str) -> Any:
    import re2  # type: ignore[import-untyped]

    options = re2.Options()
    options.log_errors = False
    options.never_capture = True
    try:
        return re2.compile(_encodable(pattern), options)
    except re2.error as error:
        raise BadInput(_in_plain_words(error.args[0].decode(errors="replace"))) from error


def _in_plain_words(complaint: str) -> str:
    problem, _, part = complaint.partition(": ")
    if problem in _REASONS:
        return _REASONS[problem]
    for sign, reason in _NEEDS_BACKTRACKING.items():
        if re.match(sign, part):
            return reason
    return f"'{part}' is not something that a pattern here can hold" if part else complaint
