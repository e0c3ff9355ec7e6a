"""What some definitions can reach, for whoever must decide whether to trust them."""

import re
from collections.abc import Iterable, Iterator

from heddled.authoring.bundles_arriving import Parts
from heddled.definitions.rules import Policy
from heddled.definitions.values import Delegate, Email, Http, Tool, Webhook
from heddled.policies.verdicts import covering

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
        for tool in parts.reader.version(agent.name).tools.values():
            if changes_things(tool) and not _restrain(covering(agent.policies, tool.name)):
                yield agent.name, tool


def changes_things(tool: Tool) -> bool:
    """`read_only` is only its author's word, which counts for nothing where it plainly sends."""
    config = tool.config
    posts = isinstance(config, Http) and config.method not in ("GET", "HEAD")
    sends = posts or isinstance(config, Webhook | Email)
    return sends or not (tool.read_only or isinstance(config, Delegate))


def _restrain(rules: Iterable[Policy]) -> bool:
    """Hiding values, or capping the model's costs, holds no action back."""
    return any(
        rule.deny
        or rule.approval
        or rule.rate_limit
        or rule.once_per
        or (rule.budget and rule.budget.amount)
        or rule.allow_channels is not None
        or rule.allow_callers is not None
        for rule in rules
    )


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
