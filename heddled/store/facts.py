"""Facts about this home."""

from sqlalchemy import Connection, delete, insert, select

from heddled.store.tables import facts


def get(conn: Connection, name: str) -> str | None:
    value: str | None = conn.scalar(select(facts.c.value).where(facts.c.name == name))
    return value


def put(conn: Connection, name: str, value: str) -> None:
    conn.execute(delete(facts).where(facts.c.name == name))
    conn.execute(insert(facts).values(name=name, value=value))
