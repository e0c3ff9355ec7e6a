"""What a command printed, as text of a bounded length."""

import codecs
import re

HEAD, TAIL = 8_000, 24_000
_ESCAPES = re.compile(r"\x1b\[[0-?]*[ -/]*[@-~]|\x1b\][^\x07\x1b\n]*(\x07|\x1b\\)")
_CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


class Output:
    """Keeps the beginning and the end, which is where a command says what went wrong."""

    def __init__(self) -> None:
        self._decoder = codecs.getincrementaldecoder("utf-8")("replace")
        self._head = self._tail = ""
        self._left_out = 0

    def add(self, chunk: bytes) -> None:
        text = self._decoder.decode(chunk)
        room = HEAD - len(self._head)
        self._head += text[:room]
        tail = self._tail + text[room:]
        self._left_out += max(len(tail) - TAIL, 0)
        self._tail = tail[-TAIL:]

    def text(self) -> str:
        gap = f"\n[{self._left_out:,} characters are left out.]\n" if self._left_out else ""
        return plain(self._head + gap + self._tail)


def plain(text: str) -> str:
    """Without colours, and with only the last state of a line that a progress bar redrew."""
    lines = _ESCAPES.sub("", text).split("\n")
    return _CONTROLS.sub("", "\n".join(line.rstrip("\r").rpartition("\r")[2] for line in lines))
