"""Passes hints between the processes on one PostgreSQL database, by LISTEN and NOTIFY.

They only spare a wait: without them, polling finds every job and event, and an answer arrives
whole instead of word by word. They are sealed, since a draft can hold a hidden value.
"""

import asyncio
import base64
import logging
import selectors
import socket
import threading
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import suppress

import msgspec
import psycopg
from msgspec import structs

from heddled.record.errors import Unavailable
from heddled.record.sealing import CannotUnseal, Key
from heddled.store.feed import Hint
from heddled.store.postgres import Postgres, Raw

logger = logging.getLogger(__name__)

_CHANNEL = "heddled"
# A notification is under 8,000 bytes, after sealing and Base64.
_LONGEST_DRAFT = 600
_FULL_BYTES = 2000
_LONGEST_BACKLOG = 20_000


class Relay:
    def __init__(self, url: str, key: Key, hear: Callable[[Hint], None]) -> None:
        """`hear` is called on the loop that makes this."""
        self._database, self._key, self._hear = Postgres(url), key, hear
        self._loop = asyncio.get_running_loop()
        self._unsent: deque[Hint] = deque(maxlen=_LONGEST_BACKLOG)
        self._bell, self._ear = socket.socketpair()
        self._bell.setblocking(False)
        self._closing = threading.Event()
        self._thread = threading.Thread(target=self._work, name="heddled-relay", daemon=True)
        self._thread.start()

    def tell(self, hint: Hint) -> None:
        self._unsent.extend(_in_pieces(hint))
        self._ring()

    def close(self) -> None:
        self._closing.set()
        self._ring()
        self._thread.join()
        self._bell.close()
        self._ear.close()

    def _ring(self) -> None:
        with suppress(BlockingIOError):  # it is ringing already
            self._bell.send(b".")

    def _work(self) -> None:
        while not self._closing.is_set():
            try:
                with self._database.connect_raw() as raw:
                    self._pass_on(raw)
            except (psycopg.Error, Unavailable) as error:
                logger.debug("Hints are not being passed on: %s.", type(error).__name__)
                self._unsent.clear()
                self._closing.wait(1)

    def _pass_on(self, raw: Raw) -> None:
        raw.execute(f"SET synchronous_commit = off; LISTEN {_CHANNEL}")
        with selectors.DefaultSelector() as selector:
            for source in (self._ear, raw.fileno()):
                selector.register(source, selectors.EVENT_READ)
            while not self._closing.is_set():
                if any(ready.fileobj is self._ear for ready, _ in selector.select()):
                    self._ear.recv(65_536)
                while self._unsent:
                    raw.execute("SELECT pg_notify(%s, %s)", [_CHANNEL, self._pack()])
                    self._listen(raw)
                self._listen(raw)

    def _pack(self) -> str:
        hints, size = [], 0
        while self._unsent and size < _FULL_BYTES:
            hints.append(msgspec.Raw(msgspec.msgpack.encode(self._unsent.popleft())))
            size += len(hints[-1])
        return base64.b64encode(self._key.seal(msgspec.msgpack.encode(hints), "hints")).decode()

    def _listen(self, raw: Raw) -> None:
        while heard := list(raw.notifies(timeout=0)):
            for notice in heard:
                if notice.pid != raw.info.backend_pid:
                    self._loop.call_soon_threadsafe(self._unpack, notice.payload)

    def _unpack(self, payload: str) -> None:
        try:
            packed = self._key.unseal(base64.b64decode(payload), "hints")
        except CannotUnseal:  # from a process with another key, which says so itself
            return
        for hint in msgspec.msgpack.decode(packed, type=list[Hint]):
            self._hear(hint)


def _in_pieces(hint: Hint) -> Iterator[Hint]:
    if hint.draft is None or len(hint.draft.text) <= _LONGEST_DRAFT:
        yield hint
        return
    for at in range(0, len(hint.draft.text), _LONGEST_DRAFT):
        text, first = hint.draft.text[at : at + _LONGEST_DRAFT], at == 0
        piece = structs.replace(hint.draft, text=text, replaces=hint.draft.replaces and first)
        yield structs.replace(hint, draft=piece)
