"""The open connections: shared by all conversations, and closed when idle or broken."""

import asyncio
import importlib
import ssl
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from heddled.tools.mcp.targets import Target

if TYPE_CHECKING:
    from heddled.tools.mcp.link import Link


@dataclass
class _Kept:
    link: "Link"
    users: int = 0
    idle: asyncio.TimerHandle | None = None


class Links:
    def __init__(self, folder: Path, idle_s: float) -> None:
        self._folder = folder
        self._idle_s = idle_s
        self._kept: dict[Target, _Kept] = {}
        self._alive: set[Link] = set()  # those that have been dropped but not ended, too
        self._tls: ssl.SSLContext | None = None
        self._loading = asyncio.Lock()

    async def load(self) -> None:
        """The imports and the certificates take long enough to stall other conversations."""
        async with self._loading:
            if self._tls is None:
                module = await asyncio.to_thread(importlib.import_module, "heddled.tools.mcp.link")
                self._tls = await asyncio.to_thread(module.prepare)

    def has(self, target: Target) -> bool:
        return target in self._kept

    @contextmanager
    def use(self, target: Target) -> Iterator["Link"]:
        kept = self._kept.get(target) or self._open(target)
        kept.users += 1
        if kept.idle:
            kept.idle.cancel()
        try:
            yield kept.link
        finally:
            kept.users -= 1
            if not kept.users:
                self._put_down(target, kept)

    def drop(self, target: Target, link: "Link") -> None:
        """The next call gets a new one. Those under way on this one may finish."""
        kept = self._kept.get(target)
        if kept and kept.link is link:
            del self._kept[target]
            if not kept.users:
                link.close()

    async def aclose(self) -> None:
        self._kept.clear()
        for link in self._alive:
            link.close()
        await asyncio.gather(*(link.task for link in self._alive), return_exceptions=True)

    def _open(self, target: Target) -> _Kept:
        from heddled.tools.mcp.link import Link

        assert self._tls is not None
        link = Link(target, self._folder, self._tls)
        self._alive.add(link)
        link.task.add_done_callback(lambda _: self._alive.discard(link))
        kept = self._kept[target] = _Kept(link)
        return kept

    def _put_down(self, target: Target, kept: _Kept) -> None:
        if self._kept.get(target) is kept:
            loop = asyncio.get_running_loop()
            kept.idle = loop.call_later(self._idle_s, self.drop, target, kept.link)
        else:
            kept.link.close()
