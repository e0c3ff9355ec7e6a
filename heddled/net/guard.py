"""Opens connections to the very addresses that it checked, so a name cannot change in between."""

from collections.abc import Callable, Iterable, Sequence
from ipaddress import ip_address

import httpcore2

from heddled.net.addresses import Resolver
from heddled.net.errors import NotPublic, NotSent

# How long one of a host's addresses may stay silent before the next is tried.
_PATIENCE_S = 3


class GuardedBackend(httpcore2.AsyncNetworkBackend):
    def __init__(self, resolver: Resolver, allows: Callable[[str], bool]) -> None:
        self._resolver = resolver
        self._allows = allows
        self._network = httpcore2.AnyIOBackend()

    async def connect_tcp(
        self,
        host: str,
        port: int,
        timeout: float | None = None,
        local_address: str | None = None,
        socket_options: Iterable[httpcore2.SOCKET_OPTION] | None = None,
    ) -> httpcore2.AsyncNetworkStream:
        addresses = await self._resolve(host)
        if not all(map(self._allows, addresses)):
            raise NotPublic(
                f"{host} is not on the public internet. A private address can be reached only "
                "when it is written in the action itself, and never by one that came from Jarvis."
            )
        for address in addresses[:-1]:
            try:
                return await self._network.connect_tcp(address, port, _PATIENCE_S)
            except (httpcore2.ConnectError, httpcore2.ConnectTimeout):
                continue
        return await self._network.connect_tcp(addresses[-1], port, timeout)

    async def _resolve(self, host: str) -> Sequence[str]:
        if _is_address(host):
            return [host]
        unknown = NotSent(f"No server called {host} could be found. Check the address.")
        try:
            addresses = await self._resolver(host)
        except (OSError, UnicodeError) as error:
            raise unknown from error
        if not addresses:
            raise unknown
        # IPv4 first: a network with broken IPv6 is commoner than one with none of IPv4.
        return sorted(addresses, key=lambda address: ":" in address)


def _is_address(host: str) -> bool:
    try:
        ip_address(host)
    except ValueError:
        return False
    return True
