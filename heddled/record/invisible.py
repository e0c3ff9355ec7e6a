"""Characters that an approver would not see, or that change how the rest is drawn."""

import re
import unicodedata
from collections.abc import Callable

_UNUSUAL = re.compile(r"(?!\r\n)[^\n\t -~\xa0]")
# Letters and marks by Unicode's reckoning, which are drawn as nothing all the same.
_BLANK = re.compile(
    "[\u034f\u115f\u1160\u17b4\u17b5\u180b-\u180f\u2800\u3164\ufe00-\ufe0f\uffa0"
    "\U000e0100-\U000e01ef]"
)
_EMOJI_STYLE, _JOINER = "\ufe0f", "\u200d"


def has_invisible(text: str) -> bool:
    return any(map(_is_invisible, _UNUSUAL.finditer(text)))


def replace_invisible(text: str, name: Callable[[str], str]) -> str:
    return _UNUSUAL.sub(lambda found: name(found[0]) if _is_invisible(found) else found[0], text)


def code_of(character: str) -> str:
    return f"U+{ord(character):04X}"


def _is_invisible(found: re.Match[str]) -> bool:
    character, text, at = found[0], found.string, found.start()
    if character == _EMOJI_STYLE:
        return not _is_picture(text[at - 1 : at])
    if character == _JOINER:
        return not _is_picture(text[at + 1 : at + 2])
    return not character.isprintable() or _BLANK.match(character) is not None


def _is_picture(character: str) -> bool:
    return bool(character) and unicodedata.category(character) == "So"
