"""`/name arguments`: a message that starts a skill.

The message is recorded as it was typed, and the turn's start records the skill's instructions as
its version has them. What the model reads is made from the two, so a retry, a schedule and a saved
test all run a command as a person does.
"""

import re
from itertools import islice

from heddled.definitions.built_ins.skills import command_at_start, in_full
from heddled.definitions.values import Version
from heddled.record.events import Command

# `$1` is a word of the message, but `$10` and `$1.50` are money.
_PLACE = re.compile(r"(\\?)\$(?:ARGUMENTS\[([0-9]{1,2})\]|ARGUMENTS\b|([1-9])(?![0-9]|[.,][0-9]))")
_WORD = re.compile(r"""["“„]([^"“”„]*)["”“](?!\S)|'([^']*)'(?!\S)|(\S+)""")
_MOST_WORDS = 100
_MOST_GROWTH = 200_000


def command_in(version: Version, text: str, *, from_a_model: bool) -> Command | None:
    """An assistant that asks this one must not start what only a person may."""
    name = command_at_start(text)[0] if version.skills else ""
    for skill in version.skills:
        if skill.name == name and (skill.by_model if from_a_model else skill.by_people):
            return Command(skill.name, in_full(skill))
    return None


def for_the_model(command: Command, text: str) -> str:
    arguments = command_at_start(text)[1]
    lead = f"[The person started the skill {command.skill}. Follow its instructions:]"
    body, used = _filled(command.instructions, arguments)
    return f"{lead}\n\n{body}" + ("" if used else f"\n\n[They added:] {arguments}")


def _filled(instructions: str, arguments: str) -> tuple[str, bool]:
    """With whether every word that was typed found a place."""
    words = [m[m.lastindex or 0] for m in islice(_WORD.finditer(arguments), _MOST_WORDS)]
    unused, room = set(range(len(words))), _MOST_GROWTH

    def fill(place: re.Match[str]) -> str:
        nonlocal room
        if place[1]:
            return place[0][1:]
        index = int(place[2]) if place[2] else int(place[3]) - 1 if place[3] else None
        if index is not None and index >= len(words):
            return place[0]
        value = arguments if index is None else words[index]
        if len(value) > room:  # a long message, many times over
            return place[0]
        room -= len(value)
        unused.difference_update(range(len(words)) if index is None else [index])
        return value

    return _PLACE.sub(fill, instructions), not unused
