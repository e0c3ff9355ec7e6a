"""Rows that have done their work and that nothing else would ever remove."""

from collections.abc import Mapping, Sequence
from datetime import UTC

from sqlalchemy import ColumnElement, Connection, Table, bindparam, delete, func, select

from heddled.record.clock import Millis, as_datetime
from heddled.store import tables
from heddled.store.tables import totals, trigger_items, triggers

# Not the setting: a short one must not make Heddled forget what a cap or a retry relies on.
_KEPT_MS = 90 * 24 * 3600 * 1000
_LONGEST_RATE_MS = 366 * 24 * 3600 * 1000  # the most that `per_seconds` can be
_AT_ONCE = 500
_DAY = "____-__-__"
_HASH = "_" * 32

Keys = Sequence[Mapping[str, object]]


def kinds(now: Millis) -> dict[Table, ColumnElement[bool]]:
    long_ago = now - _KEPT_MS
    schedules = select(triggers.c.id).where(triggers.c.kind == "schedule")
    return {
        tables.sign_ins: tables.sign_ins.c.expires_at <= now,
        tables.invitations: tables.invitations.c.expires_at < long_ago,
        tables.completions: tables.completions.c.asked_at < long_ago,
        tables.rate_marks: tables.rate_marks.c.at < now - _LONGEST_RATE_MS,
        tables.chat_arrivals: tables.chat_arrivals.c.at < long_ago,
        tables.chat_codes: tables.chat_codes.c.expires_at <= now,
        tables.key_marks: tables.key_marks.c.at < long_ago,
        # A schedule's items are its ticks, and its cursor has long passed these.
        trigger_items: trigger_items.c.trigger_id.in_(schedules)
        & (trigger_items.c.item < str(long_ago)),
        totals: _of_a_day_before(f"{as_datetime(long_ago, UTC):%Y-%m-%d}"),
    }


def find(conn: Connection, table: Table, condition: ColumnElement[bool]) -> Keys:
    """Apart from `remove`, so that no write waits for the search."""
    some = select(*table.primary_key).where(condition).limit(_AT_ONCE)
    return [dict(row) for row in conn.execute(some).mappings()]


def remove(conn: Connection, table: Table, condition: ColumnElement[bool], keys: Keys) -> None:
    """A fresh row may have taken a key since it was found, so the condition is judged again."""
    this = [column == bindparam(column.name) for column in table.primary_key]
    conn.execute(delete(table).where(*this, condition), keys)


def _of_a_day_before(day: str) -> ColumnElement[bool]:
    """A daily total's name ends in its day, or in that and a hash. No other name does."""
    name = totals.c.name
    return _ends_before(name, _DAY, day) | _ends_before(name, f"{_DAY} {_HASH}", day)


def _ends_before(name: ColumnElement[str], ending: str, day: str) -> ColumnElement[bool]:
    its_day = func.substr(name, func.length(name) - len(ending) + 1, len(_DAY))
    return name.like(f"% {ending}") & (its_day < day)
