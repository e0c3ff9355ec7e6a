"""The key that seals secrets: from `HEDDLED_KEY`, or from a file beside the database."""

import logging
import os
from collections.abc import Mapping
from pathlib import Path

from sqlalchemy import Connection

from heddled.record.errors import BadInput, Unavailable
from heddled.record.sealing import Key
from heddled.store import facts

logger = logging.getLogger(__name__)


def open_key(conn: Connection, path: Path, environ: Mapping[str, str]) -> Key:
    """Runs as a write, so that two processes starting together make one key between them."""
    given = environ.get("HEDDLED_KEY", "").strip()
    try:
        key = Key(given or _read_or_make(path))
    except (BadInput, UnicodeDecodeError) as error:
        where = "HEDDLED_KEY" if given else str(path)
        raise Unavailable(f"{where} does not hold a usable key. {error}") from error
    except OSError as error:
        raise Unavailable(f"The key file {path} cannot be used: {error.strerror}.") from error
    known = facts.get(conn, "key")
    if known is None:
        facts.put(conn, "key", key.fingerprint)
    elif known != key.fingerprint:
        logger.warning(
            "This database was made with another key. Put the old %s back, or enter the "
            "secrets and model keys again.",
            path.name,
        )
    return key


def _read_or_make(path: Path) -> str:
    if not path.exists():
        draft = path.with_suffix(".new")
        with open(draft, "w", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
            file.write(Key.generate() + "\n")
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    return path.read_text("utf-8-sig").strip()
