"""A skill as its form shows it, and the way back to SKILL.md."""

import re

from msgspec import Struct

from heddled.definitions import front_matter
from heddled.definitions.front_matter import Marked
from heddled.definitions.skill_file import BY_PEOPLE, HINT, NOT_BY_MODEL


class Draft(Struct, frozen=True):
    description: str = ""
    instructions: str = ""
    hint: str = ""
    starter: str = "both"  # or "people", or "model"


def draft_of(marked: Marked) -> Draft:
    flags = {key: entry.flag for key, entry in marked.entries.items()}
    by_one = "people" if flags.get(NOT_BY_MODEL) else "model"
    is_limited = flags.get(NOT_BY_MODEL) or flags.get(BY_PEOPLE) is False
    description = " ".join(marked.text("description").split())
    return Draft(
        description, marked.body.strip(), marked.text(HINT), by_one if is_limited else "both"
    )


def written(marked: Marked, name: str, before: Draft, after: Draft) -> str:
    """Only what was altered is written again."""
    values: dict[str, str | bool | None] = {}
    if "name" not in marked.entries or marked.entries["name"].word != name:
        values["name"] = name
    if after.description != before.description:
        values["description"] = " ".join(after.description.split())
    if after.hint != before.hint:
        values[HINT] = after.hint or None
    if after.starter != before.starter:
        values[NOT_BY_MODEL] = True if after.starter == "people" else None
        values[BY_PEOPLE] = False if after.starter == "model" else None
    body = marked.body
    if after.instructions != before.instructions:
        body = "".join(re.findall(r"^\n*", body)) + f"{after.instructions}\n"
    return front_matter.written(marked, values, body)
