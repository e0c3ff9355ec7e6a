"""`/name arguments`: a message that starts a skill.

The message is recorded as it was typed, and the turn's start records the skill's instructions as
its version has them. What the model reads is made from the two, so a retry, a schedule and a saved
test all run a command as a person does.
"""

import re
from itertools import islice

from heddled.definitions.built_ins.skills import in_full
from heddled.definitions.values import Version
from heddled.record.events import Command

# Telegram allows no hyphen in a command and adds the bot's name; nested commands have a colon.
_COMMAND = re.compile(r"\s*/([\w:-]{1,64})(?:@\w+)?(?:\s+|$)")
# `$1` is a word of the message, but `$10` and `$1.50` are money.
_PLACE = re.compile(r"(\\?)\$(?:ARGUMENTS\[([0-9]{1,2})\]|ARGUMENTS\b|([1-9])(?![0-9]|[.,][0-9]))")
_WORD = re.compile(r"""["“„]([^"“”„]*)["”“](?!\S)|'([^']*)'(?!\S)|(\S+)""")
_MOST_WORDS = 100
_MOST_GROWTH = 200_000


def command_in(version: Version, text: str) -> Command | None:
    if not (version.skills and (typed := _COMMAND.match(text))):
        return None
    name = re.sub("[_:]", "-", typed[1].lower())
    skill = next((each for each in version.skills if each.name == name and each.by_people), None)
    return Command(skill.name, in_full(skill)) if skill else None


def for_the_model(command: Command, text: str) -> str:
    typed = _COMMAND.match(text)
    arguments = text[typed.end() if typed else 0 :].strip()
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
