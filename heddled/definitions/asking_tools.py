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


def asking_tools(agent: Agent, others: Iterable[Agent]) -> dict[str, Tool]:
    described = {each.name: each.description for each in (agent, *others)}
    return {
        f"ask_{name}": Tool(
            f"ask_{name}",
            f"Ask the assistant {name}. {described[name]}".strip(),
            Delegate(name),
            _INPUTS,
        )
        for name in agent.agents
    }
