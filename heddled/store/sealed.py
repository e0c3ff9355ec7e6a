"""The originals of a session's markers, sealed."""

import logging
from functools import lru_cache

import msgspec
from sqlalchemy import Connection, bindparam, delete, insert, select

from heddled.record.redaction import Hiding, Original, Redactor
from heddled.record.sealing import CannotUnseal, Key
from heddled.store.prepared import Prepared
from heddled.store.sessions import Session
from heddled.store.tables import originals

logger = logging.getLogger(__name__)


_OF_SESSION = Prepared(
    select(originals.c.sealed)
    .where(originals.c.session_id == bindparam("session"))
    .order_by(originals.c.seq)
)
_INSERT = Prepared(insert(originals))


def hiding_of(session: Session) -> Hiding:
    return _read(session.hiding) if session.hiding else Hiding()


@lru_cache(maxsize=200)
def _read(text: str) -> Hiding:
    return msgspec.json.decode(text, type=Hiding)


@lru_cache(maxsize=200)
def as_stored(hiding: Hiding) -> str | None:
    return msgspec.json.encode(hiding, order="sorted").decode() if hiding else None


def redactor_for(conn: Connection, key: Key, session: Session) -> Redactor:
    redactor = Redactor(hiding_of(session), lambda value: key.hash(f"{session.id} {value}"))
    if session.hiding:
        for (sealed,) in _OF_SESSION.rows(conn, {"session": session.id}):
            try:
                opened = key.unseal(sealed, _place(session.id))
            except CannotUnseal as error:  # as good as erased
                logger.warning("%s", error)
            else:
                redactor.learn(msgspec.json.decode(opened, type=dict[str, Original]))
    return redactor


def can_be_opened(conn: Connection, key: Key, session_id: str) -> bool:
    every = conn.scalars(select(originals.c.sealed).filter_by(session_id=session_id)).all()
    try:
        for sealed in every:
            key.unseal(sealed, _place(session_id))
    except CannotUnseal:
        return False
    return True


def save(conn: Connection, key: Key, session_id: str, seq: int, redactor: Redactor) -> None:
    sealed = key.seal(msgspec.json.encode(redactor.unsaved), _place(session_id))
    _INSERT.run(conn, {"session_id": session_id, "seq": seq, "sealed": sealed})
    redactor.unsaved.clear()


def erase(conn: Connection, session_id: str) -> None:
    conn.execute(delete(originals).where(originals.c.session_id == session_id))


def _place(session_id: str) -> str:
    return f"hidden value of {session_id}"
