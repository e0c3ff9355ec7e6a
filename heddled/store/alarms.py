"""What is failing now, so that people are told once and not at every failure."""

from typing import Literal

from msgspec import Struct, structs
from sqlalchemy import ColumnElement, Connection, delete, insert, select

from heddled.record.clock import Millis
from heddled.store.tables import alarms

Part = Literal["check", "turn", "delivery"]


class Alarm(Struct, frozen=True):
    trigger_id: str
    part: Part
    error: str
    since: Millis
    told_at: Millis


def find(conn: Connection, trigger_id: str, part: Part) -> Alarm | None:
    row = conn.execute(select(alarms).where(_is(trigger_id, part))).first()
    return Alarm(*row) if row else None


def every(conn: Connection) -> list[Alarm]:
    return [Alarm(*row) for row in conn.execute(select(alarms).order_by(alarms.c.since))]


def put(conn: Connection, alarm: Alarm) -> None:
    remove(conn, alarm.trigger_id, alarm.part)
    conn.execute(insert(alarms), structs.asdict(alarm))


def remove(conn: Connection, trigger_id: str, part: Part) -> bool:
    return bool(conn.execute(delete(alarms).where(_is(trigger_id, part))).rowcount)


def remove_all(conn: Connection, trigger_id: str) -> None:
    conn.execute(delete(alarms).where(alarms.c.trigger_id == trigger_id))


def _is(trigger_id: str, part: Part) -> ColumnElement[bool]:
    return (alarms.c.trigger_id == trigger_id) & (alarms.c.part == part)
