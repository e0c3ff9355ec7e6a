"""The files that go with a mailed answer: those that its turn wrote."""

import asyncio
import posixpath

from sqlalchemy import Connection

from heddled.channels.messages import Enclosures
from heddled.definitions.home import Home
from heddled.record.errors import HeddledError
from heddled.record.outgoing import Dispatch
from heddled.store import sessions, turns
from heddled.store.journal import Journal
from heddled.turns.engine import Engine
from heddled.turns.files import written_in
from heddled.workspace.folder import Workspace

# Encoded, this is about the 20 MB that most mail servers take.
MOST_BYTES = 14_000_000


async def enclosures_of(engine: Engine, home: Home, dispatch: Dispatch) -> Enclosures:
    """Only for addresses that the owner named: never for whoever wrote in."""
    session_id, turn_id = dispatch.session_id, dispatch.turn_id
    if not (session_id and turn_id) or dispatch.recipient.asked:
        return Enclosures()

    def look(conn: Connection) -> tuple[Workspace | None, list[str]]:
        session, turn = sessions.get(conn, session_id), turns.get(conn, turn_id)
        events = Journal(conn, engine.vault.key, session, engine.clock.now()).read(turn.first_seq)
        paths = written_in([event for event in events if event.turn_id == turn_id])
        version = engine.versions.as_run(conn, str(turn.version), session.agent)
        folder = paths and version.agent.workspace
        return Workspace(home, session.agent, folder) if folder else None, list(paths)

    workspace, paths = await engine.store.read(look)
    return await asyncio.to_thread(_gather, workspace, paths) if workspace else Enclosures()


def _gather(workspace: Workspace, paths: list[str]) -> Enclosures:
    files, left_out, room = [], [], MOST_BYTES
    for path in dict.fromkeys(paths):
        try:
            content = workspace.read(path, room)
        except HeddledError:  # too large, or deleted since
            left_out.append(path)
        else:
            files.append((posixpath.basename(path), content))
            room -= len(content)
    return Enclosures(tuple(files), tuple(left_out))
