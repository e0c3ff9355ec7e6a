"""Patterns that an owner wrote. RE2 runs them, so that none can backtrack without end."""

import re
from functools import lru_cache
from typing import Any

from heddled.record.detecting.reading import Places
from heddled.record.errors import BadInput

_HALF_CHARACTERS = re.compile(r"[\ud800-\udfff]")


def find(pattern: str, text: str) -> Places:
    if not text.isascii():
        text = _HALF_CHARACTERS.sub("\ufffd", text)  # UTF-8 cannot hold them.
    for match in _compiled(pattern).finditer(text):
        start, end = match.span()
        if end > start:
            yield start, end


@lru_cache(maxsize=256)
def _compiled(pattern: str) -> Any:
    import re2  # type: ignore[import-untyped]

    options = re2.Options()
    options.log_errors = False
    options.never_capture = True
    try:
        return re2.compile(pattern, options)
    except re2.error as error:
        raise BadInput(error.args[0].decode(errors="replace")) from error
