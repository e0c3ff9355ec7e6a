"""The files that a conversation's messages brought into an assistant's folder."""

import re
from collections.abc import Collection, Iterable, Iterator
from typing import NamedTuple

from sqlalchemy import Connection

from heddled.definitions.home import Home
from heddled.record.chatting import APP_TITLES
from heddled.record.errors import HeddledError, NotFound
from heddled.record.questions import FROM_THE_ASKER, words_of_asker
from heddled.store import excerpts
from heddled.store.sessions import Session
from heddled.turns.engine import Engine
from heddled.workspace.folder import Workspace

_SIGNS = ("Attached file: ", " (in your folder as inbox/")
_ATTACHED = re.compile(r'^Attached file: "(attachments/[^"/\n]+)"$', re.MULTILINE)
_MAILED = re.compile(r" \(in your folder as (inbox/[^/\n]+)\)(?:\.\])?$", re.MULTILINE)


class BroughtFile(NamedTuple):
    agent: str
    path: str
    folder: str | None  # None: the assistant is gone, or no longer has one


def only_of(conn: Connection, engine: Engine, going: Collection[Session]) -> list[BroughtFile]:
    """Equal files are kept once, so one that another conversation names too is left out."""
    found = {file for session in going for file in _of_session(conn, engine, session)}
    if not found:
        return []
    ids = {session.id for session in going}
    for agent, session_id, text in excerpts.messages_holding(conn, _SIGNS):
        if session_id not in ids:
            named = {*_ATTACHED.findall(text), *_MAILED.findall(text)}
            if same := [file for file in found if file.path in named]:
                folder = _folder(conn, engine, agent, "dev")
                found -= {file for file in same if file.agent == agent or file.folder == folder}
    return sorted(found, key=lambda file: (file.agent, file.path))


def delete(home: Home, files: Iterable[BroughtFile]) -> list[BroughtFile]:
    """Returns those that it could not get at. It blocks."""
    return [file for file in files if not _delete(home, file)]


def _delete(home: Home, file: BroughtFile) -> bool:
    if file.folder is None:
        return False
    try:
        Workspace(home, file.agent, file.folder).delete(file.path)
    except HeddledError as error:
        return isinstance(error, NotFound)
    return True


def _of_session(conn: Connection, engine: Engine, session: Session) -> Iterator[BroughtFile]:
    """A file in a watched folder is the owner's own, and so is one that a program names."""
    cause = excerpts.causes(conn, [session.id]).get(session.id)
    mailed = cause is not None and cause.kind == "mailbox"
    if mailed or session.channel in ("chat", "webchat", *APP_TITLES):
        for event in excerpts.of_kinds(conn, session.id, *FROM_THE_ASKER):
            for path in (_MAILED if mailed else _ATTACHED).findall(words_of_asker(event.payload)):
                folder = _folder(conn, engine, session.agent, session.env)
                yield BroughtFile(session.agent, path, folder)


def _folder(conn: Connection, engine: Engine, agent: str, env: str) -> str | None:
    try:
        return engine.versions.live(conn, agent, env).agent.workspace
    except HeddledError:
        return None
