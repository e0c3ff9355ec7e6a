"""`{input}`, `{item}`, `{ID}` and `{ID.path}` in a step. Any other brace is text."""

import re
from collections.abc import Iterator

from heddled.record.calls import Json

NAME = r"[^\W\d]\w*"
PATH = re.compile(rf"{NAME}(?:\.[\w-]+)*")
REFERENCE = re.compile(rf"\{{({PATH.pattern})\}}")


def references_in(template: Json) -> Iterator[str]:
    if isinstance(template, str):
        yield from REFERENCE.findall(template)
    elif isinstance(template, dict | list):
        for each in template.values() if isinstance(template, dict) else template:
            yield from references_in(each)


def head_of(reference: str) -> str:
    return reference.partition(".")[0]


def unbraced(reference: str) -> str:
    """Where nothing but a reference can stand, its braces may be left out."""
    braced = REFERENCE.fullmatch(reference)
    return braced[1] if braced else reference
