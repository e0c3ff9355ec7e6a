"""Messages to begin with in Try it, worked out from the assistant's own actions."""

import asyncio
from contextlib import suppress
from typing import NamedTuple

from heddled.definitions.values import Lookup, Tool, Version
from heddled.models.protocol import ToolSpec
from heddled.models.stand_in.examples import Examples
from heddled.policies.verdicts import covering
from heddled.tools.toolbox import Toolbox

_MOST = 3
_MOST_TRIED = 8
_BY_NAME = ("read_file", "read_skill")
_ANY_ASSISTANT = "What can you do?"
# A large spreadsheet goes on being read after this, and is ready for the next page.
_PATIENCE_S = 1


class Opener(NamedTuple):
    text: str
    # False where one click could change something for real: it only fills the message box.
    sends: bool


async def openers_for(toolbox: Toolbox, version: Version, practice: bool) -> list[Opener]:
    if version.agent.steps:  # no message chooses its actions, and each one runs it all
        return [Opener(f"/{each.name} ", False) for each in version.commands[:_MOST]]
    tools = sorted(version.tools.values(), key=lambda tool: not isinstance(tool.config, Lookup))
    # A made-up name would only show that there is no such file.
    reading = [tool for tool in tools if tool.read_only and tool.name not in _BY_NAME][:_MOST_TRIED]
    changing = [tool for tool in tools if not tool.read_only][:_MOST_TRIED]
    keys = await _real_keys(toolbox, reading)
    examples = Examples([ToolSpec(t.name, t.description, t.input_schema) for t in tools], keys)

    def understood(these: list[Tool]) -> list[Opener]:
        return [
            Opener(text, practice or tool.read_only or _always_asks(version, tool))
            for tool in these
            if (text := examples.message_for(tool.name))
        ]

    questions = await asyncio.to_thread(understood, reading)
    orders = await asyncio.to_thread(understood, changing)
    return [*questions[: _MOST - bool(orders)], *orders, Opener(_ANY_ASSISTANT, True)][:_MOST]


async def _real_keys(toolbox: Toolbox, tools: list[Tool]) -> dict[str, dict[str, str]]:
    keys = {}
    with suppress(TimeoutError):
        async with asyncio.timeout(_PATIENCE_S):
            for tool in tools:
                config = tool.config
                if isinstance(config, Lookup) and (key := await toolbox.first_key(config)):
                    keys[tool.name] = {config.key: key}
    return keys


def _always_asks(version: Version, tool: Tool) -> bool:
    return any(
        rule.approval and rule.approval.always and not (rule.when or rule.when_untrusted)
        for rule in covering(version.agent.policies, tool.name)
    )
