"""Where a conversation's answers go, and what is on its way there. Both are sealed."""

from collections.abc import Sequence
from typing import NamedTuple

import msgspec
from sqlalchemy import Connection, delete, func, insert, select, update

from heddled.record.outgoing import Dispatch, Recipient
from heddled.record.sealing import Key
from heddled.store.tables import dispatches, jobs, routes


class Route(NamedTuple):
    trigger_id: str | None
    recipients: Sequence[Recipient]


def add_route(conn: Connection, key: Key, session_id: str, route: Route) -> None:
    sealed = key.seal(msgspec.json.encode(route.recipients), f"route of {session_id}")
    row = {"session_id": session_id, "trigger_id": route.trigger_id, "sealed": sealed}
    conn.execute(insert(routes), row)


def route_of(conn: Connection, key: Key, session_id: str) -> Route | None:
    row = conn.execute(select(routes).where(routes.c.session_id == session_id)).first()
    if row is None:
        return None
    opened = key.unseal(row.sealed, f"route of {session_id}")
    return Route(row.trigger_id, msgspec.json.decode(opened, type=list[Recipient]))


def add(conn: Connection, key: Key, dispatch: Dispatch, line: str | None = None) -> None:
    sealed = key.seal(msgspec.json.encode(dispatch), f"dispatch {dispatch.id}")
    row = {"id": dispatch.id, "attempts": 0, "sealed": sealed}
    if line:
        last = conn.scalar(select(func.max(dispatches.c.position)).filter_by(line=line))
        row |= {"line": line, "position": (last or 0) + 1}
    conn.execute(insert(dispatches), row)


def first_in(conn: Connection, line: str) -> str | None:
    in_order = select(dispatches.c.id).filter_by(line=line).order_by(dispatches.c.position)
    first: str | None = conn.scalar(in_order.limit(1))
    return first


def is_being_sent(conn: Connection, job_kind: str, line: str) -> bool:
    return conn.scalar(select(jobs.c.id).filter_by(kind=job_kind, ref=line)) is not None


def get(conn: Connection, key: Key, dispatch_id: str) -> Dispatch:
    query = select(dispatches.c.sealed).where(dispatches.c.id == dispatch_id)
    opened = key.unseal(conn.execute(query).scalar_one(), f"dispatch {dispatch_id}")
    return msgspec.json.decode(opened, type=Dispatch)


def count_attempt(conn: Connection, dispatch_id: str) -> int:
    more = update(dispatches).where(dispatches.c.id == dispatch_id)
    more = more.values(attempts=dispatches.c.attempts + 1)
    return int(conn.execute(more.returning(dispatches.c.attempts)).scalar_one())


def remove(conn: Connection, dispatch_id: str) -> None:
    conn.execute(delete(dispatches).where(dispatches.c.id == dispatch_id))
