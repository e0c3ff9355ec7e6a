"""What was spent and what was moved, day by day."""

from typing import Literal

from msgspec import Struct, structs
from sqlalchemy import Connection, bindparam, insert, select, update

from heddled.record.money import Micros
from heddled.store.prepared import Prepared
from heddled.store.tables import spending


class Spent(Struct, frozen=True):
    day: str
    agent: str
    kind: Literal["model", "tool", "testing"]
    name: str
    calls: int = 0
    cost: Micros = 0
    moved: Micros = 0
    tokens: int = 0
    unpriced: int = 0


_KEYS, _SUMS = Spent.__struct_fields__[:4], Spent.__struct_fields__[4:]
_INSERT = Prepared(insert(spending))
_ADD = Prepared(
    update(spending)
    .where(*(spending.c[name] == bindparam(f"new_{name}") for name in _KEYS))
    .values({name: spending.c[name] + bindparam(f"new_{name}") for name in _SUMS})
)


def add(conn: Connection, spent: Spent) -> None:
    row = structs.asdict(spent)
    if not _ADD.run(conn, {f"new_{name}": value for name, value in row.items()}):
        _INSERT.run(conn, row)


def since(conn: Connection, first_day: str) -> list[Spent]:
    query = select(spending).where(spending.c.day >= first_day).order_by(*spending.primary_key)
    return [Spent(*row) for row in conn.execute(query)]
