"""A skill's name, where it is written other than in an agent's `skills`."""

from collections.abc import Iterator

from heddled.authoring.subjects import File
from heddled.definitions import front_matter
from heddled.definitions.built_ins.skills import command_at_start
from heddled.definitions.editing import Change, Set, rewrite_text
from heddled.record.calls import Json


def with_name(definition: File, name: str) -> bytes:
    """Its SKILL.md. One that gives no name, or cannot be read, stays as it is."""
    marked = front_matter.read(definition.text or "")
    if "name" not in marked.entries:
        return definition.content
    text = front_matter.written(marked, {"name": name}, marked.body)
    return rewrite_text(definition.content, text)


def commands_following(document: dict[str, Json], old: str, new: str) -> Iterator[Change]:
    """A trigger that types the old command would go on without the skill, and nobody would see."""
    triggers = document.get("triggers")
    for index, trigger in enumerate(triggers if isinstance(triggers, list) else [triggers]):
        for key in ("message", "on_new"):
            if isinstance(trigger, dict) and isinstance(text := trigger.get(key), str):
                name, rest = command_at_start(text)
                if name == old:
                    yield Set(("triggers", index, key), f"/{new} {rest}".rstrip())
