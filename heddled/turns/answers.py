"""How a turn went, for whoever sent its message."""

from collections.abc import AsyncIterator, Iterable
from contextlib import aclosing
from typing import TypeVar

from msgspec import Struct
from sqlalchemy import Connection

from heddled.record.events import (
    ApprovalResolved,
    ErrorRaised,
    Event,
    MessageSent,
    QuestionAnswered,
    Status,
    TurnCompleted,
    TurnResumed,
    TurnStarted,
    TurnWaiting,
)
from heddled.record.redaction import holds_marker
from heddled.store import log, sealed, sessions
from heddled.store.feed import Draft
from heddled.store.turns import Turn
from heddled.turns.engine import Engine

T = TypeVar("T")
# Each ends a wait, for the messages that are queued behind it too.
_GOES_ON = (ApprovalResolved, QuestionAnswered, TurnResumed)


class Answer(Struct):
    session_id: str
    turn_id: str
    status: Status = "queued"
    reply: str | None = None
    error: str | None = None

    @property
    def settled(self) -> bool:
        """Nothing more will happen by itself."""
        return self.status not in ("queued", "running")

    def take_in(self, event: Event) -> None:
        own = event.turn_id == self.turn_id
        match event.payload:
            case payload if isinstance(payload, _GOES_ON) and self.status.startswith("waiting"):
                self.status, self.reply = "running" if own else "queued", None
            case _ if not own:
                pass
            case TurnStarted():
                self.status = "running"
            case TurnWaiting(text=text, status=waits):
                self.status, self.reply = waits, text
            case MessageSent(text=text):
                self.reply = text
            case ErrorRaised(message=message):
                self.error = message
            case TurnCompleted(status=status):
                self.status = status


def answers_of(events: Iterable[Event]) -> list[Answer]:
    answers: dict[str, Answer] = {}
    for event in events:
        own = answers.setdefault(event.turn_id, Answer(event.session_id, event.turn_id))
        for_all = isinstance(event.payload, _GOES_ON)
        for answer in answers.values() if for_all else [own]:
            answer.take_in(event)
    return list(answers.values())


async def for_the_asker(engine: Engine, session_id: str, value: T) -> T:
    """A payload, an answer or a text with its real values. Only whoever asked may be shown it."""
    if not holds_marker(value):
        return value

    def reveal(conn: Connection) -> T:
        session = sessions.get(conn, session_id)
        return sealed.redactor_for(conn, engine.vault.key, session).reveal(value)

    return await engine.store.read(reveal)


class Watch:
    """Follows one turn. `answer` is how it stands, with markers for what is hidden."""

    def __init__(self, engine: Engine, turn: Turn) -> None:
        # A message that has joined a turn is followed from the middle, past that turn's start.
        running = turn.status == "running"
        self.answer = Answer(turn.session_id, turn.id, "running" if running else "queued")
        self._engine = engine
        self._turn = turn
        self._seq = turn.first_seq

    async def catch_up(self) -> None:
        if self._turn.status != "queued":
            for event in await self._engine.store.read(log.read, self._turn.session_id, self._seq):
                self._take_in(event)

    async def news(self, *, drafts: bool = False) -> AsyncIterator[Event | Draft]:
        """What happens in the turn from now until it settles."""
        await self.catch_up()
        if self.answer.settled:
            return
        feed, turn = self._engine.store.feed, self._turn
        news = feed.follow(turn.session_id, self._seq, drafts=drafts, caught_up=True)
        async with aclosing(news):
            async for item in news:
                if isinstance(item, Event):
                    self._take_in(item)
                if item.turn_id == turn.id:
                    yield item
                if self.answer.settled:
                    return

    def _take_in(self, event: Event) -> None:
        self._seq = event.seq
        self.answer.take_in(event)


async def answer_so_far(engine: Engine, turn: Turn) -> Answer:
    watch = Watch(engine, turn)
    await watch.catch_up()
    return await for_the_asker(engine, turn.session_id, watch.answer)


async def wait_for_answer(engine: Engine, turn: Turn) -> Answer:
    """Comes back unsettled only when Heddled is stopping."""
    watch = Watch(engine, turn)
    async for _ in watch.news():
        pass
    return await for_the_asker(engine, turn.session_id, watch.answer)
