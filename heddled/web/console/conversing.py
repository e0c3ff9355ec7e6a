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

from heddled.record.errors import Conflict, HeddledError, NotFound
from heddled.record.sealing import hash_token
from heddled.store import log, sessions, turns
from heddled.store.sessions import Session
from heddled.turns.answers import for_the_asker, wait_for_answer
from heddled.turns.files import written_by
from heddled.turns.inbox import Incoming
from heddled.web.console.downloads import download
from heddled.web.console.live import live_fragments
from heddled.web.console.transcript import Transcript, Turn, as_the_asker_sees, read_page
from heddled.web.console.uploads import uploads
from heddled.web.failures import status_of
from heddled.web.rendering import Page, from_script, page, redirect, url
from heddled.web.sse import event_stream, resume_after
from heddled.web.visit import Visit, whole_number
from heddled.workspace.attachments import MOST_FILES, Upload, with_files
from heddled.workspace.folder import Workspace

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
        if origin != (name, cls.channel, request.who.name) or session.parent:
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

    @property
    def practising(self) -> bool:
        return False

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
            files = await uploads(request, MOST_FILES)
            seq, _, choice = (await request.field("choice")).partition(" ")
            answers = whole_number("choice", seq, least=1) if choice else None
            message = await self.attach(choice or text, files) if files else choice or text
            turn = await self.accept(replace(await self._incoming(message), answers=answers))
        except HeddledError as error:
            if from_script(request):
                raise
            return await self.show(status_of(error), text, str(error))
        session = await request.services.store.read(sessions.get, turn.session_id)
        begun = replace(self, session=session)
        if from_script(request):
            return Response({**begun._addresses()._asdict(), "key": _new_key()})
        return await begun.once_settled(turn)

    async def attach(self, text: str, files: list[Upload]) -> str:
        # Practice leaves the folder as it is.
        return await with_files(text, files, None if self.practising else await self._workspace())

    async def hand_over(self, step: str) -> Stream:
        """What that step wrote, and not what anyone has put under the same name since."""
        engine, after = self.request.services.engine, whole_number("step", step, least=1) - 1
        for event in await engine.store.read(log.read, self.id, after, 1):
            file = written_by(await for_the_asker(engine, self.id, event.payload))
            with suppress(HeddledError):  # its words may say where the folder is
                if file and (workspace := await self._workspace()):
                    found = await asyncio.to_thread(workspace.open_version, file.path, file.version)
                    return download(found, file.path)
        raise NotFound("That file is no longer there as it was written. Ask for it again.")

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
        shown = await as_the_asker_sees(self.request.services.engine, self.id, shown)
        for turn in shown:
            turn.downloads = tuple(
                replace(each, address=self.address("files", str(each.seq)))
                for each in turn.downloads
            )
        return shown

    async def _workspace(self) -> Workspace | None:
        services = self.request.services
        folder = (await services.engine.versions.current(self.name, self.env)).agent.workspace
        if folder is None:
            return None
        clock = services.engine.clock
        return await asyncio.to_thread(Workspace, services.home, self.name, folder, clock)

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
