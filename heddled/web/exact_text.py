"""Text as HTML in which nothing is disguised: hidden values and invisible characters are named."""

import re
import unicodedata

from markupsafe import Markup, escape

from heddled.policies.words import lower
from heddled.record.redaction import MARKER

_TAG_OR_MARKER = re.compile(f"<[^>]*>|{MARKER.pattern}")
_UNUSUAL = re.compile(r"(?!\r\n)[^\n\t -~\xa0]")
# Letters and marks by Unicode's reckoning, which are drawn as nothing all the same.
_BLANK = re.compile(
    "[\u034f\u115f\u1160\u17b4\u17b5\u180b-\u180f\u2800\u3164\ufe00-\ufe0f\uffa0"
    "\U000e0100-\U000e01ef]"
)
_EMOJI_STYLE, _JOINER = "\ufe0f", "\u200d"


def chips(text: str) -> Markup:
    """Each marker of a hidden value as a small label. Takes plain text or `Markup`."""
    return Markup(_TAG_OR_MARKER.sub(_chip, str(escape(text))))


def exact(text: str) -> Markup:
    """For what someone is asked to approve, where a reversed or padded value must show."""
    core = text.strip(" \t")
    before = len(text) - len(text.lstrip(" \t"))
    after = len(text) - before - len(core)
    named = Markup(_UNUSUAL.sub(_named_if_invisible, str(escape(core))))
    return _spaces(before) + chips(named) + _spaces(after)


def has_invisible(text: str) -> bool:
    return any(map(_is_invisible, _UNUSUAL.finditer(text)))


def _chip(found: re.Match[str]) -> str:
    if found[0].startswith("<"):
        return found[0]
    kind = lower(found[0][1:].partition(" ")[0]).replace("creditcard", "card number")
    return f'<span class="chip" title="Kept out of the record: {found[0]}">hidden {kind}</span>'


def _is_invisible(found: re.Match[str]) -> bool:
    character, text, at = found[0], found.string, found.start()
    if character == _EMOJI_STYLE:
        return not _is_picture(text[at - 1 : at])
    if character == _JOINER:
        return not _is_picture(text[at + 1 : at + 2])
    return not character.isprintable() or _BLANK.match(character) is not None


def _is_picture(character: str) -> bool:
    return bool(character) and unicodedata.category(character) == "So"


def _named_if_invisible(found: re.Match[str]) -> str:
    if not _is_invisible(found):
        return found[0]
    name = unicodedata.name(found[0], "control character").capitalize()
    return _warning(f"U+{ord(found[0]):04X}", name)


def _spaces(count: int) -> Markup:
    label = "space" if count == 1 else f"{count:,} spaces"
    return Markup(_warning(label, "Part of the value") if count else "")


def _warning(label: str, title: str) -> str:
    return f'<span class="chip chip--warn" title="{title}">{label}</span>'
