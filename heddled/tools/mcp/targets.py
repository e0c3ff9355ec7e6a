"""Where a mount leads, with its secrets filled in."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from urllib.parse import quote

from heddled.definitions.hosts import destination
from heddled.definitions.placeholders import PLACEHOLDER
from heddled.definitions.settings import Settings
from heddled.definitions.values import McpServer
from heddled.net.errors import NotSent
from heddled.tools.ties import Ties


class TurnedAway(NotSent):
    """The server wants a token, or another one."""


@dataclass(frozen=True, repr=False)
class Address:
    url: str
    token: str | None = None


@dataclass(frozen=True, repr=False)
class Program:
    command: tuple[str, ...]
    env: tuple[tuple[str, str], ...]


Target = Address | Program


def target_of(server: McpServer, settings: Settings) -> Target:
    if server.url:
        return _address(server.url, server.token, settings)
    # A program can send a secret anywhere, so it is refused those that are tied to hosts.
    env = tuple((name, _filled(value, settings.secret)) for name, value in server.env.items())
    return Program(server.command, env)


def _address(template: str, token: str | None, settings: Settings) -> Address:
    tied = {}

    def secret(name: str) -> str:
        if hosts := settings.hosts.get(name):
            tied[name] = hosts
        return settings.secret(name, keeps_to_hosts=True).strip()

    whole = PLACEHOLDER.match(template)  # then the secret is the address, and not a part of one
    url = _filled(template, secret if whole else lambda name: quote(secret(name), safe=""))
    token = token and _filled(token, secret).removeprefix("Bearer ")
    if token and not (token.isascii() and token.isprintable()):
        raise NotSent("Its token must be one line of plain letters, digits and signs.")
    if not re.match(r"(?i)https?://", url) or (place := destination(url)) is None:
        raise NotSent("Its address is not a web address that starts with http:// or https://.")
    Ties(tied).check_host(*place)  # The SDK follows no redirect to another host.
    return Address(url, token)


def _filled(template: str, secret: Callable[[str], str]) -> str:
    return PLACEHOLDER.sub(lambda m: secret(m["secret"]) if m["secret"] else m[0], template)
