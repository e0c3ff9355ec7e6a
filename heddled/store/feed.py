"""Following a session live: its events as they are committed, and an answer as it is written."""

import asyncio
import logging
from collections import deque
from collections.abc import AsyncGenerator, Awaitable, Callable, Iterable
from typing import Any, Protocol

from msgspec import Struct, structs

from heddled.record.errors import Unavailable
from heddled.record.events import Event, ModelFailed, ModelResponded, TurnCompleted
from heddled.store import log, sessions

logger = logging.getLogger(__name__)

# How soon the commits of another process are noticed.
_POLL_S = 0.25
_PAGE = 500
_LONGEST_BACKLOG = 5000
_ENDS_A_DRAFT = (ModelResponded, ModelFailed, TurnCompleted)


class Draft(Struct, frozen=True):
    """Words of an answer that is still being written. They are never stored."""

    turn_id: str
    text: str
    # True: `text` replaces what was shown so far. False: it follows it.
    replaces: bool = False
    # The conversation hides values, and half a value cannot be found: only the asker may see it.
    private: bool = False
    after: int = 0  # the seq of the event that asked for the answer


class Hint(Struct, frozen=True):
    """What one process tells the others about a session. The log is what counts."""

    session_id: str
    seq: int = 0  # events up to here have been committed
    draft: Draft | None = None
    draft_over: bool = False


class _Reader(Protocol):
    @property
    def read(self) -> Callable[..., Awaitable[Any]]: ...


class _Follower:
    def __init__(self, after: int, drafts: bool) -> None:
        self.seq = after
        self.answered = 0  # the seq of the last answer that it has been given whole
        self.wants_drafts = drafts
        self.inbox: deque[Event | Draft] = deque()
        self.behind = False  # the database holds events that the inbox does not
        self.woken = asyncio.Event()

    def deliver(self, item: Event | Draft) -> None:
        if len(self.inbox) >= _LONGEST_BACKLOG:  # a reader that stopped reading costs no memory
            self.fall_behind()
        elif not self.behind:
            self.inbox.append(item)
            self.woken.set()

    def fall_behind(self) -> None:
        self.behind = True
        self.inbox.clear()
        self.woken.set()


class Feed:
    def __init__(self, store: _Reader) -> None:
        self._store = store
        self._followers: dict[str, set[_Follower]] = {}
        self._drafts: dict[str, tuple[Draft, list[str]]] = {}
        self._poller: asyncio.Task[None] | None = None
        self._open = True
        self.tell_others: Callable[[Hint], None] | None = None

    async def follow(
        self, session_id: str, after: int = 0, *, drafts: bool = False, caught_up: bool = False
    ) -> AsyncGenerator[Event | Draft, None]:
        """Every event past `after`, once and in order, until it is closed or hung up on.

        `caught_up` saves the first read, for a caller that has just committed event `after`.
        """
        follower = _Follower(after, drafts)
        follower.behind = not caught_up
        self._followers.setdefault(session_id, set()).add(follower)
        if self._poller is None or self._poller.done():
            self._poller = asyncio.create_task(self._poll())
        try:
            while self._open:
                for item in await self._next(session_id, follower):
                    if isinstance(item, Event) and isinstance(item.payload, _ENDS_A_DRAFT):
                        follower.answered = item.seq
                    # Words from another process can come later than the answer they are part of.
                    if isinstance(item, Event) or item.after >= follower.answered:
                        yield item
        finally:
            self._followers[session_id].discard(follower)
            if not self._followers[session_id]:
                del self._followers[session_id]

    def publish(self, events: Iterable[Event]) -> None:
        for event in events:
            for follower in self._followers.get(event.session_id, ()):
                follower.deliver(event)
            if self.tell_others:
                over = isinstance(event.payload, _ENDS_A_DRAFT)  # also a dead process's draft
                self.tell_others(Hint(event.session_id, event.seq, draft_over=over))

    def draft(self, session_id: str, draft: Draft) -> None:
        self._show(session_id, draft)
        if self.tell_others:
            self.tell_others(Hint(session_id, draft=draft))

    def end_draft(self, session_id: str) -> None:
        self._drafts.pop(session_id, None)

    def hear(self, hint: Hint) -> None:
        for follower in self._followers.get(hint.session_id, ()):
            if hint.seq > follower.seq:
                follower.fall_behind()
        if hint.draft:
            self._show(hint.session_id, hint.draft)
        if hint.draft_over:
            self.end_draft(hint.session_id)

    @property
    def is_open(self) -> bool:
        """False once it has hung up, for streams that follow something other than a session."""
        return self._open

    def hang_up(self) -> None:
        """Ends every follow, so that open streams do not hold up a stop."""
        self._open = False
        for followers in self._followers.values():
            for follower in followers:
                follower.fall_behind()

    async def aclose(self) -> None:
        if self._poller is not None:
            self._poller.cancel()
            await asyncio.wait([self._poller])

    def _show(self, session_id: str, draft: Draft) -> None:
        if draft.replaces or session_id not in self._drafts:
            self._drafts[session_id] = (draft, [])
        self._drafts[session_id][1].append(draft.text)
        for follower in self._followers.get(session_id, ()):
            if follower.wants_drafts:
                follower.deliver(draft)

    async def _next(self, session_id: str, follower: _Follower) -> list[Event | Draft]:
        while not (follower.behind or follower.inbox):
            follower.woken.clear()
            await follower.woken.wait()
        if follower.behind:
            return await self._catch_up(session_id, follower)
        item = follower.inbox.popleft()
        if isinstance(item, Draft):
            return [item]
        if item.seq == follower.seq + 1:
            follower.seq = item.seq
            return [item]
        if item.seq > follower.seq:  # another process wrote the ones between
            follower.fall_behind()
        return []

    async def _catch_up(self, session_id: str, follower: _Follower) -> list[Event | Draft]:
        # The draft is taken at the moment the inbox reopens, so no word is missed or doubled.
        follower.behind = False
        if follower.wants_drafts and session_id in self._drafts:
            first, words = self._drafts[session_id]
            follower.inbox.append(structs.replace(first, text="".join(words), replaces=True))
        events = await self._store.read(log.read, session_id, follower.seq, _PAGE)
        if events:
            follower.seq = events[-1].seq
            _drop_outdated(follower)
        if len(events) == _PAGE:
            follower.fall_behind()
        return list(events)

    async def _poll(self) -> None:
        while self._followers:
            await asyncio.sleep(_POLL_S)
            try:
                latest = await self._store.read(sessions.last_seqs, list(self._followers))
            except Unavailable as error:
                logger.warning("%s", error)
                continue
            for session_id, seq in latest.items():
                for follower in self._followers.get(session_id, ()):
                    if seq > follower.seq and not follower.inbox:
                        follower.fall_behind()


def _drop_outdated(follower: _Follower) -> None:
    """Words that came before an event that has now been read must not be shown after it."""
    seen = [
        index
        for index, item in enumerate(follower.inbox)
        if isinstance(item, Event) and item.seq <= follower.seq
    ]
    for _ in range(seen[-1] + 1 if seen else 0):
        follower.inbox.popleft()
