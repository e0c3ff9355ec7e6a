"""What the scripted model server can be told to answer."""

import asyncio
import json
import threading
from dataclasses import KW_ONLY, dataclass


class Gate:
    """Holds answers after their first word until it is opened. Safe to use from any thread."""

    def __init__(self):
        self._changed = threading.Condition()
        self._is_open = False
        self._arrivals = 0
        self._waiting = []

    def open(self):
        with self._changed:
            self._is_open = True
            waiting, self._waiting = self._waiting, []
        for loop, event in waiting:
            if not loop.is_closed():
                loop.call_soon_threadsafe(event.set)

    def wait_reached(self, timeout=10, count=1):
        """Blocks until `count` answers have come this far, or raises TimeoutError."""
        with self._changed:
            if not self._changed.wait_for(lambda: self._arrivals >= count, timeout):
                raise TimeoutError(f"{self._arrivals} of {count} answers reached the gate.")
        return True

    async def reached(self, timeout=10, count=1):
        """`wait_reached` for a test whose own loop is making the request."""
        await asyncio.to_thread(self.wait_reached, timeout, count)

    async def hold(self):
        event = asyncio.Event()
        with self._changed:
            self._arrivals += 1
            self._changed.notify_all()
            if self._is_open:
                return
            self._waiting.append((asyncio.get_running_loop(), event))
        await event.wait()


@dataclass
class Say:
    """An answer in words.

    usage: a `Usage`, a dict in the protocol's own terms, or False to report none.
    delay: seconds before the first byte.
    finish: "stop", "length" or "refusal"; anything else is sent as it stands.
    thinking: reasoning, sent in the way of the protocol and of the service being played.
    extra: more fields for the first delta of a chat completion.
    """

    text: str
    usage: object = None
    gate: Gate | None = None
    delay: float = 0
    _: KW_ONLY
    finish: str | None = None
    thinking: str | None = None
    extra: dict | None = None
    calls: tuple = ()


class Use(Say):
    """An answer that calls tools: `(name, arguments)`, the arguments a dict or raw text."""

    def __init__(self, *calls, text="", **options):
        as_text = tuple((name, a if isinstance(a, str) else json.dumps(a)) for name, a in calls)
        super().__init__(text, calls=as_text, **options)


class Cut(Say):
    """Streams the first half of its words, then drops the connection."""


@dataclass
class Fail:
    """An error status. The body is a message, a dict to send as JSON, or bytes."""

    status: int
    headers: dict | None = None
    body: str | dict | bytes | None = None


@dataclass
class Raw:
    """A 200 with exactly this body: a list of events, a dict as plain JSON, or bytes."""

    body: list | dict | bytes
    content_type: str | None = None
