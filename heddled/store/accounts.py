"""People, integration keys and sign-ins at rest. Passwords, keys and cookies are only hashes."""

from typing import Literal

from msgspec import Struct, structs
from sqlalchemy import Connection, bindparam, delete, insert, select, update

from heddled.record.clock import Millis
from heddled.store.prepared import Prepared
from heddled.store.tables import accounts, sign_ins

Role = Literal["admin", "member", "viewer", "key"]
BY_SIGN_ON = "oidc:"  # begins the credential of a person who has no password here


class Account(Struct, frozen=True):
    name: str
    role: Role
    credential: str
    env: str | None = None  # the environment that a key is bound to
    suspended: bool = False
    created_at: Millis = 0
    email: str | None = None

    @property
    def is_key(self) -> bool:
        return self.role == "key"

    @property
    def by_sign_on(self) -> bool:
        return self.credential.startswith(BY_SIGN_ON)

    @property
    def has_password(self) -> bool:
        return not (self.is_key or self.by_sign_on)

    @property
    def builds(self) -> bool:
        return self.role in ("admin", "member")


_BY_NAME = Prepared(select(accounts).where(accounts.c.name == bindparam("value")))
_BY_CREDENTIAL = Prepared(select(accounts).where(accounts.c.credential == bindparam("value")))
_BY_SIGN_IN = Prepared(
    select(accounts)
    .join(sign_ins, sign_ins.c.account == accounts.c.name)
    .where(sign_ins.c.token_hash == bindparam("value"), sign_ins.c.expires_at > bindparam("now"))
)


def add(conn: Connection, account: Account) -> None:
    conn.execute(insert(accounts), structs.asdict(account))


def change(conn: Connection, name: str, **values: object) -> None:
    conn.execute(update(accounts).where(accounts.c.name == name).values(values))


def every(conn: Connection) -> list[Account]:
    return [Account(*row) for row in conn.execute(select(accounts).order_by(accounts.c.name))]


def any_person(conn: Connection) -> bool:
    query = select(accounts.c.name).where(accounts.c.role != "key").limit(1)
    return conn.scalar(query) is not None


def named(conn: Connection, name: str) -> Account | None:
    return _one(conn, _BY_NAME, value=name)


def with_credential(conn: Connection, credential: str) -> Account | None:
    return _one(conn, _BY_CREDENTIAL, value=credential)


def signed_in(conn: Connection, token_hash: str, now: Millis) -> Account | None:
    return _one(conn, _BY_SIGN_IN, value=token_hash, now=now)


def add_sign_in(conn: Connection, token_hash: str, name: str, now: Millis, until: Millis) -> None:
    conn.execute(delete(sign_ins).where(sign_ins.c.expires_at <= now))
    conn.execute(insert(sign_ins).values(token_hash=token_hash, account=name, expires_at=until))


def end_sign_in(conn: Connection, token_hash: str) -> None:
    conn.execute(delete(sign_ins).where(sign_ins.c.token_hash == token_hash))


def end_sign_ins(conn: Connection, name: str) -> None:
    conn.execute(delete(sign_ins).where(sign_ins.c.account == name))


def _one(conn: Connection, query: Prepared, **values: object) -> Account | None:
    row = query.first(conn, values)
    return Account(*row) if row else None
