"""Which of Jarvis's conversations made each thing. One that only changed it does not count."""

from typing import Literal

from sqlalchemy import Connection, delete, insert, select

from heddled.store.tables import jarvis_made as made

Kind = Literal["agent", "tool", "note", "file"]  # a file's name is its path on the workbench


def add(conn: Connection, kind: Kind, name: str, session_id: str) -> None:
    forget(conn, kind, name)
    conn.execute(insert(made), {"kind": kind, "name": name, "session_id": session_id})


def made_by(conn: Connection, session_id: str) -> list[tuple[Kind, str]]:
    query = select(made.c.kind, made.c.name).where(made.c.session_id == session_id)
    return [(kind, name) for kind, name in conn.execute(query.order_by(made.c.kind, made.c.name))]


def maker_of(conn: Connection, kind: Kind, name: str) -> str | None:
    query = select(made.c.session_id).where(made.c.kind == kind, made.c.name == name)
    maker: str | None = conn.scalar(query)
    return maker


def names(conn: Connection, kind: Kind) -> list[str]:
    return list(conn.scalars(select(made.c.name).where(made.c.kind == kind)))


def forget(conn: Connection, kind: Kind, *gone: str) -> None:
    for name in gone:
        conn.execute(delete(made).where(made.c.kind == kind, made.c.name == name))
