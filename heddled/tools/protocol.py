"""What an action is told about the call it is running."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from heddled.definitions.served import Listed
from heddled.definitions.settings import Settings
from heddled.definitions.values import McpServer, Tool
from heddled.net.oauth import Tokens
from heddled.record.calls import Arguments, Outcome, Reply


class Sight(Protocol):
    """One question to a model that can see, which the caps have made room for."""

    async def most_pictures(self) -> int: ...

    async def look(self, pictures: Sequence[bytes], first: int, count: int) -> Reply:
        """At the pages from `first` on, of `count` in all. Raises, saying why, with no answer."""


@dataclass(frozen=True)
class CallContext:
    settings: Settings
    # The same for every attempt at one call, and for no other.
    idempotency_key: str
    # A test of the action alone has no conversation and no agent.
    session_id: str | None = None
    agent: str | None = None
    channel: str | None = None
    caller: str | None = None
    tokens: Tokens | None = None  # for what signs in by OAuth
    version: str | None = None  # the id of the version that the turn runs
    untrusted: bool = False  # whether the conversation has taken in outside words
    sight: Sight | None = None  # for `read_picture` alone
    in_crowd: bool = False  # no person sits waiting for the answer


class Executor(Protocol):
    async def run(self, tool: Tool, arguments: Arguments, context: CallContext) -> Outcome: ...

    async def tools_of(
        self, server: McpServer, context: CallContext, afresh: bool = False
    ) -> tuple[Listed, ...]:
        """Raises, saying why, for a server that cannot be used."""
