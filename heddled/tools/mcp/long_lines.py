"""A limit on one line from a program, which the SDK would gather for as long as it goes on.

All that the SDK lets a caller choose there is the encoding, so the limit is part of one.
"""

import codecs
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from encodings import utf_8
from typing import Any

from heddled.record.ids import new_id


@contextmanager
def bounded_utf8(longest: int, on_too_long: Callable[[], None]) -> Iterator[str]:
    """The name of a UTF-8 that ends the connection at a line of more than `longest` bytes."""

    class Decoder(utf_8.IncrementalDecoder):
        length = 0

        def decode(self, input: Any, final: bool = False) -> str:
            first, *others = bytes(input).split(b"\n")
            if self.length + len(first) > longest:
                on_too_long()
                raise ConnectionError
            self.length = len(others[-1]) if others else self.length + len(first)
            return super().decode(input, final)

    name, usual = new_id("bounded"), codecs.lookup("utf-8")
    codec = codecs.CodecInfo(usual.encode, usual.decode, incrementaldecoder=Decoder, name=name)
    find = {name: codec}.get
    codecs.register(find)
    try:
        yield name
    finally:
        codecs.unregister(find)
