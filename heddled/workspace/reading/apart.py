"""Reading that does not hold up the server, however large or odd the file or the mail."""

import asyncio
from functools import partial
from typing import TYPE_CHECKING, TypeVar

from heddled.record.errors import BadInput, TooLarge
from heddled.workspace.apart import LIGHT_BYTES, MAX_SECONDS, Died, run_apart
from heddled.workspace.reading import PART_LENGTH, Part, check_size, kind_of, read_part

if TYPE_CHECKING:
    from heddled.workspace.reading.mail import Letter

T = TypeVar("T")

MAX_MEMORY_BYTES = 1_500_000_000


async def read_apart(
    content: bytes,
    name: str,
    offset: int = 0,
    length: int = PART_LENGTH,
    *,
    seconds: float = MAX_SECONDS,
) -> Part:
    """As `read_part`. Raises `Unavailable` as well, if no process can be started."""
    check_size(len(content), name)
    light = kind_of(content[:4096], name) in ("text", "Markdown", "CSV", "JSON", None)
    if light and len(content) <= LIGHT_BYTES:
        return read_part(content, name, offset, length)
    name = name.encode(errors="replace").decode()
    return await _read(partial(read_part, content, name, offset, length), name, seconds)


async def read_letter_apart(raw: bytes) -> "Letter":
    """As `read_letter`, but it can be refused as a file can."""
    from heddled.workspace.reading.mail import read_letter

    if len(raw) <= LIGHT_BYTES:
        return await asyncio.to_thread(read_letter, raw)
    return await _read(partial(read_letter, raw), "The mail", MAX_SECONDS)


async def pages_apart(content: bytes, name: str, first: int, most: int) -> tuple[list[bytes], int]:
    """As `pictures.pages_of`."""
    check_size(len(content), name)
    name = name.encode(errors="replace").decode()
    return await _read(partial(_pages_of, content, name, first, most), name, MAX_SECONDS)


def _pages_of(content: bytes, name: str, first: int, most: int) -> tuple[list[bytes], int]:
    from heddled.workspace.reading.pictures import pages_of  # so only the child loads its libraries

    return pages_of(content, name, first, most)


async def _read(call: "partial[T]", name: str, seconds: float) -> T:
    try:
        return await run_apart(call, seconds, MAX_MEMORY_BYTES)
    except TimeoutError:
        raise TooLarge(
            f"{name} takes more than {seconds:g} seconds to read, which is the limit. "
            "Split it into smaller files."
        ) from None
    except Died:
        raise BadInput(
            f"{name} could not be read. It is damaged, or needs more than "
            f"{MAX_MEMORY_BYTES // 10**6:,} MB of memory. Open it and save it again."
        ) from None
