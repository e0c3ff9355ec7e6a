"""The process that reads one part of one file: a request comes in, and an answer goes out."""

import os
import sys
from contextlib import suppress

import msgspec

from heddled.record.errors import BadInput, TooLarge
from heddled.workspace.reading import Part, read_part

MAX_SECONDS = 60
MAX_MEMORY_BYTES = 1_500_000_000


class Request(msgspec.Struct):
    content: bytes
    name: str
    offset: int
    length: int


class Answer(msgspec.Struct):
    part: Part | None = None
    refusal: str = ""
    too_large: bool = False


def _limit_self() -> None:
    if sys.platform == "win32":
        return
    import resource

    os.nice(5)  # Conversations come first.
    # The limit on processor time ends a child whose server was killed.
    limits = {resource.RLIMIT_AS: MAX_MEMORY_BYTES, resource.RLIMIT_CPU: MAX_SECONDS * 2}
    for kind, most in {**limits, resource.RLIMIT_CORE: 0}.items():
        with suppress(ValueError, OSError):  # It is lower already, or this system has none.
            resource.setrlimit(kind, (most, most))


def main() -> None:
    _limit_self()
    request = msgspec.msgpack.decode(sys.stdin.buffer.read(), type=Request)
    try:
        answer = Answer(read_part(request.content, request.name, request.offset, request.length))
    except (BadInput, TooLarge) as error:
        answer = Answer(refusal=str(error), too_large=isinstance(error, TooLarge))
    sys.stdout.buffer.write(msgspec.msgpack.encode(answer))


if __name__ == "__main__":
    main()
