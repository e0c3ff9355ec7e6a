"""One-time links with which a person chooses a password. Only a link's hash is kept."""

from msgspec import Struct, structs
from sqlalchemy import Connection, delete, insert, select

from heddled.record.clock import Millis
from heddled.store.accounts import Role
from heddled.store.tables import invitations


class Invitation(Struct, frozen=True):
    token_hash: str
    name: str
    role: Role | None  # None: the account exists, and this resets its password
    email: str | None
    by: str
    expires_at: Millis


def put(conn: Connection, invitation: Invitation) -> None:
    """A name has one link, so this ends the one before it."""
    drop(conn, invitation.name)
    conn.execute(insert(invitations), structs.asdict(invitation))


def every(conn: Connection) -> list[Invitation]:
    query = select(invitations).order_by(invitations.c.name)
    return [Invitation(*row) for row in conn.execute(query)]


def with_hash(conn: Connection, token_hash: str) -> Invitation | None:
    row = conn.execute(select(invitations).where(invitations.c.token_hash == token_hash)).first()
    return Invitation(*row) if row else None


def drop(conn: Connection, name: str) -> bool:
    return conn.execute(delete(invitations).where(invitations.c.name == name)).rowcount > 0


def drop_made_by(conn: Connection, by: str) -> None:
    conn.execute(delete(invitations).where(invitations.c.by == by))
