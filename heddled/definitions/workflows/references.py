"""`{input}`, `{item}`, `{ID}` and `{ID.path}` in a step. Any other brace is text."""

import re
from collections.abc import Iterator

from heddled.record.calls import Json

NAME = r"[^\W\d]\w*"
PATH = re.compile(rf"{NAME}(?:\.[\w-]+)*")
REFERENCE = re.compile(rf"\{{({PATH.pattern})\}}")
_LOOSELY = re.compile(rf"\{{ *({NAME}(?:\.[\w-]+|\[\d+\])*) *\}}")


def references_in(template: Json) -> Iterator[str]:
    for text in _texts_in(template):
        yield from REFERENCE.findall(text)


def near_misses_in(template: Json) -> Iterator[tuple[str, str]]:
    """`{ facts }` and `{facts.topics[0]}`, each with the reference that may be meant."""
    for text in _texts_in(template):
        for found in _LOOSELY.finditer(text):
            if not REFERENCE.fullmatch(found[0]):
                yield found[0], found[1].replace("[", ".").replace("]", "")


def _texts_in(template: Json) -> Iterator[str]:
    if isinstance(template, str):
        yield template
    elif isinstance(template, dict | list):
        for each in template.values() if isinstance(template, dict) else template:
            yield from _texts_in(each)


def head_of(reference: str) -> str:
    return reference.partition(".")[0]


def unbraced(reference: str) -> str:
    """Where nothing but a reference can stand, its braces may be left out."""
    braced = REFERENCE.fullmatch(reference)
    return braced[1] if braced else reference
