"""Fills a URL so that an input stays in the part where the owner put it."""

import re
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple
from urllib.parse import quote, unquote

from heddled.definitions.placeholders import PLACEHOLDER
from heddled.record.calls import Json
from heddled.record.errors import BadInput
from heddled.tools.filling import Filler, as_text, inputs_in

# A placeholder holds none of these separators, so a template splits just as a URL does.
_PARTS = re.compile(
    r"(?P<scheme>(?i:https?))://(?P<user>[^/?#]*@)?(?P<host>[^/?#]*)"
    r"(?P<path>[^?#]*)(?:\?(?P<query>[^#]*))?(?:#.*)?",
    re.DOTALL,
)
_HOST_PIECE = re.compile(r"[\w.-]+(?::[0-9]+)?")
_INPUT_ENDS_HOST = re.compile(r"[^.:-]\{\w+\}$")


class Target(NamedTuple):
    url: str
    chosen_by_model: bool


def fill_url(template: str, query: Mapping[str, str], filler: Filler) -> Target:
    template, start_is_input = _fill_start(template.strip(), filler)
    parts = _PARTS.fullmatch(template)
    if not parts:
        raise BadInput("The address is not a web address that starts with http:// or https://.")
    user = filler.text(parts["user"] or "", escape)
    host = _fill_host(parts["host"], filler)
    path = "/".join(_fill_segment(segment, filler) for segment in parts["path"].split("/"))
    pairs = _fill_pairs(parts["query"] or "", filler)
    pairs += fill_fields(query, filler)
    url = f"{parts['scheme']}://{user}{host}{path}{'?' if pairs else ''}{'&'.join(pairs)}"
    return Target(url, start_is_input or bool(inputs_in(parts["host"])))


def escape(text: str) -> str:
    return quote(text, safe="")


def fill_fields(fields: Mapping[str, str], filler: Filler) -> list[str]:
    return form_pairs(
        (filler.text(name), filler.typed(value))
        for name, value in fields.items()
        if not filler.lacks(value)
    )


def form_pairs(fields: Iterable[tuple[str, Json]]) -> list[str]:
    """`name=value` for a query or a form. A list repeats its name."""
    return [
        f"{escape(key)}={escape(as_text(item))}"
        for name, value in fields
        for key, item in _spread(name, value)
    ]


def _spread(name: str, value: Json) -> Iterator[tuple[str, Json]]:
    """Under `name[*]`, the parts of a value go in brackets: `name[key]=value`, at any depth."""
    items, stem = value if isinstance(value, list) else [value], name.removesuffix("[*]")
    if stem == name or not isinstance(value, dict | list):
        yield from ((stem, item) for item in items)
    elif not any(isinstance(item, dict | list) for item in items):
        yield from ((f"{stem}[]", item) for item in items)
    else:
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _spread(f"{stem}[{key}][*]", item)


def _fill_start(template: str, filler: Filler) -> tuple[str, bool]:
    """A placeholder at the very start stands for an address, and goes in unescaped."""
    first = PLACEHOLDER.match(template)
    if not first:
        return template, False
    start, rest = as_text(filler.value(first)).strip(), template[first.end() :]
    if rest.startswith("://") and not start.isalpha():
        raise BadInput(f"{first[0]} must be http or https.")
    if rest.startswith("/"):
        start = start.rstrip("/")
    # Without its braces, the value cannot be taken for a placeholder further on.
    return start.replace("{", "%7B").replace("}", "%7D") + rest, bool(first["input"])


def _fill_host(template: str, filler: Filler) -> str:
    if _INPUT_ENDS_HOST.search(template):
        # In `https://example.com{path}`, `.other.net` would take the call and its keys elsewhere.
        name = inputs_in(template)[-1]
        raise BadInput(f"The action's address needs a / between the host and {{{name}}}.")
    for placeholder in PLACEHOLDER.finditer(template):
        if not _HOST_PIECE.fullmatch(as_text(filler.value(placeholder))):
            raise BadInput(
                f"{placeholder[0]} is part of a host's name, so it must be letters, digits, "
                "dots and hyphens."
            )
    return filler.text(template)


def _fill_segment(template: str, filler: Filler) -> str:
    segment = filler.text(template, escape)
    names = inputs_in(template)
    # `a/../b` is refused too: some servers unescape a path before they resolve it.
    climbs = ".." in re.split(r"[/\\;]", unquote(segment))
    if names and (segment in ("", ".") or climbs):
        raise BadInput(
            f"'{names[0]}' is part of the address, so it cannot be empty, '.' or hold '..' "
            "as a step."
        )
    return segment


def _fill_pairs(query: str, filler: Filler) -> list[str]:
    pairs = []
    for pair in query.split("&"):
        if not pair or filler.lacks(pair):
            continue
        name, _, template = pair.partition("=")
        if isinstance(items := filler.typed(template), list):
            pairs += [f"{filler.text(name, escape)}={escape(as_text(item))}" for item in items]
        else:
            pairs.append(filler.text(pair, escape))
    return pairs
