"""Notices on their way out. A row is written with what causes it, and sent by a job."""

from typing import Literal

from msgspec import Struct, structs
from sqlalchemy import Connection, bindparam, insert, select, update

from heddled.store.tables import outbox


class Notice(Struct, frozen=True):
    id: str
    approval_id: str
    adapter: str
    recipient: str  # the name that the record gives a decision made through this notice
    is_account: bool = False  # whether `recipient` is a username
    address: str | None = None  # for mail
    link_hash: str | None = None  # None: the notice only points at the console
    reminder: bool = False
    status: Literal["pending", "sent", "failed", "dropped"] = "pending"
    attempts: int = 0
    error: str | None = None


_OF_APPROVAL = select(outbox).where(outbox.c.approval_id == bindparam("id")).order_by(outbox.c.id)


def add(conn: Connection, notice: Notice) -> None:
    conn.execute(insert(outbox), structs.asdict(notice))


def get(conn: Connection, notice_id: str) -> Notice:
    return Notice(*conn.execute(select(outbox).where(outbox.c.id == notice_id)).one())


def with_link(conn: Connection, link_hash: str) -> Notice | None:
    row = conn.execute(select(outbox).where(outbox.c.link_hash == link_hash)).first()
    return Notice(*row) if row else None


def of_approval(conn: Connection, approval_id: str) -> list[Notice]:
    return [Notice(*row) for row in conn.execute(_OF_APPROVAL, {"id": approval_id})]


def change(conn: Connection, notice_id: str, **values: object) -> None:
    conn.execute(update(outbox).where(outbox.c.id == notice_id).values(values))
