"""New text for a file, saved the way the file was: encoding, mark and line ends."""

import difflib
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace

from heddled.definitions.decoding import decode, encoding_of
from heddled.record.errors import BadInput

_LINE_END = re.compile(r"(\r\r\n|\r\n|\r|\n)")
_NO_CHARACTER = re.compile("[\0\ud800-\udfff]")
_DOS_END = "\x1a"
# Matching lines can take the square of their number. Past this they are compared in place.
_MOST_LINES_TO_MATCH = 5000


@dataclass(frozen=True)
class _Line:
    text: str
    end: str = ""
    saved: bytes | None = None  # None for a line that is new


def rewrite_text(content: bytes | None, text: str) -> bytes:
    """Untouched lines stay byte for byte. Text that the encoding cannot hold makes it UTF-8."""
    text = checked_text(text).lstrip("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
    try:
        before = decode(content or b"")
    except UnicodeDecodeError:
        return text.encode()
    if not content or before == text:
        return content or text.encode()
    encoding = encoding_of(content)
    mark, old, tail = _split(content, encoding, before)
    lines = _ended(_matched(old, text.split("\n")), old)
    with suppress(UnicodeError):
        saved = mark + b"".join(_encoded(line, encoding) for line in lines) + tail
        # An old encoding is only ever guessed at, and new text can change the guess.
        if decode(saved) == text:
            return saved
    return text.replace("\n", _usual_end(old)).encode()


def checked_text(text: str) -> str:
    if _NO_CHARACTER.search(text):
        raise BadInput("The text holds a NUL or half a character. Type that part again.")
    return text


def _split(content: bytes, encoding: str, text: str) -> tuple[bytes, list[_Line], bytes]:
    mark = "\ufeff".encode(encoding, "ignore")
    mark = mark if content.startswith(mark) else b""
    # Latin-1 carries any bytes through the split unchanged.
    carrier = encoding if encoding.startswith(("utf-16", "utf-32")) else "latin-1"
    whole = content.removeprefix(mark).decode(carrier)
    body = whole.removesuffix(_DOS_END)
    parts = [*_LINE_END.split(body), ""]
    lines = [
        _Line(line, end, saved.encode(carrier))
        for line, saved, end in zip(text.split("\n"), parts[::2], parts[1::2], strict=True)
    ]
    return mark, lines, whole[len(body) :].encode(carrier)


def _matched(old: list[_Line], new: list[str]) -> Iterator[_Line]:
    for were, are in _stretches([line.text for line in old], new):
        replaced = iter(old[were])
        for text in new[are]:
            line = next(replaced, _Line(text))
            yield line if line.text == text else _Line(text, line.end)


def _stretches(old: list[str], new: list[str]) -> Iterator[tuple[slice, slice]]:
    head = _alike(old, new)
    tail = _alike(old[head:][::-1], new[head:][::-1])
    were, are = old[head : len(old) - tail], new[head : len(new) - tail]
    yield slice(head), slice(head)
    if len(were) + len(are) > _MOST_LINES_TO_MATCH:
        yield slice(head, head + len(were)), slice(head, head + len(are))
    else:
        for _, a, b, c, d in difflib.SequenceMatcher(None, were, are).get_opcodes():
            yield slice(head + a, head + b), slice(head + c, head + d)
    yield slice(len(old) - tail, None), slice(len(new) - tail, None)


def _alike(old: list[str], new: list[str]) -> int:
    differing = (at for at, (a, b) in enumerate(zip(old, new, strict=False)) if a != b)
    return next(differing, min(len(old), len(new)))


def _ended(lines: Iterator[_Line], old: list[_Line]) -> list[_Line]:
    *others, last = lines
    usual = _usual_end(old)
    ended = [line if line.end else replace(line, end=usual) for line in others]
    return [*ended, replace(last, end="")]


def _usual_end(lines: list[_Line]) -> str:
    counts = Counter(line.end for line in lines if line.end)
    return counts.most_common(1)[0][0] if counts else "\n"


def _encoded(line: _Line, encoding: str) -> bytes:
    saved = line.text.encode(encoding) if line.saved is None else line.saved
    return saved + line.end.encode(encoding)
