"""A row for each request for approval, to find those that wait. What they say is in the log."""

from msgspec import Struct, structs
from sqlalchemy import Connection, bindparam, func, insert, select, update

from heddled.record.errors import Conflict, NotFound
from heddled.store.tables import approvals, sessions


class ApprovalRow(Struct, frozen=True):
    id: str
    session_id: str
    turn_id: str
    seq: int  # of its `approval.requested`
    waiting: bool = True
    revision: int = 0  # raised by whatever a page that shows it should notice
    practice: bool = False


_BY_ID = select(approvals).where(approvals.c.id == bindparam("id"))


def add(conn: Connection, row: ApprovalRow) -> None:
    conn.execute(insert(approvals), structs.asdict(row))


def get(conn: Connection, approval_id: str) -> ApprovalRow:
    row = conn.execute(_BY_ID, {"id": approval_id}).first()
    if row is None:
        raise NotFound(f"There is no request for approval with the id '{approval_id[:60]}'.")
    return ApprovalRow(*row)


def waiting(
    conn: Connection, after: str = "", limit: int = 100, session_id: str | None = None
) -> list[ApprovalRow]:
    """Oldest first. A request made in practice is seen only in its own conversation.

    A conversation's requests include those of the assistants that it has asked.
    """
    query = select(approvals).where(approvals.c.waiting, approvals.c.id > after)
    if session_id:
        below = select(sessions.c.id).where(sessions.c.root == session_id)
        own = approvals.c.session_id == session_id
        query = query.where(own | approvals.c.session_id.in_(below))
    else:
        query = query.where(~approvals.c.practice)
    return [ApprovalRow(*row) for row in conn.execute(query.order_by(approvals.c.id).limit(limit))]


def pulse(conn: Connection) -> tuple[int, int, str]:
    """How many wait, then two values of which one changes whenever the list does."""
    query = select(func.count(), func.sum(approvals.c.revision), func.max(approvals.c.id))
    count, revisions, newest = conn.execute(
        query.where(approvals.c.waiting, ~approvals.c.practice)
    ).one()
    return count, revisions or 0, newest or ""


def touch(conn: Connection, approval_id: str) -> None:
    this = approvals.c.id == approval_id
    conn.execute(update(approvals).where(this).values(revision=approvals.c.revision + 1))


def close(conn: Connection, approval_id: str) -> None:
    still_waiting = (approvals.c.id == approval_id) & approvals.c.waiting
    if not conn.execute(update(approvals).where(still_waiting).values(waiting=False)).rowcount:
        raise Conflict("This request has already been decided.")
