"""What becomes of conversations and totals when an agent or tool is renamed or deleted."""

from collections.abc import Collection, Iterator

from sqlalchemy import Connection

from heddled.authoring.subjects import Subject
from heddled.record.clock import Millis
from heddled.record.errors import Conflict
from heddled.record.events import CancelRequested
from heddled.record.sealing import Key
from heddled.store import jobs, pauses, renaming, sessions, turns
from heddled.store.journal import Journal
from heddled.store.sessions import Search, Session
from heddled.turns.engine import TURN_JOB

_OPEN = ("queued", "running", "waiting-approval", "waiting-answer")
_EVERY = 1_000_000


def follow_rename(conn: Connection, old: Subject, new: Subject, users: Collection[str]) -> None:
    """`users` are the agents that mount it."""
    # A turn that is only queued may already have read the files, so that one counts too.
    for agent in users:
        if next(_open_sessions(conn, agent), None):
            raise Conflict(
                f"{agent} is in a conversation that knows {old.name} by that name, and its caps "
                "are counted under it. Let that finish, or stop it, and try again."
            )
    if old.kind == "tool":
        renaming.rename_tool(conn, old.name, new.name, users)
        return
    if users:
        renaming.rename_tool(conn, f"ask_{old.name}", f"ask_{new.name}", users)
    renaming.rename_agent(conn, old.name, new.name)


def stop_all(conn: Connection, key: Key, agent: str, by: str, now: Millis) -> None:
    """A stopped turn withdraws its requests as it ends."""
    pauses.remove(conn, agent)
    for session in list(_open_sessions(conn, agent)):
        journal = Journal(conn, key, sessions.get(conn, session.id, lock=True), now)
        for turn in turns.of_session(conn, session.id):
            if turn.status in _OPEN:
                journal.add(turn.id, CancelRequested(by))
        journal.close(session.status)
        jobs.add(conn, TURN_JOB, session.id, now)


def _open_sessions(conn: Connection, agent: str) -> Iterator[Session]:
    for status in _OPEN:
        yield from sessions.find(conn, Search(agent=agent, status=status, limit=_EVERY))
