"""Chat pages: an assistant for colleagues, with nothing of what it does behind the scenes."""

from dataclasses import dataclass, replace
from functools import partial

from litestar import get, post
from litestar.params import FromPath
from litestar.response import Stream

from heddled.definitions.problems import InvalidDefinition
from heddled.definitions.values import Version
from heddled.record.account import Line
from heddled.record.errors import Conflict, HeddledError, NotFound
from heddled.record.labels import in_words
from heddled.record.limits import message_text
from heddled.store import pauses, sessions, turns
from heddled.store.sessions import Search
from heddled.turns.inbox import Incoming, may_chat
from heddled.turns.joining import QuestionClosed, without_steer
from heddled.web.access import PEOPLE
from heddled.web.console.conversing import Conversation
from heddled.web.console.transcript import Talk, Turn
from heddled.web.rendering import Page, fragment, page
from heddled.web.times import when
from heddled.web.visit import Visit
from heddled.workspace.attachments import Upload
from heddled.workspace.roots import UnusableFolder

_NEW = "/chat/{name:str}"
_BEGUN = "/chat/{name:str}/{session_id:str}"
_LISTED = 50
_STOPPED = Line("stopped", "Stopped before it had finished.")
_FAILED = Line("note", "It could not finish this. Whoever looks after it can see why.")


@dataclass(frozen=True)
class Chat(Conversation):
    channel = "chat"
    env = "prod"
    template = "chat/page.html"

    @property
    def root(self) -> tuple[str, ...]:
        return ("chat", self.name)

    async def accept(self, incoming: Incoming) -> turns.Turn:
        without_steer(message_text(incoming.text))  # these refusals are about what they did
        try:
            return await super().accept(incoming)
        except QuestionClosed:
            raise
        except HeddledError as error:
            raise self._unavailable() from error

    async def attach(self, text: str, files: list[Upload]) -> str:
        try:
            return await super().attach(text, files)
        except (UnusableFolder, InvalidDefinition) as error:
            raise self._unavailable() from error

    def _unavailable(self) -> Conflict:
        return Conflict(f"{in_words(self.name)} is unavailable right now.")

    def _shown(self, turn: Turn) -> Turn:
        is_answered = turn.state == "done" and not turn.error
        address = self.address("not-right", turn.id) if is_answered else ""
        return replace(_without_the_workings(turn), not_right=address)

    async def values(self, shown: list[Turn]) -> dict[str, object]:
        request, version = self.request, await _version_for(self.request, self.name)
        older = request.query_params.get("older")
        own = Search(
            self.name, None, self.channel, request.who.name, before=older, limit=_LISTED, top=True
        )
        found, paused = await request.services.store.read(
            lambda conn: (sessions.find(conn, own), pauses.every(conn))
        )
        return {
            "name": self.name,
            "description": version.agent.description if version else "",
            "commands": version.commands if version else (),
            "unavailable": version is None or self.name in paused,
            "turns": [self._shown(turn) for turn in shown],
            # An answer that comes days later brings its conversation back to the top.
            "listed": sorted(found, key=lambda session: -session.updated_at),
            "older": found[-1].id if len(found) == _LISTED else None,
        }

    async def draw(self, changed: list[Turn], told: int) -> str:
        engine = self.request.services.engine
        session, settings = await engine.store.read(
            lambda conn: (sessions.get(conn, self.id), engine.vault.load(conn))
        )
        moment = partial(when, now=engine.clock.now(), zone=settings.timezone())
        shown = [self._shown(turn) for turn in changed]
        return fragment("chat/pieces.html", "changes", shown, session, self.address(), moment)


@get("/chat", access=PEOPLE)
async def list_chats(request: Visit) -> Page:
    live = await request.services.store.read(request.services.engine.versions.all_live)
    agents = [version.agent for version in live.values() if version]
    return await page(
        request,
        "chat/list.html",
        assistants=[agent for agent in agents if may_chat(agent, request.who.name)],
        paused=await request.services.store.read(pauses.every),
    )


@get(_NEW, access=PEOPLE)
async def show_new_chat(request: Visit, name: FromPath[str]) -> Page:
    return await (await open_chat(request, name)).show()


@get(_BEGUN, access=PEOPLE)
async def show_chat(request: Visit, name: FromPath[str], session_id: FromPath[str]) -> Page:
    return await (await open_chat(request, name, session_id)).show()


@post(_NEW, access=PEOPLE, status_code=200)
async def begin_chat(request: Visit, name: FromPath[str]) -> Page:
    return await (await open_chat(request, name)).send()


@post(_BEGUN, access=PEOPLE, status_code=200)
async def carry_on_chat(request: Visit, name: FromPath[str], session_id: FromPath[str]) -> Page:
    return await (await open_chat(request, name, session_id)).send()


@post(f"{_BEGUN}/stop", access=PEOPLE, status_code=200)
async def stop_chat(request: Visit, name: FromPath[str], session_id: FromPath[str]) -> Page:
    return await (await open_chat(request, name, session_id)).stop()


@get(f"{_BEGUN}/stream", access=PEOPLE)
async def follow_chat(request: Visit, name: FromPath[str], session_id: FromPath[str]) -> Stream:
    return (await open_chat(request, name, session_id)).follow()


@get(f"{_BEGUN}/files/{{step:str}}", access=PEOPLE)
async def download_from_chat(
    request: Visit, name: FromPath[str], session_id: FromPath[str], step: FromPath[str]
) -> Stream:
    return await (await open_chat(request, name, session_id)).hand_over(step)


async def open_chat(request: Visit, name: str, session_id: str | None = None) -> Chat:
    await _version_for(request, name)
    return await Chat.open(request, name, session_id)


async def _version_for(request: Visit, name: str) -> Version | None:
    """None while its files have an error: nobody can then send it anything."""
    # The same words whether it is not there or not theirs, and no suggestion of another name.
    closed = NotFound("There is no chat for you at this address.")
    try:
        version = await request.services.engine.versions.current(name, "prod")
    except InvalidDefinition:
        return None
    except NotFound:
        raise closed from None
    if not may_chat(version.agent, request.who.name):
        raise closed
    return version


def _without_the_workings(turn: Turn) -> Turn:
    """Built afresh from what may be shown, so that nothing new in a turn shows by default."""
    parts: list[str | Line | Talk] = [p for p in turn.parts if isinstance(p, str | Talk)]
    if turn.error:
        parts.append(_STOPPED if turn.error == "cancelled" else _FAILED)
    return Turn(
        turn.id,
        turn.question,
        turn.state,
        parts,
        turn.draft,
        told_to_wait=turn.told_to_wait,
        downloads=turn.downloads,
        citations=turn.citations,
    )


ROUTES = [
    list_chats,
    show_new_chat,
    show_chat,
    begin_chat,
    carry_on_chat,
    stop_chat,
    follow_chat,
    download_from_chat,
]
