"""A person's own conversation with an assistant: sending, stopping, following and showing it.

Try it and the chat pages are the two kinds. Each says who may come in and what they are shown.
"""

import asyncio
import secrets
from abc import ABC, abstractmethod
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import ClassVar, NamedTuple, Self

from litestar import Response
from litestar.response import Stream

from heddled.record.errors import Conflict, HeddledError
from heddled.record.sealing import hash_token
from heddled.store import sessions, turns
from heddled.store.sessions import Session
from heddled.turns.answers import wait_for_answer
from heddled.turns.inbox import Incoming
from heddled.web.console.live import live_fragments
from heddled.web.console.transcript import Transcript, Turn, as_the_asker_sees, read_page
from heddled.web.failures import status_of
from heddled.web.rendering import Page, from_script, page, redirect, url
from heddled.web.sse import event_stream, resume_after
from heddled.web.visit import Visit

# How long a form sent without JavaScript waits, in the hope of coming back with the answer.
_PLAIN_WAIT_S = 10


class Addresses(NamedTuple):
    page: str
    stream: str = ""
    stop: str = ""
    earlier: str = ""


@dataclass(frozen=True)
class Conversation(ABC):
    request: Visit
    name: str
    session: Session | None = None  # None until its first message

    channel: ClassVar[str]
    env: ClassVar[str]
    template: ClassVar[str]

    @classmethod
    async def open(cls, request: Visit, name: str, session_id: str | None = None) -> Self:
        if session_id is None:
            return cls(request, name)
        session = await request.services.store.read(sessions.get, session_id)
        origin = (session.agent, session.channel, session.caller)
        if origin != (name, cls.channel, request.who.name):
            raise sessions.missing(session_id)
        return cls(request, name, session)

    @property
    @abstractmethod
    def root(self) -> tuple[str, ...]:
        """The address at which a new conversation begins."""

    @abstractmethod
    async def values(self, shown: list[Turn]) -> dict[str, object]:
        """What its template needs, `turns` included."""

    @abstractmethod
    async def draw(self, changed: list[Turn], told: int) -> str:
        """The fragments that a page lacks when it has seen every event up to `told`."""

    @property
    def id(self) -> str:
        assert self.session is not None
        return self.session.id

    def address(self, *rest: str, **query: int | None) -> str:
        here = (*self.root, self.session.id) if self.session else self.root
        return url(self.request, *here, *rest, **query)

    async def show(self, status: int = 200, typed: str = "", error: str = "") -> Page:
        request, transcript = self.request, Transcript()
        before = request.number("before", 0) if self.session else 0
        shown = []
        if self.session:
            transcript = await request.services.store.read(read_page, self.id, before or None)
            shown = await self._with_real_values(list(transcript.turns.values()))
        return await page(
            request,
            self.template,
            status,
            session=self.session,
            transcript=transcript,
            looking_back=bool(before),
            addresses=self._addresses(transcript.since),
            key=_new_key(),
            typed=typed,
            error=error,
            **await self.values(shown),
        )

    async def send(self) -> Page:
        request, text = self.request, await self.request.field("text")
        try:
            turn = await self.accept(await self._incoming(text))
        except HeddledError as error:
            if from_script(request):
                raise
            return await self.show(status_of(error), text, str(error))
        session = await request.services.store.read(sessions.get, turn.session_id)
        begun = replace(self, session=session)
        if from_script(request):
            return Response({**begun._addresses()._asdict(), "key": _new_key()})
        return await begun.once_settled(turn)

    async def accept(self, incoming: Incoming) -> turns.Turn:
        return await self.request.services.inbox.accept(incoming)

    async def once_settled(self, turn: turns.Turn) -> Page:
        with suppress(TimeoutError):
            answer = wait_for_answer(self.request.services.engine, turn)
            await asyncio.wait_for(answer, _PLAIN_WAIT_S)
        return redirect(f"{self.address()}#turn-{turn.id}")

    async def stop(self) -> Page:
        request, turn_id = self.request, await self.request.field("turn_id") or None
        with suppress(Conflict):  # it finished by itself a moment before the click
            await request.services.inbox.cancel(self.id, request.who.name, turn_id)
        return Response({"ok": True}) if from_script(request) else redirect(self.address())

    def follow(self) -> Stream:
        async def draw(changed: list[Turn], told: int) -> str:
            return await self.draw(await self._with_real_values(changed), told)

        request, since = self.request, self.request.number("since", 0)
        feed, after = request.services.store.feed, resume_after(request)
        return event_stream(request, live_fragments(feed, self.id, draw, since, after))

    async def _incoming(self, text: str) -> Incoming:
        # The same form with the same words is a double submit. With others it is a new message.
        form_key = await self.request.field("key")
        key = hash_token(f"{form_key}\n{text}") if form_key else None
        session_id, caller = self.session.id if self.session else None, self.request.who.name
        return Incoming(self.name, text, self.channel, caller, self.env, session_id, key)

    async def _with_real_values(self, shown: list[Turn]) -> list[Turn]:
        return await as_the_asker_sees(self.request.services.engine, self.id, shown)

    def _addresses(self, since: int = 0) -> Addresses:
        if self.session is None:
            return Addresses(self.address())
        return Addresses(
            page=self.address(),
            stream=self.address("stream", since=since or None),
            stop=self.address("stop"),
            earlier=self.address(before=since) if since else "",
        )


def _new_key() -> str:
    return secrets.token_urlsafe(16)
