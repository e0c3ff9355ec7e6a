"""What has come in from chat apps, and which conversation goes on where. All by keyed hashes."""

from sqlalchemy import Connection, delete, func, insert, select

from heddled.record.clock import Millis
from heddled.store.tables import chat_arrivals, chat_seats


def was_taken(conn: Connection, delivery: str) -> bool:
    return conn.scalar(select(chat_arrivals.c.at).where(chat_arrivals.c.id == delivery)) is not None


def note_taken(conn: Connection, delivery: str, now: Millis, guesser: str | None = None) -> None:
    conn.execute(insert(chat_arrivals), {"id": delivery, "at": now, "guesser": guesser})


def wrong_codes(conn: Connection, guesser: str, since: Millis) -> int:
    theirs = (chat_arrivals.c.guesser == guesser) & (chat_arrivals.c.at > since)
    return conn.execute(select(func.count()).where(theirs)).scalar_one()


def session_at(conn: Connection, seat: str) -> str | None:
    found: str | None = conn.scalar(select(chat_seats.c.session_id).filter_by(id=seat))
    return found


def seat_session(conn: Connection, seat: str, session_id: str | None) -> None:
    conn.execute(delete(chat_seats).where(chat_seats.c.id == seat))
    if session_id:
        conn.execute(insert(chat_seats), {"id": seat, "session_id": session_id})
