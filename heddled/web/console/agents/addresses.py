"""An assistant's addresses, and what to paste into the programs that use them."""

import json
import shlex
from contextlib import suppress
from dataclasses import dataclass

from heddled.definitions.values import Agent
from heddled.record.calls import Json
from heddled.turns.versions import VersionUnusable
from heddled.web.console.people.addresses import own_address
from heddled.web.visit import Visit

_SIGNED_IN = "Bearer YOUR_KEY"


@dataclass(frozen=True)
class SetUp:
    client: str
    where: str
    text: str


@dataclass(frozen=True)
class Addresses:
    chat_page: str
    webhook: str
    example_request: str
    openai: str
    mcp: str
    mcp_clients: tuple[SetUp, ...]
    published: Agent | None  # in prod: then it, and not the files, says which are open


async def addresses_of(request: Visit, name: str) -> Addresses:
    home = await own_address(request)
    webhook, mcp = f"{home}/api/agents/{name}/webhook", f"{home}/mcp/{name}"
    example = _example_request(webhook, request.who.name)
    apps, prod = _set_up(name, mcp), await _in_prod(request, name)
    return Addresses(f"{home}/chat/{name}", webhook, example, f"{home}/v1", mcp, apps, prod)


async def _in_prod(request: Visit, name: str) -> Agent | None:
    engine = request.services.engine
    with suppress(VersionUnusable):  # the page's banner says so
        if version := await engine.store.read(engine.versions.published, name, "prod"):
            return version.agent
    return None


def _example_request(address: str, username: str) -> str:
    return _command(
        ("curl", address),
        ("-H", f"Authorization: Bearer {username}:YOUR_PASSWORD"),
        ("-H", "Content-Type: application/json"),
        ("-d", '{"text": "Hello", "sync": true}'),
    )


def _set_up(name: str, address: str) -> tuple[SetUp, ...]:
    remote = {"url": address, "headers": {"Authorization": _SIGNED_IN}}
    adding = ("claude", "mcp", "add", "--transport", "http", name, address)
    return (
        SetUp(
            "Claude Code",
            "Run this in a terminal.",
            _command(adding, ("--header", f"Authorization: {_SIGNED_IN}")),
        ),
        SetUp(
            "Claude Desktop",
            "Add this to claude_desktop_config.json, under Settings and then Developer, and "
            "restart the app. It needs Node.js.",
            _file("mcpServers", name, _bridged(address)),
        ),
        SetUp("Cursor", "Add this to ~/.cursor/mcp.json.", _file("mcpServers", name, remote)),
        SetUp(
            "VS Code",
            "Add this to the file that the command “MCP: Open User Configuration” opens.",
            _file("servers", name, {"type": "http", **remote}),
        ),
    )


def _bridged(address: str) -> dict[str, Json]:
    """Claude Desktop's file names only commands, and on Windows splits an argument at a space."""
    plain = ["--allow-http"] if address.startswith("http:") else []
    arguments = ["-y", "mcp-remote", address, *plain, "--header", "Authorization:${HEDDLED_AUTH}"]
    return {"command": "npx", "args": arguments, "env": {"HEDDLED_AUTH": _SIGNED_IN}}


def _command(*lines: tuple[str, ...]) -> str:
    return " \\\n  ".join(map(shlex.join, lines))


def _file(section: str, name: str, server: dict[str, Json]) -> str:
    return json.dumps({section: {name: server}}, indent=2)
