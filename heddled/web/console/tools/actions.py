"""An action as its pages show it: what it is, who uses it, and what it still lacks."""

import asyncio
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

import msgspec

from heddled.definitions.catalogue import ToolEntry
from heddled.definitions.decoding import decode
from heddled.definitions.placeholders import PLACEHOLDER, SECRET_NAME
from heddled.definitions.problems import Problem, quoted
from heddled.definitions.settings import Settings
from heddled.definitions.values import Email, Fixed, Http, Lookup, Python, Tool, Webhook
from heddled.record.errors import NotFound
from heddled.tools.sandbox import Protection
from heddled.web.console.dependents import Dependent, dependents_of
from heddled.web.console.files import address_of
from heddled.web.console.tools.kinds import Kind, kind_of
from heddled.web.visit import Visit

# The form's script uses it too, so it keeps to what Python and JavaScript read alike.
LIKE_A_KEY = (
    r"(bearer|basic|token) +[\w.~+/=-]{12}"
    r"|(key|token|secret|password|signature|auth)[\w-]{0,20} ?[=:] ?[\w.~+/-]{12}"
    r"|\b[spr]k[-_](live|test|proj|ant)[-_][\w-]{8}|\b(ghp_|xox[bp]-|AKIA)\w{8}"
    r"|://[^/\s:@]{1,80}:[^/\s@]{1,200}@|hooks\.slack\.com/services/\w"
)
_SECRET_IN_CODE = re.compile(rf"""ctx\.secret\(\s*["']({SECRET_NAME})["']\s*\)""")


@dataclass(frozen=True)
class Action:
    name: str
    address: str
    tool: Tool | None
    problems: Sequence[Problem]
    users: Sequence[str]
    missing_secrets: Sequence[str]
    lacks_mail: bool
    dependents: Sequence[Dependent] = ()  # `users` with their rules, on its own pages
    protection: Protection | None = None  # of Python from Jarvis, on its own pages

    @property
    def kind(self) -> Kind | None:
        return kind_of(self.tool) if self.tool else None

    @property
    def holds_a_key(self) -> bool:
        config = self.tool and self.tool.config
        if not isinstance(config, Http | Webhook):
            return False
        pairs = [*config.headers.items(), *getattr(config, "query", {}).items()]
        pairs += (getattr(config, "form", None) or {}).items()
        return looks_like_a_key("\n".join([config.url, *map(": ".join, pairs)]))


def looks_like_a_key(text: str) -> bool:
    return re.search(LIKE_A_KEY, PLACEHOLDER.sub(" ", text), re.IGNORECASE) is not None


async def every_action(request: Visit) -> list[Action]:
    services = request.services
    entries = await asyncio.to_thread(services.catalogue.tools)
    agents = await asyncio.to_thread(services.catalogue.agents)
    settings = await services.settings()

    async def users(name: str) -> list[str]:
        # What a broken assistant mounts takes a closer look at its file.
        if not all(each.version for each in agents):
            return await services.author.dependents("tool", name)
        return [each.name for each in agents if each.version and name in each.version.agent.tools]

    return [_action(request, entry, await users(entry.name), settings) for entry in entries]


async def action_named(request: Visit, name: str) -> Action:
    """Finds a broken one too."""
    services = request.services
    try:
        loaded = await asyncio.to_thread(services.catalogue.load_tool, name)
    except NotFound:
        raise NotFound(f"There is no action called {quoted(name)}.") from None
    entry = ToolEntry(name, loaded.file, loaded.value, loaded.problems)
    settings = await services.settings()
    dependents = await dependents_of(request, "tool", name)
    action = _action(request, entry, [each.name for each in dependents], settings)
    sandboxed = entry.tool and entry.tool.from_jarvis and isinstance(entry.tool.config, Python)
    protection = await services.jarvis.sandbox.protection(settings) if sandboxed else None
    return replace(action, dependents=dependents, protection=protection)


def _action(request: Visit, entry: ToolEntry, users: list[str], settings: Settings) -> Action:
    tool = entry.tool
    needed = dict.fromkeys(_secrets_of(tool) if tool else ())
    return Action(
        name=entry.name,
        address=address_of(request, "tool", entry.name),
        tool=tool,
        problems=entry.problems,
        users=users,
        missing_secrets=[name for name in needed if name not in settings.secrets],
        lacks_mail=bool(tool and isinstance(tool.config, Email) and not settings.get("smtp_host")),
    )


def _secrets_of(tool: Tool) -> list[str]:
    config = tool.config
    if isinstance(config, Lookup | Fixed) or (tool.from_jarvis and isinstance(config, Python)):
        return []
    if isinstance(config, Python):
        return _SECRET_IN_CODE.findall(re.sub(r"(?m)^\s*#.*", "", decode(config.handler.content)))
    written = msgspec.json.encode(config).decode()
    return [match["secret"] for match in PLACEHOLDER.finditer(written) if match["secret"]]
