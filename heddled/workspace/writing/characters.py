"""Which characters a file can hold, which way they run and how much room they take."""

import re
import unicodedata

RIGHT_TO_LEFT = "\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc"

_LINE_END = re.compile("\r\n|[\r\v\f\x85\u2028\u2029]")
_COLOUR = re.compile(r"\x1b\[[0-9;]*m")
_CONTROL = re.compile("[\x00-\x08\x0e-\x1f\x7f-\x9f\ufeff\ufffe\uffff\ufdd0-\ufdef]")
_RIGHT_TO_LEFT_WORD = re.compile(f"[{RIGHT_TO_LEFT}]+")
_WORD = re.compile(r"[^\W\d_]+")


def encodable(text: str) -> str:
    """Halves of a surrogate pair are joined, and a lone half becomes �."""
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def printable(text: str, notes: list[str]) -> str:
    if text.isprintable():
        return text
    text = _LINE_END.sub("\n", encodable(text.removeprefix("\ufeff")))
    kept = _CONTROL.sub("", _COLOUR.sub("", text))
    if kept != text:
        notes.append("Invisible control characters were left out.")
    return kept


def runs_right_to_left(text: str) -> bool:
    """By most of its letters, since a Hebrew sentence may well open with a Latin brand name."""
    theirs = sum(map(len, _RIGHT_TO_LEFT_WORD.findall(text)))
    if not theirs:
        return False
    others = sum(map(len, _WORD.findall(_RIGHT_TO_LEFT_WORD.sub("", text))))
    return theirs * 3 > others * 2  # These scripts leave out vowels, so fewer letters say as much.


def width(text: str) -> int:
    """Of its longest line, in Latin letters."""
    return max(len(line) if line.isascii() else sum(map(_width, line)) for line in text.split("\n"))


def _width(character: str) -> int:
    if unicodedata.category(character) in ("Mn", "Cf"):
        return 0
    return 2 if unicodedata.east_asian_width(character) in "WF" else 1
