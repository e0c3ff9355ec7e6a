"""What MCP servers say they offer, and a version with those as its tools."""

from collections.abc import Iterator, Mapping

from msgspec import Struct, structs

from heddled.definitions.values import McpServer, Served, Tool, Version
from heddled.record.calls import Json


class Listed(Struct, frozen=True):
    """A tool in its server's own words. The server's hints are not kept: they decide nothing."""

    name: str
    description: str = ""
    input_schema: Mapping[str, Json] = {}


Listing = Mapping[str, tuple[Listed, ...]]  # by server; one that was down is left out


def furnished(version: Version, listing: Listing) -> Version:
    """Which tools count, and which only read, is the version's to say."""
    tools = dict(version.tools)
    for server in version.agent.mcp_servers:
        for tool in _tools(server, listing.get(server.name, ())):
            tools.setdefault(tool.name, tool)
    return structs.replace(version, tools=tools) if listing else version


def _tools(server: McpServer, listed: tuple[Listed, ...]) -> Iterator[Tool]:
    for each in listed:
        if server.allows(each.name):
            yield Tool(
                name=server.prefix + each.name,
                description=each.description,
                config=Served(server, each.name),
                input_schema=each.input_schema,
                timeout_s=server.timeout_s,
                untrusted=True,
                read_only=each.name in server.read_only,
            )
