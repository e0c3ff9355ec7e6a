"""The one way out for HTTP."""

import asyncio
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING

import msgspec

from heddled.net import addresses
from heddled.net.errors import NoAnswer, NotSent
from heddled.net.messages import Answer, Request
from heddled.record.calls import Json

if TYPE_CHECKING:
    from heddled.net.connections import Connections

MAX_ANSWER_BYTES = 10_000_000


class Outbound:
    def __init__(
        self,
        resolver: addresses.Resolver = addresses.system_resolver,
        is_public: Callable[[str], bool] = addresses.is_public,
    ) -> None:
        self._resolver = resolver
        self._is_public = is_public
        self._connections: Connections | None = None
        self._opening = asyncio.Lock()

    async def request(
        self,
        method: str,
        url: str,
        *,
        headers: Mapping[str, str] | None = None,
        json: Json = None,
        body: bytes | None = None,
        public_only: bool = False,
        changes: bool | None = None,
        timeout_s: float | None = 30,
        max_bytes: int = MAX_ANSWER_BYTES,
        on_send: Callable[[], None] = lambda: None,
        check_host: Callable[[str, int], None] | None = None,
    ) -> Answer:
        """Sends once and returns the answer, whatever its status; else `NotSent` or `NoAnswer`.

        `public_only` is for an address that the owner did not type. A request that `changes`
        something (by default any but GET and HEAD) is not sent again where a redirect asks for
        that: the redirect is the answer. `on_send` is called just before the first byte leaves.
        """
        method = method.upper()
        named = {name.lower(): value for name, value in (headers or {}).items()}
        if json is not None:
            body = msgspec.json.encode(json)
            named.setdefault("content-type", "application/json")
        if changes is None:
            changes = method not in ("GET", "HEAD")
        request = Request(method, url, named, body, public_only, changes, check_host)
        connections = self._connections or await self._open()
        sent = False

        def sending() -> None:
            nonlocal sent
            sent = True
            on_send()

        try:
            async with asyncio.timeout(timeout_s):
                return await connections.fetch(request, max_bytes, sending)
        except TimeoutError:
            if sent:
                raise NoAnswer(f"No answer came within {timeout_s:g} s.") from None
            raise NotSent(f"No connection could be made within {timeout_s:g} s.") from None

    async def aclose(self) -> None:
        if self._connections:
            await self._connections.aclose()

    async def _open(self) -> "Connections":
        def load() -> "Connections":
            from heddled.net.connections import Connections

            return Connections(self._resolver, self._is_public)

        # The imports and the certificates take long enough to stall other conversations.
        async with self._opening:
            self._connections = self._connections or await asyncio.to_thread(load)
        return self._connections
