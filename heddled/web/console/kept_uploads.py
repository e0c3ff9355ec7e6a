"""An uploaded file, kept while someone decides what to take from it."""

import re
import time
from contextlib import suppress
from pathlib import Path

from heddled.authoring.writing import unwritable, write_whole
from heddled.record.errors import Conflict
from heddled.record.ids import new_id
from heddled.web.visit import Visit

_WAITING = "var/imports"
_KEPT_S = 86_400


def waiting_folder(request: Visit) -> Path:
    return request.services.home.root / _WAITING


def keep(folder: Path, content: bytes) -> str:
    for old in folder.glob("import_*"):
        with suppress(FileNotFoundError):
            if time.time() - old.stat().st_mtime > _KEPT_S:
                old.unlink()
    name = new_id("import")
    try:
        write_whole(folder / name, content, mode=0o600)
    except OSError as error:
        raise unwritable(_WAITING, error) from error
    return name


def fetch(folder: Path, name: str) -> bytes:
    if re.fullmatch(r"import_[0-9a-z]{1,40}", name):
        with suppress(FileNotFoundError):
            return (folder / name).read_bytes()
    raise Conflict("That file has been imported already, or waited too long. Choose it again.")
