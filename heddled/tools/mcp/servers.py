"""Listing a server's tools and calling one, across restarts of the server and stale tokens."""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

import msgspec

from heddled.definitions.served import Listed
from heddled.definitions.values import McpServer, Served
from heddled.net.errors import NoAnswer, NotSent
from heddled.record.calls import Json
from heddled.record.clock import Clock
from heddled.record.errors import HeddledError
from heddled.record.scrubbing import Scrubber
from heddled.tools.attempt import Attempt, Failed
from heddled.tools.mcp.links import Links
from heddled.tools.mcp.sign_in import registered
from heddled.tools.mcp.targets import Address, Target, TurnedAway, target_of
from heddled.tools.protocol import CallContext

if TYPE_CHECKING:
    from heddled.tools.mcp.link import Link

T = TypeVar("T")

LONGEST_DESCRIPTION = 2000


@dataclass(frozen=True)
class ServerLimits:
    answer_s: float = 5
    start_s: float = 20  # for a program
    idle_s: float = 600
    left_alone_s: float = 60  # after a silence, so that not every turn waits it out again


class Servers:
    def __init__(self, folder: Path, limits: ServerLimits, clock: Clock) -> None:
        self._clock = clock
        self._silent_until: dict[object, float] = {}
        self._limits = limits
        self._links = Links(folder, limits.idle_s)

    async def tools(
        self, server: McpServer, context: CallContext, afresh: bool = False
    ) -> tuple[Listed, ...]:
        patience_s = self._patience_s(server)
        silent = NotSent(f"It did not answer within {patience_s:g} s.")
        if not afresh and self._clock.now() < self._silent_until.get(server.way, 0):
            raise silent
        self._silent_until.pop(server.way, None)

        async def ask(link: "Link", _: bool, scrubber: Scrubber) -> tuple[Listed, ...]:
            return await asyncio.to_thread(_clean, await link.tools(), scrubber)

        await self._links.load()
        try:
            async with asyncio.timeout(patience_s):
                return await self._reach(server, context, ask, lambda: True)
        except TimeoutError:
            self._silent_until[server.way] = self._clock.now() + self._limits.left_alone_s * 1000
            raise silent from None

    async def call(self, config: Served, attempt: Attempt) -> Json:
        reads = attempt.tool.read_only

        async def send(link: "Link", was_kept: bool, scrubber: Scrubber) -> Json:
            await link.opened()
            if was_kept and not reads:
                await self._check(link, config.server)
            attempt.mark_sent()
            try:
                return scrubber.json(await link.call(config.tool, attempt.arguments))
            except NotSent:
                attempt.sent = False
                raise

        await self._links.load()
        return await self._reach(
            config.server, attempt.context, send, lambda: reads or not attempt.sent
        )

    async def aclose(self) -> None:
        await self._links.aclose()

    async def _check(self, link: "Link", server: McpServer) -> None:
        """A write sent down a dead connection would be in doubt, and could not be sent again."""
        try:
            async with asyncio.timeout(self._patience_s(server)):
                await link.check()
        except TimeoutError:
            raise NotSent("The server has stopped answering.") from None

    async def _reach(
        self,
        server: McpServer,
        context: CallContext,
        work: Callable[["Link", bool, Scrubber], Awaitable[T]],
        may_repeat: Callable[[], bool],
        again: bool = False,
    ) -> T:
        """Tries once more where a kept connection or a kept token may be what failed."""
        target, secrets = target_of(server, context.settings), context.settings.sensitive_values()
        client, tokens = registered(server, context.settings), context.tokens
        token = await tokens.access_token(client) if client and tokens else None
        if token and isinstance(target, Address):
            # It may be newer than the settings, from which everything else is scrubbed.
            target, secrets = replace(target, token=token), {**secrets, "token": token}
        was_kept, scrubber = self._links.has(target), Scrubber(secrets)
        try:
            return await self._on_link(target, lambda link: work(link, was_kept, scrubber))
        except HeddledError as error:
            stale = isinstance(error, TurnedAway) and token
            if stale and token and client and tokens:
                await tokens.refused(client, token)
            if again or isinstance(error, Failed) or not ((was_kept or stale) and may_repeat()):
                error.args = (scrubber.text(str(error)),)
                raise
        return await self._reach(server, context, work, may_repeat, again=True)

    async def _on_link(self, target: Target, work: Callable[["Link"], Awaitable[T]]) -> T:
        with self._links.use(target) as link:
            try:
                return await work(link)
            except (NotSent, NoAnswer):
                self._links.drop(target, link)
                raise
            except asyncio.CancelledError:
                # A program may need longer to start than anyone waits, the first time above all.
                if isinstance(target, Address) or link.is_open:
                    self._links.drop(target, link)
                raise

    def _patience_s(self, server: McpServer) -> float:
        return self._limits.answer_s if server.url else self._limits.start_s


def _clean(tools: tuple[Listed, ...], scrubber: Scrubber) -> tuple[Listed, ...]:
    """Scrubbed before it is cut, or half of a secret might be left."""
    return tuple(
        msgspec.structs.replace(
            tool,
            description=scrubber.text(tool.description)[:LONGEST_DESCRIPTION],
            input_schema=scrubber.json(tool.input_schema),
        )
        for tool in tools
    )
