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
    target: str  # for a delivery, the hash of where it goes: one may fail while another works
    error: str
    since: Millis
    told_at: Millis
    relapsed: bool = False  # it failed again soon after it had recovered
    well_since: Millis | None = None  # it is kept for a while, to know a relapse by


def find(conn: Connection, trigger_id: str, part: Part, target: str = "") -> Alarm | None:
    """Also one that has just recovered."""
    row = conn.execute(select(alarms).where(_is(trigger_id, part, target))).first()
    return Alarm(*row) if row else None


def every(conn: Connection) -> list[Alarm]:
    """Those that are failing now, oldest first."""
    failing = select(alarms).where(alarms.c.well_since.is_(None))
    return [Alarm(*row) for row in conn.execute(failing.order_by(alarms.c.since))]


def put(conn: Connection, alarm: Alarm) -> None:
    remove(conn, alarm)
    conn.execute(insert(alarms), structs.asdict(alarm))


def remove(conn: Connection, alarm: Alarm) -> None:
    conn.execute(delete(alarms).where(_is(alarm.trigger_id, alarm.part, alarm.target)))


def remove_all(conn: Connection, trigger_id: str, part: Part | None = None) -> None:
    its = delete(alarms).where(alarms.c.trigger_id == trigger_id)
    conn.execute(its.where(alarms.c.part == part) if part else its)


def _is(trigger_id: str, part: Part, target: str) -> ColumnElement[bool]:
    its = alarms.c.trigger_id == trigger_id
    return its & (alarms.c.part == part) & (alarms.c.target == target)
