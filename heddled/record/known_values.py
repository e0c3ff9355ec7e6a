"""Finding values again in free text, once a field's name has marked them as sensitive."""

import re
from collections.abc import Iterator

from heddled.record.calls import Json
from heddled.record.detecting import Span

# Anything shorter is in every text, and hiding it there would say nothing.
_SHORTEST = 3
_WORD = re.compile(r"[^\W_]+")
_CORE = re.compile(r"[^\W_](.*[^\W_])?", re.DOTALL)


class KnownValues:
    """Indexed by first word and length, so a search is linear however many there are."""

    def __init__(self) -> None:
        self._labels: dict[str, str] = {}
        self._lengths: dict[str, set[int]] = {}

    def add(self, value: Json, label: str) -> None:
        for text in _texts(value):
            self._labels.setdefault(text.lower(), label)
            self._lengths.setdefault(_WORD.findall(text[:200])[0].lower(), set()).add(len(text))

    def has(self, value: Json) -> bool:
        return all(text.lower() in self._labels for text in _texts(value))

    def find(self, text: str) -> Iterator[Span]:
        for word in _WORD.finditer(text) if self._labels else ():
            start = word.start()
            for length in self._lengths.get(word[0][:200].lower(), ()):
                end = start + length
                label = self._labels.get(text[start:end].lower())
                if label and end <= len(text) and not text[end : end + 1].isalnum():
                    yield Span(start, end, label)


def _texts(value: Json) -> Iterator[str]:
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _texts(item)
    elif value is not None and not isinstance(value, bool):
        core = _CORE.search(str(value))
        if core and len(core[0]) >= _SHORTEST:
            yield core[0]
