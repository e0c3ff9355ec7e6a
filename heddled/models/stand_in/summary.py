"""A summary made by picking lines, since the stand-in cannot write its own."""

import re

from heddled.models.protocol import Prompt
from heddled.models.stand_in.language import clip
from heddled.models.stand_in.mentions import find_mentions

MOST_WORDS = 400
_CHARACTERS_PER_WORD = 8
_LONGEST_LINE = 240


def summarise(prompt: Prompt) -> str:
    """Keeps the opening lines, then the newest, those that mention a value before the others."""
    asked = re.search(r"at most (\d{1,6}) words", prompt.system)
    room = max(20, min(int(asked[1]), MOST_WORDS)) if asked else MOST_WORDS
    lines = _lines(prompt.messages[-1].text, min(_LONGEST_LINE, room * 2))
    kept: set[int] = set()

    def keep(indexes: list[int], words: int) -> int:
        """Returns how many words it used."""
        used = 0
        for index in indexes:
            size = max(len(lines[index].split()), len(lines[index]) // _CHARACTERS_PER_WORD + 1)
            if index not in kept and used + size <= words:
                kept.add(index)
                used += size
        return used

    telling = [index for index, line in enumerate(lines) if index == 0 or _holds_a_value(line)]
    room -= keep(telling, room // 2)
    room -= keep(telling[::-1], room)
    keep(list(reversed(range(len(lines)))), room)
    return "\n".join(lines[index] for index in sorted(kept)) or "Nothing has been said yet."


def _lines(text: str, length: int) -> list[str]:
    """Without headings, placeholders and repeats. The assistant's lines only repeat the results."""
    lines = (clip(" ".join(line.split()), length) for line in text.splitlines())
    skipped = re.compile(r"$|[\w ]+:$|\(.*\)$|Assistant: (?!.*\[calls )")
    return list(dict.fromkeys(line for line in lines if not skipped.match(line)))


def _holds_a_value(line: str) -> bool:
    said = line.partition(": ")[2] or line
    return any(mention.kind != "name" or mention.start for mention in find_mentions(said))
