"""Names for actions and their inputs, from whatever a document calls things."""

import re
import unicodedata
from collections.abc import Container

from heddled.definitions.names import MAX_NAME_LENGTH, tool_name_fault

_WORD = re.compile(r"[A-Z]{2,}s(?![a-z])|[A-Z]+[0-9]*(?![a-z])|[A-Z]?[a-z]+[0-9]*|[0-9]+")
_VERBS = {"POST": "create", "PUT": "replace", "PATCH": "update"}
_SAYS_NOTHING = re.compile(r"api|rest|v[0-9]+|json")


def snake(text: str) -> str:
    plain = unicodedata.normalize("NFKD", text[:300]).encode("ascii", "ignore").decode()
    return "_".join(_WORD.findall(plain.replace("'", ""))).lower()


def action_name(operation_id: str, summary: str, method: str, path: str) -> str:
    """By its id, else by a short summary, else by its method and path."""
    name = snake(operation_id)
    if not name and summary.isascii() and len(summary.split()) <= 6:
        name = snake(summary)
    if not name:
        steps = snake(re.sub(r"\{([^{}]*)\}/?$", r"by \1", path)).split("_")
        words = [step for step in steps if step and not _SAYS_NOTHING.fullmatch(step)]
        name = "_".join([_VERBS.get(method, method.lower()), *words])
    name = shortened(name)
    return shortened(f"api_{name}") if tool_name_fault(name) else name


def input_name(name: str) -> str:
    tidy = snake(name)[:MAX_NAME_LENGTH] or "value"
    return f"n_{tidy}" if tidy[0].isdigit() else tidy


def shortened(name: str) -> str:
    return name[:MAX_NAME_LENGTH].rstrip("_")


def unused(name: str, taken: Container[str]) -> str:
    free, number = name, 1
    while free in taken:
        number += 1
        free = f"{name[: MAX_NAME_LENGTH - 5].rstrip('_')}_{number}"
    return free
