"""What becomes of the stored things that go by a name, when that is renamed or deleted."""

from collections.abc import Callable, Collection, Sequence

from sqlalchemy import Connection

from heddled.authoring import publishing
from heddled.authoring.subjects import Subject
from heddled.definitions.environments import PUBLISHED
from heddled.policies.words import listed
from heddled.record.clock import Millis
from heddled.record.errors import Conflict
from heddled.record.events import UNFINISHED
from heddled.record.labels import in_words
from heddled.record.sealing import Key
from heddled.store import bots, keys, pauses, publications, renaming, sessions
from heddled.store.journal import Journal
from heddled.store.sessions import Session
from heddled.store.settings import Vault
from heddled.turns import stopping

RenameTool = Callable[[Connection, str, str], None]


class StillInUse(Conflict):
    """Open conversations know the thing by its old name, and count its caps under that."""

    def __init__(self, old: Subject, waiting: Sequence[Session]) -> None:
        agents = sorted({in_words(session.agent) for session in waiting})
        some = "a conversation" if len(waiting) == 1 else f"{len(waiting):,} conversations"
        super().__init__(
            f"{in_words(old.name)} cannot be renamed yet, because {listed(agents)} may still use "
            f"it in {some}. Let that finish, or stop it under Activity, and try again."
        )
        self.sessions = waiting


def follow_rename(
    conn: Connection,
    old: Subject,
    new: Subject,
    users: Collection[str],
    key: Key,
    by: str,
    now: Millis,
    rename_in_tests: RenameTool,
) -> None:
    """`users` are the agents that mount it. Practice holds nothing up: its open turns stop."""
    # A turn that is only queued may already have read the files, so that one counts too.
    unfinished = [each for agent in users for each in sessions.with_status(conn, UNFINISHED, agent)]
    if real := [session for session in unfinished if not session.practice]:
        raise StillInUse(old, real)
    for session in unfinished:
        _stop(conn, key, session, by, now)
    if old.kind == "tool" or users:
        prefix = "" if old.kind == "tool" else "ask_"
        for rename in (renaming.rename_tool, rename_in_tests):
            rename(conn, prefix + old.name, prefix + new.name)
    if old.kind == "agent":
        renaming.rename_agent(conn, old.name, new.name)


def follow_deletion(conn: Connection, vault: Vault, agent: str, by: str, now: Millis) -> None:
    """Nothing that lets anyone reach the agent is left for the next one of its name."""
    keys.forget_agent(conn, agent)
    for bot in bots.of_agent(conn, agent).values():
        bots.remove(conn, vault, bot, by, now)
    pauses.remove(conn, agent)
    for env in PUBLISHED:
        if publications.version_in(conn, agent, env):
            publishing.unpublish(conn, agent, env, by, now)
    for session in sessions.with_status(conn, UNFINISHED, agent):
        _stop(conn, vault.key, session, by, now)


def _stop(conn: Connection, key: Key, session: Session, by: str, now: Millis) -> None:
    stopping.stop_all(Journal(conn, key, sessions.get(conn, session.id, lock=True), now), by)
