"""The values that a message mentions: references, amounts, dates, names and the like."""

import re
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, timedelta

from heddled.models.stand_in.language import (
    CHANGING_VERBS,
    LOOKING_VERBS,
    SMALL_WORDS,
    listed,
    sense,
    words_of,
)

_MONTHS = "january february march april may june july august september october november december"
_DAYS = "monday tuesday wednesday thursday friday saturday sunday"
_COUNTS = "two three four five six seven eight nine ten eleven twelve"
_MONTH = "|".join(f"{month[:3]}(?:{month[3:]})?" for month in _MONTHS.split())
_DIGITS = r"(?:\d{1,3}(?:[ \xa0\u202f]\d{3}){1,4}(?!\d)|\d{1,15})(?:[.,]\d{1,6}){0,5}"
_CURRENCY = r"(?:[€$£]|(?:euros?|eur|dollars?|usd|pounds?|gbp)\b)"
_CAPITAL = r"[A-ZÀ-ÖØ-Þ][^\W\d_]*(?:(?:-|['’](?!s\b))[^\W\d_]+)*(?![\w@]|[-/]\d|[.\w]{0,64}@)"
# The first kind that matches at a place wins.
_KINDS = {
    "quoted": r"\"[^\"]+\"|“[^“”]+”|‘[^‘’]+’|'(?=\S)[^']+'(?!\w)",
    "url": r"https?://\S*[\w/]",
    "email": r"[\w.+-]{1,64}@[\w-]+(?:\.[\w-]+)+",
    "file": r"[\w/-]{1,200}\.(?:csv|xlsx?|docx?|pdf|txt|md|json|ya?ml|html|xml|png|jpe?g)\b",
    "date": rf"\d{{4}}-\d\d-\d\d\b|\d\d?[-/.]\d\d?[-/.]\d{{4}}\b|(?i:(?:today|tomorrow|yesterday"
    rf"|{'|'.join(_DAYS.split())}|\d\d?(?:st|nd|rd|th)? (?:of )?(?:{_MONTH})(?: \d{{4}})?"
    rf"|(?:{_MONTH}) \d\d?(?:st|nd|rd|th)?(?:,? \d{{4}})?)\b)",
    "time": r"(?i:\d\d?(?::\d\d)? ?[ap]m\b|\d\d?:\d\d\b)",
    "money": rf"(?i:-?(?:[€$£]|eur|usd|gbp)\s?-?{_DIGITS}(?!\w)|-?{_DIGITS}\s?{_CURRENCY})",
    "phone": r"\+\d[\d ()-]{6,18}\d",
    "id": r"[A-Z]{2}\d\d(?: [A-Z0-9]{4}){2,7}(?: \d{1,3})?\b|#\w[\w-]*"
    r"|(?=[\w/-]{0,60}\d)(?=\d{0,60}(?:[^\W\d]|[/-]\w))\w+(?:[/-]\w+)*|\d{16,}",
    "number": rf"-?\d{{1,15}}(?:[.,]\d{{1,6}}){{0,5}}|(?i:(?:{'|'.join(_COUNTS.split())})\b)",
    "name": rf"{_CAPITAL}",
}
_MENTION = re.compile(
    r"(?<!\w)(?:" + "|".join(f"(?P<{kind}>{pattern})" for kind, pattern in _KINDS.items()) + ")"
)
_NAME_GAP = (" ", " & ", " de ", " van ", " van der ", " van den ", " von ")
_NO_NAMES = SMALL_WORDS | listed("good morning afternoon evening dear sorry don't i'm i'd what's")


@dataclass(frozen=True)
class Mention:
    kind: str
    text: str
    start: int
    end: int


def find_mentions(text: str, known: frozenset[str] = frozenset()) -> list[Mention]:
    """`known` holds the senses of words that do not start a name, though they have a capital."""
    found: list[Mention] = []
    for match in _MENTION.finditer(text):
        kind, said, start = match.lastgroup or "", match[0], match.start()
        last = found[-1] if found else None
        if kind != "name":
            said = said[1:-1] if kind == "quoted" else said.removeprefix("#")
        elif said.lower().replace("’", "'") in _NO_NAMES and (said == "I" or not said.isupper()):
            continue
        elif last and last.kind == "name" and text[last.end : start] in _NAME_GAP:
            start = found.pop().start
            said = text[start : match.end()]
        elif _starts_sentence(text, start) and _is_ordinary(said.lower(), known):
            continue
        found.append(Mention(kind, said, start, match.end()))
    return found


def _starts_sentence(text: str, start: int) -> bool:
    return text[max(0, start - 4) : start].rstrip(" ")[-1:] in ("", ".", "?", "!", "\n")


def _is_ordinary(word: str, known: frozenset[str]) -> bool:
    return word in LOOKING_VERBS or word in CHANGING_VERBS or sense(word) in known


def without(text: str, mentions: list[Mention]) -> str:
    """The text with each mention blanked, so that places in it stay the same."""
    characters = list(text)
    for mention in mentions:
        characters[mention.start : mention.end] = "\0" * (mention.end - mention.start)
    return "".join(characters)


def as_number(mention: Mention) -> int | float | None:
    """Reads 1,249.50 and 1.249,50 alike."""
    if mention.text.lower() in _COUNTS.split():
        return _COUNTS.split().index(mention.text.lower()) + 2
    digits = re.sub(r"[^\d.,]", "", mention.text)
    # Money has no third decimal, so there 1.249 is a whole amount.
    marks = ".," if mention.kind == "money" else ","
    if re.fullmatch(rf"[1-9]\d{{0,2}}([{marks}])\d{{3}}(\1\d{{3}})*", digits):
        digits = re.sub("[.,]", "", digits)
    parts = re.fullmatch(r"(\d+|\d{1,3}(?:[.,]\d{3})+)(?:[.,](\d+))?", digits)
    if not parts:
        return None
    number = float(f"{re.sub('[.,]', '', parts[1])}.{parts[2] or 0}")
    number = -number if "-" in mention.text else number
    return int(number) if number.is_integer() else number


def as_date(text: str, today: date | None) -> str:
    """An ISO date where the words allow one, else the words. Days come before months."""
    words, numbers = words_of(text), [int(digits) for digits in re.findall(r"\d+", text)]
    months = [n for n, month in enumerate(_MONTHS.split(), 1) for w in words if w[:3] == month[:3]]
    with suppress(ValueError, OverflowError):
        if len(numbers) == 3:
            year, month, day = numbers if numbers[0] > 31 else numbers[::-1]
            return date(year, month, day).isoformat()
        if len(numbers) == 2 and months:
            return date(numbers[1], months[0], numbers[0]).isoformat()
        if today and numbers and months:
            return date(today.year, months[0], numbers[0]).isoformat()
        if today and not numbers:
            ahead = {"yesterday": -1, "today": 0, "tomorrow": 1}.get(words[0])
            if ahead is None:
                ahead = (_DAYS.split().index(words[0]) - today.weekday()) % 7 or 7
            return (today + timedelta(ahead)).isoformat()
    return text
