"""The totals that caps hold down. Checking and adding are one statement, so a cap is exact."""

from sqlalchemy import Connection, bindparam, delete, func, insert, select, update

from heddled.record.clock import Millis
from heddled.store.prepared import Prepared
from heddled.store.tables import rate_marks, totals

_NO_CAP = 2**62

_THIS = (
    (totals.c.agent == bindparam("of_agent"))
    & (totals.c.tool == bindparam("of_tool"))
    & (totals.c.name == bindparam("of_name"))
)
_USED = Prepared(select(totals.c.used).where(_THIS))
_AFTER = totals.c.used + bindparam("amount")
_ADD = Prepared(update(totals).where(_THIS, bindparam("cap") >= _AFTER).values(used=_AFTER))


def used(conn: Connection, agent: str, tool: str, name: str) -> int:
    return _USED.scalar(conn, {"of_agent": agent, "of_tool": tool, "of_name": name}) or 0


def highest(conn: Connection, agent: str, tool: str, name: str) -> int:
    """Of the totals whose names are `name`, a space and more."""
    query = select(func.max(totals.c.used)).filter_by(agent=agent, tool=tool)
    return conn.scalar(query.where(totals.c.name > f"{name} ", totals.c.name < f"{name}!")) or 0


def add(
    conn: Connection, agent: str, tool: str, name: str, amount: int, cap: int | None = None
) -> bool:
    """False, with nothing added, when the total would pass `cap`."""
    cap = _NO_CAP if cap is None else min(cap, _NO_CAP)
    this = {"of_agent": agent, "of_tool": tool, "of_name": name}
    if _ADD.run(conn, {**this, "amount": amount, "cap": cap}):
        return True
    if amount > cap or _USED.scalar(conn, this) is not None:
        return False
    conn.execute(insert(totals), {"agent": agent, "tool": tool, "name": name, "used": amount})
    return True


def calls_since(conn: Connection, agent: str, tool: str, since: Millis) -> tuple[int, Millis]:
    """How many calls began after `since`, and when the first of them did."""
    query = select(func.count(), func.min(rate_marks.c.at)).where(
        rate_marks.c.agent == agent, rate_marks.c.tool == tool, rate_marks.c.at > since
    )
    count, first = conn.execute(query).one()
    return count, first or since


def mark_call(conn: Connection, agent: str, tool: str, now: Millis, keep_ms: int) -> None:
    of_tool = (rate_marks.c.agent == agent) & (rate_marks.c.tool == tool)
    conn.execute(delete(rate_marks).where(of_tool, rate_marks.c.at <= now - keep_ms))
    conn.execute(insert(rate_marks), {"agent": agent, "tool": tool, "at": now})


def unmark_call(conn: Connection, agent: str, tool: str, at: Millis) -> None:
    one = select(rate_marks.c.id).filter_by(agent=agent, tool=tool, at=at).limit(1)
    conn.execute(delete(rate_marks).where(rate_marks.c.id.in_(one)))
