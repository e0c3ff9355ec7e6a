"""A stored version under the name that its agent has been given since."""

from msgspec import structs

from heddled.definitions.built_ins.knowledge import spelt
from heddled.definitions.values import Files, Tool, Version


def called(version: Version, name: str) -> Version:
    """It behaves as it did. Only its own folder has moved, as a rename takes that along."""
    old = version.agent.name
    if old == name:
        return version
    folder, knowledge = version.agent.workspace, version.agent.knowledge
    if folder == f"work/{old}":
        folder = f"work/{name}"
        knowledge = tuple(followed(path, old, name) or path for path in knowledge)

    def moved(tool: Tool) -> Tool:
        if not (folder and isinstance(tool.config, Files)):
            return tool
        return structs.replace(tool, config=structs.replace(tool.config, agent=name, folder=folder))

    agent = structs.replace(version.agent, name=name, workspace=folder, knowledge=knowledge)
    tools = {key: moved(tool) for key, tool in version.tools.items()}
    return structs.replace(version, agent=agent, tools=tools)


def followed(path: str, old: str, new: str) -> str | None:
    """Where a path in an agent's own folder leads after a rename. None for one outside it."""
    parts = spelt(path.strip()).split("/")
    return "/".join(["work", new, *parts[2:]]) if parts[:2] == ["work", old] else None
