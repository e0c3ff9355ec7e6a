"""A proved note of the newest session. Removing the newest leaves no gap, so this shows it."""

from typing import NamedTuple

import msgspec
from sqlalchemy import Connection, select, union_all

from heddled.record.chain import vouch
from heddled.record.sealing import Key
from heddled.store import facts
from heddled.store.tables import erasures, sessions

_FACT = "newest session"


class _Note(NamedTuple):
    number: int
    session_id: str
    before_key: int  # sessions up to this number may be under a key that was lost


def begin(conn: Connection, key: Key) -> None:
    """For a new database, or a new key."""
    if _read(conn, key) is None:
        number, session_id = _newest(conn)
        _write(conn, key, _Note(number, session_id, before_key=number))


def before_key(conn: Connection, key: Key) -> int:
    note = _read(conn, key)
    return note.before_key if note else 0


def is_behind(conn: Connection, key: Key) -> bool:
    """A note that no longer holds is evidence, and stays as it is."""
    note = _read(conn, key)
    return note is not None and note.number < _newest(conn)[0] and not fault(conn, key)


def move_on(conn: Connection, key: Key) -> None:
    if is_behind(conn, key):
        _write(conn, key, _Note(*_newest(conn), before_key(conn, key)))


def fault(conn: Connection, key: Key) -> str | None:
    note = _read(conn, key)
    if note is None:
        return "The note of which conversation is the newest was altered or removed."
    kept = select(sessions.c.id).where(sessions.c.number == note.number)
    erased = select(erasures.c.session_id).where(erasures.c.number == note.number)
    if note.number and note.session_id not in conn.scalars(union_all(kept, erased)).all():
        return f"A whole conversation was removed: {note.session_id}."
    return None


def _newest(conn: Connection) -> tuple[int, str]:
    found = [(0, "")]
    for number, its_id in (sessions.c["number", "id"], erasures.c["number", "session_id"]):
        newest = select(number, its_id).order_by(number.desc()).limit(1)
        found += [(row[0], row[1]) for row in conn.execute(newest)]
    return max(found)


def _read(conn: Connection, key: Key) -> _Note | None:
    try:
        note, proof = msgspec.json.decode(facts.get(conn, _FACT) or "", type=tuple[_Note, bytes])
        return note if proof == vouch(key, _FACT, *note) else None
    except (msgspec.DecodeError, OverflowError):
        return None


def _write(conn: Connection, key: Key, note: _Note) -> None:
    facts.put(conn, _FACT, msgspec.json.encode((note, vouch(key, _FACT, *note))).decode())
