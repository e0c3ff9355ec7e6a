"""The originals of a session's markers, sealed."""

import logging

import msgspec
from sqlalchemy import Connection, delete, insert, select

from heddled.record.redaction import Hiding, Original, Redactor
from heddled.record.sealing import CannotUnseal, Key
from heddled.store.sessions import Session
from heddled.store.tables import originals

logger = logging.getLogger(__name__)


def hiding_of(session: Session) -> Hiding:
    return msgspec.json.decode(session.hiding, type=Hiding) if session.hiding else Hiding()


def redactor_for(conn: Connection, key: Key, session: Session) -> Redactor:
    redactor = Redactor(hiding_of(session), lambda value: key.hash(f"{session.id} {value}"))
    if session.hiding:
        query = select(originals.c.sealed).where(originals.c.session_id == session.id)
        for sealed in conn.scalars(query.order_by(originals.c.seq)):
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
    conn.execute(insert(originals), {"session_id": session_id, "seq": seq, "sealed": sealed})
    redactor.unsaved.clear()


def erase(conn: Connection, session_id: str) -> None:
    conn.execute(delete(originals).where(originals.c.session_id == session_id))


def _place(session_id: str) -> str:
    return f"hidden value of {session_id}"
