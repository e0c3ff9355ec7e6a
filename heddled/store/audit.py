"""Who changed which file, rule, setting or account. An entry never holds a secret's value."""

from typing import Literal

from msgspec import Struct
from sqlalchemy import Connection, insert, select

from heddled.record.clock import Millis
from heddled.store.tables import audit

Kind = Literal["agent", "tool", "skill", "rule", "setting", "secret", "account", "key", "session"]

# `by` for what is done in a terminal, where nobody signs in.
COMMAND_LINE = "the command line"


class Entry(Struct, frozen=True):
    id: int
    at: Millis
    by: str
    kind: Kind
    subject: str  # the name of the agent, tool, setting or account
    what: str  # a sentence


def add(conn: Connection, at: Millis, by: str, kind: Kind, subject: str, what: str) -> None:
    conn.execute(
        insert(audit), {"at": at, "by": by, "kind": kind, "subject": subject, "what": what}
    )


def find(
    conn: Connection, kind: str | None = None, before: int | None = None, limit: int = 50
) -> list[Entry]:
    """Newest first."""
    query = select(audit).order_by(audit.c.id.desc()).limit(limit)
    if kind:
        query = query.where(audit.c.kind == kind)
    if before:
        query = query.where(audit.c.id < before)
    return [Entry(*row) for row in conn.execute(query)]
