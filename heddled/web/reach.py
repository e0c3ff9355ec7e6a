"""What some definitions can reach, for whoever must decide whether to trust them."""

import re
from collections.abc import Iterator

from heddled.authoring.bundles_arriving import Parts
from heddled.definitions.values import Email, Http, Tool, Webhook
from heddled.policies.restraint import unrestrained

# Not urlsplit: it refuses some addresses that still hold placeholders.
_HOST = re.compile(r"(?:[^/?#]*://)?(?:[^/?#]*@)?([^/?#]*)")


def hosts_of(parts: Parts) -> dict[str, list[str]]:
    """Each host or mail address as it is written, with the tools and agents that send to it."""
    found = [(place, tool.name) for tool in parts.tools for place in _places(tool)]
    for agent in parts.agents:
        found += [(_host(server.url), agent.name) for server in agent.mcp_servers if server.url]
        ends = (end for trigger in agent.triggers for end in trigger.deliver_to if end.to)
        found += [
            (_host(end.to or "") if end.way != "email" else str(end.to), agent.name) for end in ends
        ]
    hosts: dict[str, list[str]] = {}
    for place, user in dict.fromkeys(found):
        hosts.setdefault(place, []).append(user)
    return hosts


def unruled(parts: Parts) -> Iterator[tuple[str, Tool]]:
    """Each agent's tools that change something, and that no rule of that agent holds back."""
    for agent in parts.agents:
        for tool in unrestrained(parts.reader.version(agent.name)):
            yield agent.name, tool


def _places(tool: Tool) -> Iterator[str]:
    config = tool.config
    if isinstance(config, Http | Webhook):
        yield _host(config.url)
    if isinstance(config, Http) and config.oauth:
        yield _host(config.oauth.token_url)
    if isinstance(config, Email):
        yield config.to


def _host(url: str) -> str:
    found = _HOST.match(url)
    return found[1] if found and found[1] else url
