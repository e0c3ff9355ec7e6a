"""Holding the record against its proofs: every chain whole, and no session missing."""

import hmac
from dataclasses import dataclass, field

from msgspec import Struct
from sqlalchemy import Connection, select

from heddled.record import chain
from heddled.record.sealing import Key
from heddled.store import bookmark, erasing, log
from heddled.store.erasing import Erased
from heddled.store.sessions import Session
from heddled.store.tables import erasures, sessions

_AT_ONCE = 50
BEFORE_ANY = -(2**63)


class Fault(Struct, frozen=True):
    says: str
    session_id: str | None = None
    seq: int | None = None


@dataclass
class Stretch:
    """What was found among some sessions whose numbers follow each other."""

    last: int
    sessions: int = 0  # whose chains hold
    events: int = 0
    erased: int = 0
    unproved: int = 0  # made under a key that was lost
    faults: list[Fault] = field(default_factory=list)


def check_after(conn: Connection, key: Key, after: int) -> Stretch | None:
    """The next few sessions. None at the end."""
    entries = _entries_after(conn, after)
    if not entries:
        return None
    found, before = Stretch(entries[-1].number), max(after, 0)
    before_key = bookmark.before_key(conn, key)
    for entry in entries:
        if entry.number > before + 1:
            found.faults.append(_missing(entry.number - before - 1, entry))
        fault = _fault_in(conn, key, entry, repeated=entry.number == before)
        if fault and 0 < entry.number <= before_key:
            found.unproved += 1
        elif fault:
            found.faults.append(fault)
        elif isinstance(entry, Session):
            found.sessions += 1
            found.events += entry.last_seq
        else:
            found.erased += 1
        before = max(entry.number, 0)
    return found


def _entries_after(conn: Connection, after: int) -> list[Session | Erased]:
    entries: list[Session | Erased] = []
    for table, kind in ((erasures, Erased), (sessions, Session)):
        page = select(table).where(table.c.number > after).order_by(table.c.number)
        entries += [kind(*row) for row in conn.execute(page.limit(_AT_ONCE))]
    entries.sort(key=lambda entry: entry.number)
    return [entry for entry in entries if entry.number <= entries[:_AT_ONCE][-1].number]


def _missing(count: int, following: Session | Erased) -> Fault:
    which = "A whole conversation was" if count == 1 else f"{count:,} whole conversations were"
    return Fault(f"{which} removed, from just before {following.id}.")


def _fault_in(conn: Connection, key: Key, entry: Session | Erased, repeated: bool) -> Fault | None:
    if isinstance(entry, Erased):
        if _same(entry.proof, erasing.proof_of(key, entry)):
            return None
        return Fault(f"{entry.id} is marked as erased, but Heddled did not write that.", entry.id)
    return _break_in(conn, key, entry) or (
        Fault(f"{entry.id} is there, but is also marked as erased.", entry.id) if repeated else None
    )


def _break_in(conn: Connection, key: Key, session: Session) -> Fault | None:
    """The first: what follows a break cannot be checked."""

    def at(seq: int, what: str) -> Fault:
        return Fault(f"Step {seq} of {session.id} {what}.", session.id, seq)

    link, seq = session.first_link(key), 0
    for seq, (event, proof) in enumerate(log.with_proofs(conn, session.id), 1):
        if event.seq > seq:
            return at(seq, "was removed")
        if (following := chain.follow(key, link, event, proof)) is None:
            or_origin = ", or who began the conversation was changed" if seq == 1 else ""
            return at(seq, f"was altered, moved or put in afterwards{or_origin}")
        link = following
    if not _same(session.link, link):
        return at(seq + 1, "was removed, with any after it")
    if session.last_seq != seq:
        return Fault(f"The count of steps in {session.id} was altered.", session.id)
    return None


def _same(stored: object, expected: bytes) -> bool:
    return isinstance(stored, bytes) and hmac.compare_digest(stored, expected)
