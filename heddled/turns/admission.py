"""Whether a call may start. Every call passes here, inside the transaction of its intent."""

import difflib
from collections.abc import Mapping
from dataclasses import dataclass

from heddled.definitions.values import Tool, Version
from heddled.policies.verdicts import refusal
from heddled.record.calls import Arguments, Call
from heddled.record.errors import BadInput
from heddled.tools.arguments import check_arguments
from heddled.turns.context import offered_tools
from heddled.turns.results import READ_RESULT
from heddled.turns.state import State, signature


@dataclass(frozen=True)
class Admitted:
    call_id: str
    tool: Tool
    arguments: Arguments


@dataclass(frozen=True)
class Refused:
    reason: str


def admit(call: Call, state: State, version: Version) -> Admitted | Refused:
    tools = offered_tools(state, version)
    if call.tool not in tools:
        return Refused(_no_such_tool(call.tool, tools))
    if call.unreadable is not None:
        return Refused(
            "The arguments were cut off or were not a JSON object. Send the whole call again."
        )
    tool = tools[call.tool]
    try:
        arguments = check_arguments(tool, call.arguments)
    except BadInput as error:
        return Refused(str(error))
    # Reading on in a result touches nothing that the rules have not already let through.
    if tool is not READ_RESULT and (reason := refusal(version.agent.policies, tool.name)):
        return Refused(reason)
    if signature(tool.name, arguments) in state.unknown:
        return Refused(
            "The same call was made before and its outcome is unknown, so it may already have "
            "happened. A person needs to check first."
        )
    return Admitted(call.id, tool, arguments)


def _no_such_tool(name: str, tools: Mapping[str, Tool]) -> str:
    if not tools:
        return f"There is no action called '{name}'. This assistant has no actions."
    close = difflib.get_close_matches(name, tools, n=1)
    hint = f"Did you mean {close[0]}?" if close else f"There is: {', '.join(tools)}."
    return f"There is no action called '{name}'. {hint}"
