"""JSON in a model's answer, which may be wrapped in a code block or a sentence.

Whatever can be taken from an answer is among what redaction searches, as both look here.
"""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress

import msgspec

from heddled.record.calls import Json
from heddled.record.errors import BadInput

_FENCED = re.compile(r"```(?:json)?[ \t]*\r?\n(.*?)```", re.DOTALL | re.IGNORECASE)


def data_in(answer: Json) -> Json:
    """Raises `BadInput` if there is none."""
    if not isinstance(answer, str):
        return answer
    blocks = _FENCED.findall(answer)
    # Of two blocks, or two objects, nobody can tell which is meant.
    for data in _decoded([answer, *(blocks if len(blocks) == 1 else _bracketed(answer))]):
        return data
    raise BadInput("it is not one piece of JSON")


def data_or_words(answer: Json) -> Json:
    try:
        return data_in(answer)
    except BadInput:
        return answer


def all_data_in(answer: str) -> Iterator[Json]:
    return _decoded(dict.fromkeys([answer, *_FENCED.findall(answer), *_bracketed(answer)]))


def _bracketed(answer: str) -> list[str]:
    spans = [answer[answer.find(first) : answer.rfind(last) + 1] for first, last in ("{}", "[]")]
    return sorted(spans, key=len)[::-1]


def _decoded(texts: Iterable[str]) -> Iterator[Json]:
    for text in texts:
        with suppress(msgspec.DecodeError, RecursionError):
            yield msgspec.json.decode(text)
