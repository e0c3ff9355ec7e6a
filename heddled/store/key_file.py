"""The key that seals secrets: from `HEDDLED_KEY`, or from a file beside the database.

A database remembers which key it was made with. Under any other, Heddled still opens, but the key
is in doubt: whatever would go wrong for good waits, until the old key is back or an admin accepts
the new one. A shared database refuses another key outright, since other machines may be running
with the right one, and could neither read nor prove what this one wrote.
"""

import logging
import os
from collections.abc import Mapping
from pathlib import Path

from sqlalchemy import Connection

from heddled.record.errors import BadInput, Conflict, Unavailable
from heddled.record.sealing import Key
from heddled.store import bookmark, facts

logger = logging.getLogger(__name__)

# How often work that waits for the key looks again.
LOOK_AGAIN_MS = 10_000


def open_key(conn: Connection, path: Path, environ: Mapping[str, str], strict: bool) -> Key:
    """Runs as a write, so that two processes starting together make one key between them."""
    known = facts.get(conn, "key")
    key = read_key(path, environ)
    if strict and known and (key is None or key.fingerprint != known):
        raise _not_the_shared_key(place_of(path, environ), missing=key is None)
    if key is None:
        key = _make(path)
        if known:
            logger.warning("The key file %s was missing, so a new one was made.", path)
    if known is None:
        accept(conn, key)
    elif known != key.fingerprint:
        key.was_in_doubt = True
        logger.warning(
            "This database was made with another key. Put the old %s back and restart, "
            "or see what to enter again: heddled doctor",
            place_of(path, environ),
        )
    return key


def read_key(path: Path, environ: Mapping[str, str]) -> Key | None:
    """None only if nothing is there at all: a link to a drive that is away is not replaced."""
    given = environ.get("HEDDLED_KEY", "").strip()
    try:
        return Key(given or path.read_text("utf-8-sig").strip())
    except (BadInput, UnicodeDecodeError) as error:
        why = error if isinstance(error, BadInput) else "It is not text."
        raise Unavailable(f"{place_of(path, environ)} does not hold a usable key. {why}") from error
    except OSError as error:
        if isinstance(error, FileNotFoundError) and not path.is_symlink():
            return None
        raise _unusable(path, error) from error


def place_of(path: Path, environ: Mapping[str, str]) -> str:
    return "HEDDLED_KEY" if environ.get("HEDDLED_KEY", "").strip() else str(path)


def in_doubt(conn: Connection, key: Key) -> bool:
    """Asks the database only if it was so at the start: any process may have accepted it since."""
    return key.was_in_doubt and facts.get(conn, "key") not in (None, key.fingerprint)


def check_sure(conn: Connection, key: Key, consequence: str) -> None:
    if in_doubt(conn, key):
        raise Conflict(
            f"This database was made with another key, so {consequence}. "
            "An admin can put that right under Settings → Health."
        )


def accept(conn: Connection, key: Key) -> None:
    facts.put(conn, "key", key.fingerprint)
    bookmark.begin(conn, key)


def _make(path: Path) -> Key:
    text, draft = Key.generate(), path.with_suffix(".new")
    try:
        with open(draft, "w", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
            file.write(text + "\n")
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    except OSError as error:
        raise _unusable(path, error) from error
    return Key(text)


def _unusable(path: Path, error: OSError) -> Unavailable:
    return Unavailable(
        f"The key file {path} cannot be used: {error.strerror}. See the fix with: heddled doctor"
    )


def _not_the_shared_key(place: str, *, missing: bool) -> Unavailable:
    trouble = "is missing" if missing else "is not the key of this PostgreSQL database"
    return Unavailable(
        f"{place} {trouble}. Every machine needs the same key: copy data/heddled.key from one "
        "that works, or put its text in HEDDLED_KEY. If it is lost for good, stop Heddled "
        "everywhere and run: heddled doctor --accept-key"
    )
