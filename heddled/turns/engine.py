"""Everything that running a turn needs, handed over as one value."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field

from sqlalchemy import Connection

from heddled.models.gateway import Models
from heddled.net.outbound import Outbound
from heddled.record.clock import Clock
from heddled.store import sessions
from heddled.store.database import Store
from heddled.store.journal import Journal
from heddled.store.sessions import Session
from heddled.store.settings import Vault
from heddled.store.tokens import TokenKeeper
from heddled.tools.protocol import Executor
from heddled.turns.versions import Versions
from heddled.turns.warm import WarmStates

# The kinds of job. Each `ref` is a session's id, or a notice's, which starts with it.
TURN_JOB = "turn"
NOTICE_JOB = "notice"
ERASE_JOB = "erase"
DISPATCH_JOB = "dispatch"
CHAT_JOB = "chat"  # but this one's is a chat, which outlasts its conversations


@dataclass(frozen=True)
class Engine:
    store: Store
    vault: Vault
    versions: Versions
    models: Models
    toolbox: Executor
    outbound: Outbound
    clock: Clock
    playing_back: bool = False  # a saved test's engine, which works on markers
    warm: WarmStates = field(default_factory=WarmStates)
    # A line for each note that a conversation may see.
    notes_for: Callable[[Session], Awaitable[str]] | None = None

    @property
    def tokens(self) -> TokenKeeper:
        return TokenKeeper(self.store, self.vault, self.outbound)

    def journal(self, conn: Connection, session_id: str) -> Journal:
        """Locks the session for this transaction."""
        session = sessions.get(conn, session_id, lock=True)
        return Journal(conn, self.vault.key, session, self.clock.now())
