"""A stored version under the name that its agent has been given since."""

from msgspec import structs

from heddled.definitions.values import Files, Tool, Version


def called(version: Version, name: str) -> Version:
    """It behaves as it did. Only its own folder has moved, as a rename takes that along."""
    old = version.agent.name
    if old == name:
        return version
    folder = version.agent.workspace
    folder = f"work/{name}" if folder == f"work/{old}" else folder

    def moved(tool: Tool) -> Tool:
        if not (folder and isinstance(tool.config, Files)):
            return tool
        return structs.replace(tool, config=structs.replace(tool.config, agent=name, folder=folder))

    agent = structs.replace(version.agent, name=name, workspace=folder)
    tools = {key: moved(tool) for key, tool in version.tools.items()}
    return structs.replace(version, agent=agent, tools=tools)
