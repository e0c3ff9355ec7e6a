"""The tool that the key `skills` brings, what the prompt says of them, and how one is typed."""

import re
from collections.abc import Iterable

from heddled.definitions.values import Skill, Skills, Tool

READ_SKILL = "read_skill"
MOST_SKILLS = 100

# Telegram allows no hyphen in a command and adds the bot's name; nested commands have a colon.
_COMMAND = re.compile(r"\s*/([\w:-]{1,64})(?:@\w+)?(?:\s+|$)")


def command_at_start(text: str) -> tuple[str, str]:
    """The name of the skill that it would start, which is empty for most texts, and the rest."""
    if typed := _COMMAND.match(text):
        return re.sub("[_:]", "-", typed[1].lower()), text[typed.end() :].strip()
    return "", text.strip()


def skill_tool(skills: Iterable[Skill]) -> Tool | None:
    """None where there is nothing to read: a command's instructions come with its message."""
    readable = tuple(skill for skill in skills if skill.by_model or skill.references)
    if not readable:
        return None
    return Tool(
        name=READ_SKILL,
        description="Read a skill's instructions, or one of the files that it lists.",
        config=Skills(readable),
        input_schema={
            "type": "object",
            "properties": {
                "skill": {"type": "string", "enum": [skill.name for skill in readable]},
                "file": {"type": "string", "description": "Leave out for the instructions."},
            },
            "required": ["skill"],
            "additionalProperties": False,
        },
        read_only=True,
    )


def in_the_prompt(skills: Iterable[Skill]) -> str:
    lines = "".join(f"\n- {skill.name}: {skill.description}" for skill in skills if skill.by_model)
    lead = f"\n\nYour skills. When one fits the request, call {READ_SKILL} first and follow it:"
    return lead + lines if lines else ""


def in_full(skill: Skill) -> str:
    if not skill.references:
        return skill.body
    return (
        f"{skill.body}\n\n[{READ_SKILL} gives these files of {skill.name}: "
        f"{', '.join(skill.references)}. A script can be read, but never run.]"
    )
