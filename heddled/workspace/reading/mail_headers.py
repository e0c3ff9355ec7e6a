"""The words in a mail's headers, in whatever way the sender's program encoded them."""

import codecs
import re
from contextlib import suppress
from email.errors import HeaderParseError
from email.header import decode_header
from email.message import Message
from email.policy import Compat32
from email.utils import getaddresses

from heddled.definitions.decoding import decode
from heddled.workspace.paths import safe_name

_ENCODED_WORDS = re.compile(r"(?:=\?[^?\s]+\?[bq]\?[^?]*\?=(?:\s+(?==\?))?)+", re.IGNORECASE)
_ADDRESS = re.compile(r"""[^\s<>,;:"()@]{1,200}@[^\s<>,;:"()@]{1,255}""")
# Programs name the narrow character set and write the wider one that grew out of it.
_WIDER = {
    **{"iso8859-1": "cp1252", "iso8859-9": "cp1254", "gb2312": "gb18030", "gbk": "gb18030"},
    **{"shift_jis": "cp932", "euc_kr": "cp949", "tis-620": "cp874", "ascii": "utf-8"},
}
_ALIASES = {"windows-874": "cp874", "iso-8859-8-i": "iso-8859-8", "x-sjis": "cp932"}


class Lenient(Compat32):
    """The modern policy raises on headers that mail programs show without complaint."""

    def header_fetch_parse(self, name: str, value: str) -> str:
        if not value.isascii():
            value = in_charset(value.encode("utf-8", "surrogateescape"), None)[0]
        return re.sub(r"[\r\n]+[ \t]*", " ", value).strip()


def in_charset(content: bytes, charset: str | None) -> tuple[str, bool]:
    """The text, and whether the character set that was named had to be set aside."""
    with suppress(LookupError, ValueError):
        codec = codecs.lookup(_ALIASES.get(charset or "", charset or "utf-8")).name
        if codec in ("iso8859-1", "cp1252"):  # Often the label on what is really UTF-8.
            with suppress(UnicodeDecodeError):
                return content.decode(), False
        return content.decode(_WIDER.get(codec, codec)).encode(errors="replace").decode(), False
    try:
        return decode(content.replace(b"\0", b"")), bool(charset)
    except UnicodeDecodeError:
        return content.decode(errors="replace"), True


def words(header: str | None) -> str:
    """On one line, so that it can go into a reply's header as it is."""
    text = _ENCODED_WORDS.sub(_decoded, header or "")
    return " ".join(re.sub(r"[\x00-\x1f\x7f]", " ", text).split())


def address_in(header: str | None) -> str:
    """The first address. Names are decoded afterwards, since one may look like an address."""
    with suppress(RecursionError):
        for _, address in getaddresses([header or ""]):
            if _ADDRESS.fullmatch(address):
                return address
    found = _ADDRESS.findall((header or "").rpartition("<")[2][:1000])
    return found[0] if found else ""


def file_name(part: Message) -> str:
    """What the sender called the part, made safe on every system. Empty if it has no name."""
    name = _parameter(part, "filename", "content-disposition") or _parameter(part, "name")
    return safe_name(said) if (said := words(name)) else ""


def _parameter(part: Message, name: str, header: str = "content-type") -> str:
    try:
        value = part.get_param(name, "", header)
    except (TypeError, ValueError):  # Its pieces are numbered in two ways at once.
        return ""
    if isinstance(value, tuple):
        return in_charset(value[2].encode("raw-unicode-escape"), value[0])[0]
    return value


def _decoded(run: re.Match[str]) -> str:
    try:
        return "".join(
            in_charset(text, (charset or "").partition("*")[0])[0]
            if isinstance(text, bytes)
            else text
            for text, charset in decode_header(run[0])
        )
    except (HeaderParseError, ValueError):
        return run[0]
