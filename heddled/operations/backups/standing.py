"""When the last good backup was made, and whether the last attempt failed."""

import msgspec
from msgspec import Struct
from sqlalchemy import Connection

from heddled.record.clock import Millis
from heddled.store import facts

_FACT = "backups"


class Standing(Struct, frozen=True):
    good_at: Millis | None = None
    scheduled_at: Millis | None = None  # the last good one that the schedule made
    left_out: tuple[str, ...] = ()  # what the last good one could not read
    error: str | None = None  # None unless the last attempt failed
    failed_at: Millis | None = None
    told_at: Millis | None = None  # when people were last alerted to that


def standing(conn: Connection) -> Standing:
    return msgspec.json.decode(facts.get(conn, _FACT) or "{}", type=Standing)


def put_standing(conn: Connection, now_stands: Standing) -> None:
    facts.put(conn, _FACT, msgspec.json.encode(now_stands).decode())
