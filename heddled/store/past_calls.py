"""The calls that an agent's model made lately, for trying a rule on them. Always bounded."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate, groupby

import msgspec
from sqlalchemy import Connection, select

from heddled.record import events as kinds
from heddled.record.calls import Arguments
from heddled.record.clock import Millis
from heddled.store.sessions import Session
from heddled.store.tables import events, sessions

MOST_CONVERSATIONS = 500
_MOST_EVENTS = 10_000
_READ = (
    *(kinds.ModelResponded, kinds.ApprovalRequested, kinds.ToolCalled, kinds.ToolResult),
    *(kinds.SessionBranched, kinds.TriggerFired),
)


@dataclass(frozen=True)
class PastCall:
    session: Session
    at: Millis
    tool: str
    arguments: Arguments  # as recorded, so with markers for hidden values
    untrusted: bool
    admitted: bool = False  # it started, or was put before an approver
    came_to_nothing: bool = False  # nobody approved it, or it surely did not happen


@dataclass(frozen=True)
class Past:
    calls: list[PastCall]  # oldest first
    conversations: int
    complete: bool  # False when the period holds more conversations than were read


def recent(conn: Connection, agent: str, since: Millis, most: int = MOST_CONVERSATIONS) -> Past:
    """From the newest conversations, without those held in practice."""
    newest = select(sessions).where(sessions.c.agent == agent).order_by(sessions.c.number.desc())
    rows = [Session(*row) for row in conn.execute(newest.limit(most + 1))]
    live = [row for row in rows[:most] if row.updated_at >= since]
    wanted = [session for session in live if not session.practice]
    before_each = accumulate((session.last_seq for session in wanted), initial=0)
    taken = [s for s, size in zip(wanted, before_each, strict=False) if size < _MOST_EVENTS]
    beyond = any(row.updated_at >= since for row in rows[most:])
    calls = [call for call in _calls(conn, taken[::-1]) if call.at >= since]
    calls.sort(key=lambda call: (call.at, call.session.number))
    return Past(calls, len(taken), len(taken) == len(wanted) and not beyond)


def _calls(conn: Connection, of: Sequence[Session]) -> Iterator[PastCall]:
    by_id = {session.id: session for session in of}
    query = (
        select(events.c.session_id, events.c.type, events.c.ts, events.c.payload)
        .where(events.c.session_id.in_(by_id), events.c.type.in_([kind.type for kind in _READ]))
        .order_by(events.c.session_id, events.c.seq)
    )
    for session_id, rows in groupby(conn.execute(query).all(), key=lambda row: row[0]):
        steps = [
            (at, msgspec.json.decode(payload, type=kinds.PAYLOADS[kind]))
            for _, kind, at, payload in rows
        ]
        yield from _follow(by_id[session_id], steps)


def _follow(session: Session, steps: Sequence[tuple[Millis, object]]) -> list[PastCall]:
    calls, untrusted = dict[str, PastCall](), False
    for at, step in steps:
        match step:
            case kinds.ModelResponded(reply=reply):
                for call in reply.calls:
                    calls[call.id] = PastCall(session, at, call.tool, call.arguments, untrusted)
            case kinds.ApprovalRequested() | kinds.ToolCalled():
                waits = isinstance(step, kinds.ApprovalRequested)
                made = PastCall(session, at, step.tool, step.arguments, untrusted, True, waits)
                calls[step.call_id] = made
            case kinds.ToolResult():
                untrusted |= step.untrusted
                if step.outcome.surely_not_done and step.call_id in calls:
                    calls[step.call_id] = replace(calls[step.call_id], came_to_nothing=True)
            case kinds.TriggerFired(kind=kind):
                untrusted |= kind != "schedule"
            case kinds.SessionBranched():
                calls.clear()  # these are copies of another conversation's
    return list(calls.values())
