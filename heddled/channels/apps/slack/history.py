"""Direct messages sent while Heddled was away. Slack offers a message for a few minutes only."""

import logging
from collections.abc import AsyncIterator
from itertools import count

from msgspec import Struct, field, structs

from heddled.channels.apps.protocol import Line
from heddled.channels.apps.slack.api import Api
from heddled.channels.apps.slack.incoming import Message
from heddled.channels.notice import NotDelivered
from heddled.record.clock import Millis

log = logging.getLogger(__name__)

# For two clocks that differ, and a message that was still being stored.
_OVERLAP_MS = 5 * 60_000
# What somebody asked for longer ago than this should not suddenly happen.
_OLDEST_MS = 24 * 3_600_000
_MOST_WAITS = 5


class _Chat(Struct):
    id: str


class _More(Struct):
    next_cursor: str = ""


class _Page(Struct):
    channels: tuple[_Chat, ...] = ()
    messages: tuple[Message, ...] = ()
    response_metadata: _More = field(default_factory=_More)


class History:
    def __init__(self, line: Line, last_heard: Millis) -> None:
        self._api, self._clock = Api(line), line.clock
        self._oldest = max(last_heard - _OVERLAP_MS, line.clock.now() - _OLDEST_MS)

    async def chats(self) -> list[str]:
        pages = self._pages("conversations.list", types="im")
        return [chat.id async for page in pages for chat in page.channels]

    async def missed(self, chat: str) -> list[Message]:
        """Oldest first, and some may have been taken already."""
        oldest = f"{self._oldest / 1000:.6f}"
        pages = self._pages("conversations.history", channel=chat, oldest=oldest)
        newest_first = [message async for page in pages for message in page.messages]
        # It stands in the chat itself, even if replies have since made a thread of it.
        return [
            structs.replace(message, channel=chat, channel_type="im", thread_ts="", edited=None)
            for message in reversed(newest_first)
            if message.subtype != "thread_broadcast"
        ]

    async def _pages(self, method: str, **arguments: str) -> AsyncIterator[_Page]:
        cursor = ""
        while page := await self._page(method, {**arguments, "limit": "200", "cursor": cursor}):
            yield page
            if not (cursor := page.response_metadata.next_cursor):
                return

    async def _page(self, method: str, arguments: dict[str, str]) -> _Page | None:
        for waits in count():
            try:
                return await self._api.call(method, _Page, **arguments)
            except NotDelivered as refusal:
                if refusal.final:
                    log.warning("Earlier messages in Slack were not read. %s", refusal)
                    break
                if not refusal.wait_s or waits == _MOST_WAITS:
                    raise
                await self._clock.sleep(refusal.wait_s)
        return None
