"""Text as HTML in which nothing is disguised: hidden values and invisible characters are named."""

import re
import unicodedata

from markupsafe import Markup, escape

from heddled.policies.words import hidden_value
from heddled.record.invisible import code_of, replace_invisible
from heddled.record.redaction import MARKER

_TAG_OR_MARKER = re.compile(f"<[^>]*>|{MARKER.pattern}")


def chips(text: str) -> Markup:
    """Each marker of a hidden value as a small label. Takes plain text or `Markup`."""
    return Markup(_TAG_OR_MARKER.sub(_chip, str(escape(text))))


def exact(text: str) -> Markup:
    """For what someone is asked to approve, where a reversed or padded value must show."""
    core = text.strip(" \t")
    before = len(text) - len(text.lstrip(" \t"))
    after = len(text) - before - len(core)
    named = Markup(replace_invisible(str(escape(core)), _named))
    return _spaces(before) + chips(named) + _spaces(after)


def _chip(found: re.Match[str]) -> str:
    if found[0].startswith("<"):
        return found[0]
    label = hidden_value(found[0])
    return f'<span class="chip" title="Kept out of the record: {found[0]}">{label}</span>'


def _named(character: str) -> str:
    name = unicodedata.name(character, "control character").capitalize()
    return _warning(code_of(character), name)


def _spaces(count: int) -> Markup:
    label = "space" if count == 1 else f"{count:,} spaces"
    return Markup(_warning(label, "Part of the value") if count else "")


def _warning(label: str, title: str) -> str:
    return f'<span class="chip chip--warn" title="{title}">{label}</span>'
