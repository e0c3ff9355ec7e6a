"""Which actions use which secret, and whether each of them may. Nothing here sends anything."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence

import msgspec

from heddled.definitions.catalogue import ToolEntry
from heddled.definitions.hosts import destination, is_among
from heddled.definitions.placeholders import PLACEHOLDER, SECRET_NAME
from heddled.definitions.settings import Settings
from heddled.definitions.values import Email, Http, Python, Text, Tool, Version, Webhook
from heddled.operations.findings import Finding
from heddled.record.labels import in_words
from heddled.record.scrubbing import Scrubber

# Only a name that is written out can be seen without running the code.
_ASKED_FOR = re.compile(rf"""\.secret\(\s*(?:name\s*=\s*)?["']({SECRET_NAME})["']""".encode())
_UP_TO_THE_PATH = re.compile(r"(?:[^/]*//)?[^/?#]*")


def secret_uses(
    entries: Iterable[ToolEntry], published: Iterable[Version] = ()
) -> dict[str, list[Tool]]:
    """A published version goes on needing a secret that the files no longer name."""
    uses: dict[str, list[Tool]] = defaultdict(list)
    pinned = (tool for version in published for tool in version.tools.values())
    for tool in (*(entry.tool for entry in entries if entry.tool), *pinned):
        for name in _secrets_of(tool):
            if tool not in uses[name]:
                uses[name].append(tool)
    return dict(uses)


def check_secret(name: str, tools: Sequence[Tool], settings: Settings) -> Finding:
    if name not in settings.secrets:
        lost = "It was saved under a key that is no longer here. Enter it again."
        return Finding(False, lost if name in settings.unreadable else "It is not set.")
    if not tools:
        return Finding(True, "It can be read. No action uses it yet.")
    verdicts = [_judge(name, tool, settings) for tool in tools]
    scrubber = Scrubber(settings.sensitive_values())
    lines = tuple(
        scrubber.text(f"“{in_words(tool.name)}” {words}")
        for tool, (_, words) in zip(tools, verdicts, strict=True)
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


def _judge(name: str, tool: Tool, settings: Settings) -> tuple[bool, str]:
    config, hosts = tool.config, settings.hosts.get(name)
    if not isinstance(config, Http | Webhook):
        if hosts:
            return False, "is refused it: only a call to an API or a webhook gets a tied secret."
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
