"""Working out how a request came in, so that no route needs to know of proxies.

A proxy that strips the sub-path and adds no header cannot be told from a browser on this machine.
So links always carry the sub-path, and an address is understood with it or without.
"""

import asyncio
import time
from contextlib import suppress
from dataclasses import dataclass
from ipaddress import IPv4Address, IPv6Address, ip_address
from urllib.parse import urlsplit

from litestar.types import Scope
from sqlalchemy.exc import SQLAlchemyError

from heddled.definitions.front_door import Networks, proxy_networks, sub_path
from heddled.definitions.settings import Settings
from heddled.record.errors import BadInput, Unavailable
from heddled.web.services import Services

_FRESH_FOR_S = 0.25
_PATIENCE_S = 1
_SIGNS_OF_A_PROXY = (b"x-forwarded-for", b"x-forwarded-proto", b"x-real-ip", b"forwarded", b"via")
_HEEDED = frozenset((*_SIGNS_OF_A_PROXY, b"x-forwarded-host", b"host", b"origin"))


@dataclass(frozen=True)
class Front:
    """What the owner has said stands in front."""

    root: str = ""
    https_host: str = ""  # empty unless the public address is https
    proxies: Networks = ()

    def names(self, address: str) -> bool:
        found = _ip(address) if self.proxies else None
        return found is not None and any(found in network for network in self.proxies)


@dataclass(frozen=True)
class Arrival:
    path: str  # without the sub-path
    cookie_rules: str
    proxy: str  # the address of the proxy that it seems to have come through, if any
    believed: bool  # whether the owner has named that proxy


class Entrance:
    """Keeps the settings for a moment, so that requests do not each read them."""

    def __init__(self, services: Services) -> None:
        self._services = services
        self._front = Front()
        self._read_at = float("-inf")

    async def admit(self, scope: Scope) -> None:
        if time.monotonic() - self._read_at > _FRESH_FOR_S:
            await self.refresh()
        scope["state"].update(services=self._services, entrance=self)
        scope["state"]["arrival"] = _arrive(scope, self._front)

    async def refresh(self) -> Front:
        self._read_at = time.monotonic()
        # Without a database the last reading stands, and the route says what is wrong.
        with suppress(Unavailable, SQLAlchemyError, TimeoutError):
            async with asyncio.timeout(_PATIENCE_S):
                settings = await self._services.settings()
            self._front = _front(settings)
        return self._front


def is_under(root: str, address: str) -> bool:
    return address.startswith(root) and address[len(root) : len(root) + 1] in ("", "/", "?", "#")


def usable(settings: Settings, name: str) -> str:
    """A bad environment variable counts as none here, or it would close every page."""
    try:
        return settings.get(name) or ""
    except BadInput:
        return ""


def _front(settings: Settings) -> Front:
    address = usable(settings, "public_url")
    parts = urlsplit(address.lower())
    host = parts.netloc.removesuffix(":443") if parts.scheme == "https" else ""
    return Front(sub_path(address), host, proxy_networks(usable(settings, "trusted_proxies")))


def _arrive(scope: Scope, front: Front) -> Arrival:
    """Makes `scope` say what the browser asked for, and from where."""
    headers = _heeded(scope)
    peer = scope["client"][0] if scope["client"] else ""
    proxied, believed = _seems_proxied(scope, headers, front), front.names(peer)
    if front.https_host and _seems_encrypted(headers, proxied):
        scope["scheme"] = "https"
    if believed:
        _believe(scope, headers, front)
    kept = is_under(front.root, scope["path"])
    path = (scope["path"].removeprefix(front.root) if kept else scope["path"]) or "/"
    scope["root_path"], scope["path"] = front.root, front.root + path
    # A browser that came straight to an address outside the sub-path needs its cookie there.
    cookie_path = front.root if front.root and (kept or proxied) else "/"
    rules = f"; Path={cookie_path}{'; Secure' if scope['scheme'] == 'https' else ''}"
    return Arrival(path, rules, peer if proxied else "", believed)


def _heeded(scope: Scope) -> dict[bytes, str]:
    found: dict[bytes, str] = {}
    for name, value in scope["headers"]:
        if name in _HEEDED:
            text = value.decode("latin-1")
            found[name] = f"{found[name]},{text}" if name in found else text
    return found


def _seems_proxied(scope: Scope, headers: dict[bytes, str], front: Front) -> bool:
    """Anyone can fake this, so it decides nothing but how strict their own cookies are."""
    # Heddled speaks no TLS, so whatever answers on port 443 is a proxy.
    on_443 = ":" not in front.https_host and headers.get(b"host") == (front.https_host or False)
    bare_nginx = scope["http_version"] == "1.0"  # which no browser speaks
    return on_443 or bare_nginx or any(sign in headers for sign in _SIGNS_OF_A_PROXY)


def _seems_encrypted(headers: dict[bytes, str], proxied: bool) -> bool:
    """The sign-in form names its origin, which settles it for the cookie that matters."""
    scheme = headers.get(b"origin", "").partition("://")[0]
    return scheme == "https" if scheme in ("http", "https") else proxied


def _believe(scope: Scope, headers: dict[bytes, str], front: Front) -> None:
    # Each proxy adds on the right. Left of the first stranger stands what that stranger wrote.
    for hop in reversed(headers.get(b"x-forwarded-for", "").split(",")):
        if (address := _ip(hop)) is None:
            break
        scope["client"] = (str(address), 0)
        if not front.names(hop):
            break
    if _last(headers, b"x-forwarded-proto").lower() == "https":
        scope["scheme"] = "https"
    if host := _last(headers, b"x-forwarded-host"):
        others = [(name, value) for name, value in scope["headers"] if name != b"host"]
        scope["headers"] = [*others, (b"host", host.encode("latin-1"))]


def _last(headers: dict[bytes, str], name: bytes) -> str:
    return headers.get(name, "").rpartition(",")[2].strip()


def _ip(text: str) -> IPv4Address | IPv6Address | None:
    """Some proxies add the port, and an IPv6 socket gives IPv4 addresses in its own form."""
    text = text.strip()
    if text.startswith("["):
        text = text[1:].partition("]")[0]
    elif text.count(":") == 1:
        text = text.partition(":")[0]
    try:
        address = ip_address(text)
    except ValueError:
        return None
    return (address.ipv4_mapped or address) if isinstance(address, IPv6Address) else address
