"""The terms of integration keys: whom each may ask, how often, and how it signs and hears back."""

from typing import Literal

import msgspec
from msgspec import Struct
from sqlalchemy import (
    ColumnElement,
    Connection,
    bindparam,
    delete,
    exists,
    func,
    insert,
    select,
    update,
)

from heddled.record.clock import Millis
from heddled.record.sealing import Key
from heddled.store.prepared import Prepared
from heddled.store.tables import key_agents, key_marks, keys

Period = Literal["minute", "hour", "day"]
Scheme = Literal["standard", "stripe", "hmac"]

PERIOD_MS: dict[Period, Millis] = {"minute": 60_000, "hour": 3_600_000, "day": 86_400_000}


class Terms(Struct, frozen=True):
    """A person's are the defaults."""

    agents: tuple[str, ...] | None = None  # None: every one
    rate: int | None = None  # messages in any one period
    per: Period = "minute"
    signature: Scheme | None = None
    signature_header: str | None = None  # for `hmac`, where it is not a well-known one
    callback: str | None = None  # only its scheme and host; the rest may be a password
    used_at: Millis | None = None

    @property
    def rate_in_words(self) -> str:
        messages = "message" if self.rate == 1 else "messages"
        return f"{self.rate:,} {messages} per {self.per}" if self.rate else ""

    def reaches(self, agent: str) -> bool:
        return self.agents is None or agent in self.agents


class Secrets(Struct, frozen=True):
    signing: str | None = None  # what the other system signs with
    callback_url: str | None = None
    callback_signing: str | None = None

    def __repr__(self) -> str:
        return "Secrets(...)"


_PLAIN = ("rate", "per", "signature", "signature_header", "callback")
_TERMS = Prepared(
    select(key_agents.c.agent, keys.c.limited, *keys.c[_PLAIN], keys.c.used_at)
    .select_from(keys.outerjoin(key_agents, key_agents.c.key == keys.c.name))
    .where(keys.c.name == bindparam("key"))
    .order_by(key_agents.c.agent)
)
_OWN_MARKS = key_marks.c.key == bindparam("name")
_LOCK = select(keys.c.name).where(keys.c.name == bindparam("name")).with_for_update()
_FORGET = delete(key_marks).where(_OWN_MARKS, key_marks.c.at <= bindparam("before"))
_LAST = select(func.max(key_marks.c.number)).where(_OWN_MARKS)
_MARKED_AT = select(key_marks.c.at).where(_OWN_MARKS, key_marks.c.number == bindparam("number"))
_MARK = insert(key_marks)


def begin(conn: Connection, name: str) -> None:
    """A key that takes a revoked one's name keeps its limits, but no secret: it may have leaked."""
    earlier = terms_of(conn, name)
    conn.execute(delete(keys).where(keys.c.name == name))
    conn.execute(delete(key_marks).where(key_marks.c.key == name))
    conn.execute(insert(keys), {"name": name, "limited": False, "per": "minute"})
    set_terms(conn, name, Terms(earlier.agents, earlier.rate, earlier.per))


def terms_of(conn: Connection, caller: str | None) -> Terms:
    rows = _TERMS.rows(conn, {"key": caller}) if caller else []
    if not rows:
        return Terms()
    _, limited, *rest = rows[0]
    return Terms(tuple(agent for agent, *_ in rows if agent) if limited else None, *rest)


def set_terms(conn: Connection, name: str, terms: Terms) -> None:
    plain = {field: getattr(terms, field) for field in _PLAIN}
    _change(conn, name, limited=terms.agents is not None, **plain)
    conn.execute(delete(key_agents).where(key_agents.c.key == name))
    if terms.agents:
        conn.execute(insert(key_agents), [{"key": name, "agent": each} for each in terms.agents])


def secrets_of(conn: Connection, key: Key, name: str) -> Secrets:
    sealed = conn.scalar(select(keys.c.sealed).where(keys.c.name == name))
    if sealed is None:
        return Secrets()
    return msgspec.json.decode(key.unseal(sealed, _place(name)), type=Secrets)


def set_secrets(conn: Connection, key: Key, name: str, secrets: Secrets) -> None:
    sealed = key.seal(msgspec.json.encode(secrets), _place(name))
    _change(conn, name, sealed=None if secrets == Secrets() else sealed)


def note_use(conn: Connection, name: str, now: Millis) -> None:
    _change(conn, name, used_at=now)


def count_message(conn: Connection, name: str, rate: int, per: Period, now: Millis) -> Millis:
    """Counts one and returns 0, or else how long it is until there is room.

    Marks are numbered, so the one that decides is looked up and a high rate costs no more.
    """
    whose = {"name": name}
    conn.execute(_LOCK, whose)
    conn.execute(_FORGET, {**whose, "before": now - PERIOD_MS[per]})
    number = (conn.scalar(_LAST, whose) or 0) + 1
    oldest: Millis | None = conn.scalar(_MARKED_AT, {**whose, "number": number - rate})
    if oldest is not None:
        return oldest + PERIOD_MS[per] - now
    conn.execute(_MARK, {"key": name, "number": number, "at": now})
    return 0


def within_reach(name: str | ColumnElement[str], agent: ColumnElement[str]) -> ColumnElement[bool]:
    """`Terms.reaches`, for a query."""
    limited = exists().where(keys.c.name == name, keys.c.limited)
    return ~limited | agent.in_(select(key_agents.c.agent).where(key_agents.c.key == name))


def forget_agent(conn: Connection, agent: str) -> None:
    """Leave to ask a deleted agent does not pass to the one that takes its name."""
    conn.execute(delete(key_agents).where(key_agents.c.agent == agent))


def rename_agent(conn: Connection, old: str, new: str) -> None:
    forget_agent(conn, new)
    conn.execute(update(key_agents).where(key_agents.c.agent == old).values(agent=new))


def _change(conn: Connection, key: str, **values: object) -> None:
    conn.execute(update(keys).where(keys.c.name == key).values(values))


def _place(name: str) -> str:
    return f"secret of the key {name}"
