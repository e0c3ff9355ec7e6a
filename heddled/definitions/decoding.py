"""Bytes to text, however an editor or a spreadsheet saved them."""

import codecs
import re
from contextlib import suppress

# UTF-32 comes first: its little-endian mark begins with UTF-16's.
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32-le"),
    (codecs.BOM_UTF32_BE, "utf-32-be"),
    (codecs.BOM_UTF16_LE, "utf-16-le"),
    (codecs.BOM_UTF16_BE, "utf-16-be"),
)
# The earlier one wins a tie. Excel for Mac once saved CSV as mac_roman.
_OTHER_LATIN = ("cp1250", "iso8859_2", "mac_roman")
_OTHER_ALPHABETS = ["cp1251", "cp1253", "cp1255", "cp1256", "cp932", "gb18030", "cp949", "big5"]
_FEWEST_TO_TELL_BY = 8
_SAMPLE_LINES = 500
_SAMPLE_BYTES = 64 * 1024

# What text read in the wrong encoding shows, and real text hardly ever does.
_ODDITIES = re.compile(
    r"[\x80-\x9f\ufffd\u2200-\u22ff]"  # no character at all, or mathematics
    r"|(?<=[a-z])[¡£¥¦¨¬¯±³¶¸¹¼¾¿†‡ˆ‰˜˘˙˛ˇ]+(?=[^\W\d])"  # a sign inside a word
    r"|(?<=[a-ln-z])[³¹¿]"  # or ending one, m³ apart
    r"|(?<=[a-z])[ŠŒŽŸŚŤŹ]"  # a capital inside one
)


def decode(content: bytes) -> str:
    """The text with `\\n` line ends. Raises `UnicodeDecodeError` for what is not text."""
    text = _characters(content).lstrip("\ufeff")
    if "\0" in text:
        raise UnicodeDecodeError("text", content[:1], 0, 1, "it holds binary data")
    # DOS programs end a file with Ctrl-Z, and a second conversion to CRLF doubles the CR.
    text = text.removesuffix("\x1a").replace("\r\r\n", "\n")
    return text.replace("\r\n", "\n").replace("\r", "\n")


def encoding_of(content: bytes) -> str:
    """A codec that neither adds a byte order mark nor drops one."""
    for mark, encoding in _MARKS:
        if content.startswith(mark):
            return encoding
    if b"\0" in content:
        return _unmarked_utf16(content[:_SAMPLE_BYTES])
    with suppress(UnicodeDecodeError):
        content.decode("utf-8")
        return "utf-8"
    sample = _sample(content.removeprefix(codecs.BOM_UTF8))
    if content.startswith(codecs.BOM_UTF8) or _is_mostly_utf8(sample):
        return "utf-8"
    return _legacy_encoding(sample)


def _characters(content: bytes) -> str:
    encoding = encoding_of(content)
    try:
        return content.decode(encoding)
    except UnicodeDecodeError:
        if encoding != "utf-8":
            raise
        return _utf8_with_strays(content)


def _unmarked_utf16(start: bytes) -> str:
    """Digits, separators and line ends have a zero byte, and it is always on the same side."""
    even, odd = start[0::2].count(0), start[1::2].count(0)
    if min(even, odd) * 4 > max(even, odd) or max(even, odd) * 20 < len(start):
        raise UnicodeDecodeError("text", start[:1], 0, 1, "it holds binary data")
    return "utf-16-le" if odd > even else "utf-16-be"


def _sample(content: bytes) -> bytes:
    lines = [line for line in content.splitlines() if not line.isascii()]
    return b"\n".join(lines[:_SAMPLE_LINES])[:_SAMPLE_BYTES]


def _is_mostly_utf8(sample: bytes) -> bool:
    """Whole lines are judged, since a few bytes of another alphabet can pass for UTF-8."""
    lines = sample.decode("utf-8", "surrogateescape").split("\n")
    clean = sum(not re.search("[\udc80-\udcff]", line) for line in lines)
    return clean * 2 >= len(lines)


def _utf8_with_strays(content: bytes) -> str:
    """A UTF-8 file to which another program added lines in Windows-1252."""
    strays = {0xDC00 + b: bytes([b]).decode("cp1252", "replace") for b in range(0x80, 0x100)}
    return content.decode("utf-8", "surrogateescape").translate(strays)


def _legacy_encoding(sample: bytes) -> str:
    """Windows-1252, unless it reads as nonsense and another does not."""
    beyond_ascii = len(re.findall(rb"[\x80-\xff]", sample))
    # Accents come one or two at a time, and another alphabet in whole words.
    words = [run for run in re.findall(rb"[\x80-\xff]{4,}", sample) if len(set(run)) > 2]
    if sum(map(len, words)) > max(beyond_ascii / 3, _FEWEST_TO_TELL_BY):
        from charset_normalizer import from_bytes

        if best := from_bytes(sample, cp_isolation=_OTHER_ALPHABETS).best():
            return best.encoding

    def oddities(encoding: str) -> int:
        return len(_ODDITIES.findall(sample.decode(encoding, "replace")))

    # One odd word in a long file is no reason to read all the rest differently.
    if oddities("cp1252") * 20 < beyond_ascii and "\ufffd" not in sample.decode(
        "cp1252", "replace"
    ):
        return "cp1252"
    return min(("cp1252", *_OTHER_LATIN), key=oddities)
