"""A text as a person would read it, with its escapes undone and its odd characters made plain."""

import html
import re
import unicodedata
from bisect import bisect_left
from collections.abc import Iterator
from itertools import accumulate
from urllib.parse import unquote

Places = Iterator[tuple[int, int]]

# What may stand between the groups of a number. A form writes a space as a plus.
GAPS = b" \n.+-"
GAP = r"[ \n.+-]{1,12}+"

_HEX = "[0-9A-Fa-f]"
# Letters and digits are never percent-encoded, so `5%4111…` is a percentage and then a number.
_PERCENT_ASCII = f"0[9AaDd]|2{_HEX}|3[A-Fa-f]|40|[57][B-Eb-e]"
_PERCENT = "%(?:25)?"
_FOLLOWING_BYTE = f"[89ABab]{_HEX}"


def _utf8(next_byte: str) -> str:
    """One character of two or three bytes, from its first hex digit on."""
    following = next_byte + _FOLLOWING_BYTE
    return f"[CDcd]{_HEX}{following}|[Ee]{_HEX}{following}{following}"


def _entity(hash_sign: str, semicolon: str) -> str:
    return f"(?:amp;)?(?:{hash_sign}(?:[0-9]{{2,5}}|[Xx]{_HEX}{{2,4}})|[A-Za-z]{{2,6}}){semicolon}"


# Each may have been escaped again, on its way through a log or a redirect.
_IN_HTML = _entity("#", ";")
_IN_CODE = f"[nrt]|u0026{_IN_HTML}|u{_HEX}{{4}}|x(?:" + _utf8(r"\\{1,4}x") + f"|{_HEX}{{2}})"
_IN_URL = "|".join(
    ("26" + _entity(f"{_PERCENT}23", f"{_PERCENT}3[Bb]"), _PERCENT_ASCII, "[Aa]0", _utf8(_PERCENT))
)
_ESCAPES = re.compile(rf"(\\\\{{0,3}}+(?:{_IN_CODE})|{_PERCENT}(?:{_IN_URL})|&{_IN_HTML})")
_BYTE = re.compile(rf"(?:%(?:25(?=..))?|x)({_HEX}{{2}})")
_LOOKALIKES = {
    **dict.fromkeys("\x85\xa0\u1680\u2028\u2029\u202f\u205f\u3000", " "),
    **dict.fromkeys(map(chr, range(0x2000, 0x200B)), " "),
    # Invisible, and so pasted along unnoticed.
    **dict.fromkeys("\xad\u200b\u200c\u200d\u200e\u200f\u202a\u202c\u202d\u2060\ufeff", " "),
    **dict.fromkeys("‐‑‒–—―−", "-"),
    **dict.fromkeys("·•・", "."),
    **{chr(code): chr(code - 0xFEE0) for code in range(0xFF01, 0xFF5F)},  # Full-width.
    **{
        chr(zero + digit): str(unicodedata.digit(chr(zero + digit)))
        for zero in (0x660, 0x6F0, 0x966)  # Arabic, Persian and Devanagari.
        for digit in range(10)
    },
}
_LOOKALIKE = re.compile(f"[{''.join(_LOOKALIKES)}]")
_PLAIN = bytes.maketrans(b"\t\v\f\r", b"\n\n\n\n").lower()
_ZEROS = bytes.maketrans(b"123456789", b"0" * 9)
_IS_DIGIT = bytes(code in b"0123456789" for code in range(256))


class Reading:
    """Three views of one text, in which a place means the same.

    `text` has no escapes or lookalikes. `plain` is that in small ASCII letters, with one kind of
    break. `shape` writes each group of digits as a one and then zeros (`nl10 abna 1000`), so a
    search can leap from one group to the next by a fixed string instead of trying every digit.
    """

    def __init__(self, source: str) -> None:
        self._pieces: list[str] = []
        self._escapes_at: list[int] = []
        self._extra: list[int] = []
        if "\\" in source or "%" in source or "&" in source:
            source = self._unescaped(source)
        self.text = source if source.isascii() else _without_lookalikes(source)
        self.plain = self.text.encode("ascii", "replace").translate(_PLAIN)
        self.shape = _shape(self.plain)
        self.digit_count = self.shape.count(b"0") + self.shape.count(b"1")

    def origin(self, place: int) -> int:
        """Where a place in the views is in the source."""
        if len(self._pieces) < 2:
            return place
        if not self._extra:
            between, escapes = self._pieces[::2], self._pieces[1::2]
            self._escapes_at = [n + end for n, end in enumerate(accumulate(map(len, between)))]
            self._extra = [0, *accumulate(len(escape) - 1 for escape in escapes)]
        return place + self._extra[bisect_left(self._escapes_at, place)]

    def _unescaped(self, source: str) -> str:
        self._pieces = _ESCAPES.split(source)
        pieces, escapes = self._pieces.copy(), self._pieces[1::2]
        meanings = {escape: _meaning(escape) for escape in set(escapes)}
        pieces[1::2] = map(meanings.__getitem__, escapes)
        return "".join(pieces)


def _shape(plain: bytes) -> bytes:
    # As one large integer, every byte is compared with its neighbour in a single step.
    digits = int.from_bytes(plain.translate(_IS_DIGIT))
    firsts = digits ^ (digits & (digits >> 8))
    return (int.from_bytes(plain.translate(_ZEROS)) | firsts).to_bytes(len(plain))


def _meaning(escape: str) -> str:
    """Always one character."""
    code = escape.lstrip("\\")
    if (entity := unquote(unquote(code)).replace("u0026", "&"))[0] == "&":
        return html.unescape(html.unescape(entity))[0]
    if code[0] == "u":
        return chr(int(code[1:], 16))
    if content := bytes.fromhex("".join(_BYTE.findall(code))):
        return chr(content[0]) if len(content) == 1 else content.decode(errors="replace")[0]
    return "\n"


def _without_lookalikes(text: str) -> str:
    place = 0
    while match := _LOOKALIKE.search(text, place):
        text, place = text.replace(match[0], _LOOKALIKES[match[0]]), match.end()
    return text
