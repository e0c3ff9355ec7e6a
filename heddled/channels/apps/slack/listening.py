"""Socket Mode. An envelope is acknowledged once it is stored, so Slack offers any other again."""

import asyncio
import logging
from collections import defaultdict
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import replace

import aiohttp
import httpx2
import msgspec
from msgspec import Struct

from heddled.channels.apps.protocol import Line, Take
from heddled.channels.apps.slack.api import Api
from heddled.channels.apps.slack.history import History
from heddled.channels.apps.slack.incoming import Click, Message, Reader
from heddled.channels.notice import NotDelivered

log = logging.getLogger(__name__)

Socket = aiohttp.ClientWebSocketResponse

_CONNECT_S = 15
_PING_S = 20
# How often the cursor notes that Heddled is still listening.
_MARK_S = 60


class Opened(Struct):
    url: str


class _Envelope(Struct):
    type: str = ""
    envelope_id: str = ""
    reason: str = ""
    payload: msgspec.Raw = msgspec.Raw(b"{}")


class _Event(Struct):
    event: Message


class Listener:
    """The cursor is the last moment up to which no direct message was missed."""

    def __init__(self, line: Line, cursor: str | None, take: Take) -> None:
        self._line, self._take = line, take
        self._api, self._reader = Api(line), Reader(line)
        self._history = History(line, int(cursor)) if cursor else None
        self._caught_up: set[str] = set()
        # A chat's messages are taken in order, and its download holds up no other chat.
        self._turns: defaultdict[str, asyncio.Lock] = defaultdict(asyncio.Lock)
        self._greeted = asyncio.Event()
        self._tasks = asyncio.TaskGroup()

    async def run(self) -> None:
        try:
            async with self._tasks:
                self._tasks.create_task(self._keep_up())
                while True:
                    # Slack warns before it hangs up, so the next connection overlaps the last.
                    expiring = asyncio.Event()
                    self._tasks.create_task(self._hear(expiring))
                    await expiring.wait()
        except ExceptionGroup as failures:
            raise failures.exceptions[0] from None

    async def _hear(self, expiring: asyncio.Event) -> None:
        async with self._connected() as socket:
            async for frame in socket:
                if frame.type is not aiohttp.WSMsgType.TEXT:
                    continue
                envelope = _envelope(frame.data)
                if envelope.type == "hello":
                    self._greeted.set()
                elif envelope.reason == "link_disabled":
                    raise NotDelivered("Socket Mode is off. Switch it on in the Slack app.")
                elif envelope.type == "disconnect":
                    expiring.set()
                elif envelope.envelope_id:
                    self._tasks.create_task(self._settle(envelope, socket))
        if not expiring.is_set():
            raise NotDelivered("The connection to Slack was lost.")

    @asynccontextmanager
    async def _connected(self) -> AsyncIterator[Socket]:
        url = self._api.own((await self._api.call("apps.connections.open", Opened)).url)
        tls = await asyncio.to_thread(httpx2.create_ssl_context) if url[:4] == "wss:" else True
        async with aiohttp.ClientSession() as session:
            try:
                async with asyncio.timeout(_CONNECT_S):
                    socket = await session.ws_connect(url, heartbeat=_PING_S, ssl=tls)
            except (aiohttp.ClientError, OSError):
                # Not in the error's own words, which hold the address and its ticket.
                raise NotDelivered(
                    "No connection to Slack could be made. A firewall must let WebSockets out."
                ) from None
            yield socket

    async def _settle(self, envelope: _Envelope, socket: Socket) -> None:
        match _content(envelope):
            case Message() as message if self._reader.is_for_the_bot(message):
                async with self._turns[message.channel]:
                    if message.channel_type == "im":
                        await self._catch_up(message.channel)
                    await self._take([await self._reader.said(message)], None)
            case Click() as click:
                await self._take(self._reader.pressed(click), None)
        # If the connection has gone, it comes again on the next and is known by then.
        with suppress(aiohttp.ClientError, ConnectionError):
            await socket.send_json({"envelope_id": envelope.envelope_id})

    async def _keep_up(self) -> None:
        await self._greeted.wait()
        if self._history:
            await self._take([], None)
            for chat in await self._history.chats():
                async with self._turns[chat]:
                    await self._catch_up(chat)
            self._history = None
        while True:
            await self._take([], str(self._line.clock.now()))
            await asyncio.sleep(_MARK_S)

    async def _catch_up(self, chat: str) -> None:
        if self._history and chat not in self._caught_up:
            wanted = filter(self._reader.is_for_the_bot, await self._history.missed(chat))
            missed = [
                replace(await self._reader.said(each), from_history=int(float(each.ts) * 1000))
                for each in wanted
            ]
            # What came before a code was a stranger's, and being linked now must not revive it.
            codes = [n for n, said in enumerate(missed) if said.text.lower().startswith("/link ")]
            if missed:
                await self._take(missed[max(codes, default=0) :], None)
            self._caught_up.add(chat)


def _envelope(frame: str) -> _Envelope:
    try:
        return msgspec.json.decode(frame, type=_Envelope)
    except msgspec.DecodeError as error:
        log.warning("Slack sent something that is not an envelope: %s", error)
        return _Envelope()


def _content(envelope: _Envelope) -> Message | Click | None:
    """None for the rest of what an app can subscribe to, which is acknowledged and left."""
    try:
        if envelope.type == "events_api":
            return msgspec.json.decode(envelope.payload, type=_Event).event
        if envelope.type == "interactive":
            return msgspec.json.decode(envelope.payload, type=Click)
    except msgspec.DecodeError as error:
        log.info("Slack sent something that is neither a message nor a click: %s", error)
    return None
