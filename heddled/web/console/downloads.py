"""A file of a workspace on its way to a browser, and files on their way from one."""

import os
import re
from collections.abc import Iterator
from typing import BinaryIO
from urllib.parse import quote

from litestar.datastructures import UploadFile
from litestar.response import Stream

from heddled.record.errors import TooLarge
from heddled.web.visit import Visit
from heddled.workspace.attachments import Upload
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


async def uploads(request: Visit, most: int) -> list[Upload]:
    """What the form's field `files` holds."""
    sent = (await request.form()).getall("files", []) if "form" in request.content_type[0] else []
    files = [each for each in sent if isinstance(each, UploadFile) and each.filename]
    if len(files) > most:
        raise TooLarge(f"That is {len(files)} files. Send at most {most} at a time.")
    # A browser sends the quotes in a name as %22.
    return [Upload(safe_name(f.filename.replace("%22", '"')), await f.read()) for f in files]


def _chunks(file: BinaryIO, size: int) -> Iterator[bytes]:
    with file:
        while chunk := file.read(min(size, _CHUNK_BYTES)):
            size -= len(chunk)
            yield chunk
