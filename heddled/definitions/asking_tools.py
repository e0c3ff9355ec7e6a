"""The tools through which an agent asks the agents that it mounts."""

from collections.abc import Iterable

from heddled.definitions.values import Agent, Delegate, Tool

_INPUTS = {
    "type": "object",
    "properties": {
        "message": {
            "type": "string",
            "description": "The whole request. It sees nothing else of this conversation.",
            "pattern": r"\S",
        }
    },
    "required": ["message"],
    "additionalProperties": False,
}


def asking_tool(other: Agent) -> Tool:
    description = f"Ask the assistant {other.name}. {other.description}".strip()
    return Tool(f"ask_{other.name}", description, Delegate(other.name), _INPUTS)


def asking_tools(agent: Agent, others: Iterable[Agent]) -> dict[str, Tool]:
    by_name = {each.name: each for each in (agent, *others)}
    return {tool.name: tool for tool in (asking_tool(by_name[name]) for name in agent.agents)}
