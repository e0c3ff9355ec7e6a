"""Which actions, servers and triggers use which secret, and whether they may. Nothing is sent."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import msgspec

from heddled.definitions.catalogue import ToolEntry
from heddled.definitions.hosts import destination, is_among
from heddled.definitions.placeholders import PLACEHOLDER, SECRET_NAME
from heddled.definitions.settings import Settings
from heddled.definitions.values import (
    Agent,
    Destination,
    Email,
    Http,
    McpServer,
    Python,
    Text,
    Tool,
    Version,
    Webhook,
)
from heddled.operations.findings import Finding
from heddled.record.labels import in_words
from heddled.record.scrubbing import Scrubber

# Only a name that is written out can be seen without running the code.
_ASKED_FOR = re.compile(rf"""\.secret\(\s*(?:name\s*=\s*)?["']({SECRET_NAME})["']""".encode())
_UP_TO_THE_PATH = re.compile(r"(?:[^/]*//)?[^/?#]*")


class Use(NamedTuple):
    name: str  # of the tool, or of the agent whose server or trigger it is
    part: Tool | McpServer | Destination

    @property
    def title(self) -> str:
        if isinstance(self.part, McpServer):
            return f"{in_words(self.name)}’s MCP server {self.part.name}"
        return in_words(self.name) + ("’s trigger" if isinstance(self.part, Destination) else "")

    @property
    def page(self) -> tuple[str, ...]:
        if isinstance(self.part, McpServer):
            return "agents", self.name, "servers", self.part.name
        is_tool = isinstance(self.part, Tool)
        return ("tools", self.name) if is_tool else ("agents", self.name, "triggers")


def secret_uses(
    entries: Iterable[ToolEntry], versions: Sequence[Version] = (), agents: Iterable[Agent] = ()
) -> dict[str, list[Use]]:
    """A published version goes on needing a secret that the files no longer name."""
    tools = [entry.tool for entry in entries if entry.tool]
    tools += (tool for version in versions for tool in version.tools.values())
    parts = [Use(tool.name, tool) for tool in tools]
    for agent in (*agents, *(version.agent for version in versions)):
        places = (place for trigger in agent.triggers for place in trigger.deliver_to)
        parts += (Use(agent.name, server) for server in agent.mcp_servers)
        parts += (Use(agent.name, place) for place in places)
    uses: dict[str, list[Use]] = defaultdict(list)
    for use in parts:
        for name in _secrets_of(use.part) if isinstance(use.part, Tool) else _named_in(use.part):
            if use not in uses[name]:
                uses[name].append(use)
    return dict(uses)


def check_secret(name: str, uses: Sequence[Use], settings: Settings) -> Finding:
    if name not in settings.secrets:
        lost = "It was saved under a key that is no longer here. Enter it again."
        return Finding(False, lost if name in settings.unreadable else "It is not set.")
    if not uses:
        return Finding(True, "It can be read. No action uses it yet.")
    verdicts = [_judge(name, use.part, settings) for use in uses]
    scrubber = Scrubber(settings.sensitive_values())
    lines = tuple(
        scrubber.text(f"“{use.title}” {words}")
        for use, (_, words) in zip(uses, verdicts, strict=True)
    )
    if all(ok for ok, _ in verdicts):
        last = "Nothing was sent. To see whether the other side accepts it, test the action."
        return Finding(True, "It can be read, and its actions may use it.", (*lines, last))
    return Finding(False, "It can be read, but not every action may use it.", lines)


def _secrets_of(tool: Tool) -> set[str]:
    match config := tool.config:
        case Python():
            files = (config.handler, *config.modules)
            return {name.decode() for file in files for name in _ASKED_FOR.findall(file.content)}
        case Http() | Webhook() | Email() | Text():
            return _named_in(config)
    return set()


def _named_in(config: msgspec.Struct) -> set[str]:
    written = msgspec.json.encode(config).decode()
    return {found["secret"] for found in PLACEHOLDER.finditer(written) if found["secret"]}


def _judge(name: str, part: Tool | McpServer | Destination, settings: Settings) -> tuple[bool, str]:
    config, hosts = part.config if isinstance(part, Tool) else part, settings.hosts.get(name)
    if isinstance(config, McpServer) and config.url:
        return _judge_address(config.url, hosts, settings)
    if not isinstance(config, Http | Webhook):
        if hosts:
            return False, "is refused it: a tied secret goes only into a request to its hosts."
        return True, "may use it."
    if hosts and "host" in map(str.lower, config.headers):
        return False, "is refused it, because it sets a Host header of its own."
    oauth = config.oauth if isinstance(config, Http) else None
    if oauth is None or name not in _named_in(oauth):
        return _judge_address(config.url, hosts, settings)
    # The token that it is exchanged for is held to the same hosts.
    ok, words = _judge_address(oauth.token_url, hosts, settings)
    token_ok, token_words = _judge_address(config.url, hosts, settings, "the token")
    if ok and token_ok:
        return True, f"{words} It {token_words}"
    return False, token_words if ok else words


def _judge_address(
    url: str, hosts: tuple[str, ...] | None, settings: Settings, sent: str = "it"
) -> tuple[bool, str]:
    filled = PLACEHOLDER.sub(lambda m: settings.secrets.get(m["secret"], m[0]), url.strip())
    start = _UP_TO_THE_PATH.findall(filled)[0]
    if any(found["input"] for found in PLACEHOLDER.finditer(start)):
        if hosts:
            return True, "lets the assistant choose the host, which is checked at every call."
        return True, "lets the assistant choose the host. Tie this secret to the ones you trust."
    if (place := destination(start)) is None:
        return False, "has an address that cannot be worked out. Is one of its secrets missing?"
    host = "the host in its address" if PLACEHOLDER.match(url.strip()) else place[0]
    if hosts and not is_among(hosts, *place):
        return False, f"is refused it, because it calls {host} on port {place[1]}."
    return True, f"may send {sent} to {host}."
