"""How a turn went, for whoever sent its message."""

from collections.abc import AsyncIterator, Iterable
from contextlib import aclosing

from msgspec import Struct

from heddled.record.events import (
    ErrorRaised,
    Event,
    MessageSent,
    Status,
    TurnCompleted,
    TurnStarted,
)
from heddled.store import log
from heddled.store.database import Store
from heddled.store.feed import Draft
from heddled.store.turns import Turn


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
        if event.turn_id != self.turn_id:
            return
        match event.payload:
            case TurnStarted():
                self.status = "running"
            case MessageSent(text=text):
                self.reply = text
            case ErrorRaised(message=message):
                self.error = message
            case TurnCompleted(status=status):
                self.status = status


def answers_of(events: Iterable[Event]) -> list[Answer]:
    answers: dict[str, Answer] = {}
    for event in events:
        answers.setdefault(event.turn_id, Answer(event.session_id, event.turn_id)).take_in(event)
    return list(answers.values())


async def answer_so_far(store: Store, turn: Turn) -> Answer:
    answer = Answer(turn.session_id, turn.id)
    if turn.status != "queued":
        for event in await store.read(log.read, turn.session_id, turn.first_seq):
            answer.take_in(event)
    return answer


async def watch(
    store: Store, turn: Turn, answer: Answer, *, drafts: bool = False
) -> AsyncIterator[Event | Draft]:
    """What happens in the turn until it settles, filling in `answer` on the way."""
    fresh = turn.status == "queued"
    news = store.feed.follow(turn.session_id, turn.first_seq, drafts=drafts, caught_up=fresh)
    async with aclosing(news):
        async for item in news:
            if isinstance(item, Event):
                answer.take_in(item)
            if item.turn_id == turn.id:
                yield item
            if answer.settled:
                return


async def wait_for_answer(store: Store, turn: Turn) -> Answer:
    """Comes back unsettled only when Heddled is stopping."""
    answer = Answer(turn.session_id, turn.id)
    async for _ in watch(store, turn, answer):
        pass
    return answer
