"""The CSS files joined into one, so that a browser asks once and may keep the answer for good."""

import hashlib
from functools import cache
from pathlib import Path
from typing import NamedTuple

_FOLDER = Path(__file__).parent / "static" / "css"


class Stylesheet(NamedTuple):
    content: bytes
    version: str


@cache
def stylesheet() -> Stylesheet:
    # The tokens go first, because they state the order of the cascade layers.
    paths = sorted(_FOLDER.rglob("*.css"), key=lambda path: (path.name != "tokens.css", path))
    content = b"\n".join(path.read_bytes() for path in paths)
    return Stylesheet(content, hashlib.sha256(content).hexdigest()[:12])
