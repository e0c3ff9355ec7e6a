"""Sends each call to the toolbox of its realm. Jarvis's gets no secret, token or owner's path."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass, replace

from heddled.definitions.realm import is_jarvis
from heddled.definitions.served import Listed
from heddled.definitions.settings import Settings
from heddled.definitions.values import Builtin, McpServer, Tool
from heddled.jarvis.builder import Builder
from heddled.jarvis.realm import check_on, confined
from heddled.record.calls import Arguments, Outcome
from heddled.record.errors import HeddledError
from heddled.tools.protocol import CallContext, Executor

# An allow-list, so that a setting added later is withheld until someone thinks about it.
_SHARED = (
    *("timezone", "jarvis_enabled", "jarvis_model", "jarvis_daily_budget_eur"),
    *("jarvis_bare_python", "jarvis_terminal_network"),
)


def without_keys(context: CallContext) -> CallContext:
    shared = {name: value for name in _SHARED if (value := context.settings.get(name))}
    return replace(context, settings=Settings(shared), tokens=None)


async def run_confined(
    toolbox: Executor, tool: Tool, arguments: Arguments, context: CallContext
) -> Outcome:
    return await toolbox.run(confined(tool), arguments, without_keys(context))


@dataclass(frozen=True)
class TwoRealms:
    owners: Executor
    its_own: Executor
    builder: Callable[[], Builder]

    async def run(self, tool: Tool, arguments: Arguments, context: CallContext) -> Outcome:
        if not is_jarvis(context.agent or ""):
            return await self.owners.run(tool, arguments, context)
        try:
            check_on(context.settings)
            builder = await asyncio.to_thread(self.builder)  # which makes the workbench
        except HeddledError as error:
            return Outcome("failed", error=str(error), surely_not_done=True)
        if isinstance(tool.config, Builtin):
            return await builder.run(tool, arguments, without_keys(context))
        return await run_confined(self.its_own, tool, arguments, context)

    async def tools_of(
        self, server: McpServer, context: CallContext, afresh: bool = False
    ) -> tuple[Listed, ...]:
        """No file that mounts a server loads in Jarvis's realm, so these are the owner's."""
        return await self.owners.tools_of(server, context, afresh)
