"""A file of a workspace on its way to a browser."""

import os
import re
from collections.abc import Iterator
from typing import BinaryIO
from urllib.parse import quote

from litestar.response import Stream

from heddled.workspace.folder import safe_name

_CHUNK_BYTES = 256_000


def download(file: BinaryIO, path: str) -> Stream:
    """Always to be saved: as a page, a file could act in the name of whoever opened it."""
    size = os.fstat(file.fileno()).st_size
    headers = {"Content-Disposition": attachment(path), "Content-Length": str(size)}
    return Stream(_chunks(file, size), media_type="application/octet-stream", headers=headers)


def attachment(path: str) -> str:
    name = safe_name(path)
    plain = re.sub(r"[^A-Za-z0-9 ()._-]", "_", name)
    return f"attachment; filename=\"{plain}\"; filename*=UTF-8''{quote(name, safe='')}"


def _chunks(file: BinaryIO, size: int) -> Iterator[bytes]:
    with file:
        while chunk := file.read(min(size, _CHUNK_BYTES)):
            size -= len(chunk)
            yield chunk
