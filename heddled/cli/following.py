"""Seeing a turn through from a terminal: running it unless a server does, and printing it."""

import asyncio
import sys
from dataclasses import dataclass

from msgspec import structs

from heddled.app import make_worker
from heddled.cli.common import print_json, say
from heddled.record.errors import Conflict
from heddled.record.events import Event, ModelInvoked, ToolCalled
from heddled.store import approvals, outbox
from heddled.store.feed import Draft
from heddled.store.turns import Turn
from heddled.turns.answers import Answer, Watch, for_the_asker
from heddled.web.services import Services

_NOTICE_PATIENCE_S = 20


@dataclass(frozen=True)
class Followed:
    answer: Answer
    shown: str  # the words that were last printed as they were written
    approval_ids: list[str]


async def follow(services: Services, turn: Turn, *, live: bool, own: bool) -> Followed:
    """`own`: the message came from this terminal, which may see hidden values and may stop it."""
    watch, screen = Watch(services.engine, turn), _Screen()
    async with make_worker(services, only=turn.session_id).working():
        try:
            async for item in watch.news(drafts=live):
                if live:
                    screen.show(item)
        except asyncio.CancelledError:  # Ctrl-C. Left alone, a server would carry the turn on.
            await _interrupted(services, turn, own)
            raise
        waiting = await services.store.read(approvals.waiting, session_id=turn.session_id)
        await _see_notices_off(services, [row.id for row in waiting])
    answer = (
        await for_the_asker(services.engine, turn.session_id, watch.answer) if own else watch.answer
    )
    return Followed(answer, screen.shown, [row.id for row in waiting])


def report(followed: Followed, as_json: bool, again: str = "") -> None:
    """`again` is the command that carries the conversation on, if this terminal may."""
    answer = followed.answer
    if as_json:
        print_json({**structs.asdict(answer), "approvals": followed.approval_ids})
    else:
        if answer.reply and answer.reply.strip() != followed.shown.strip():
            say(answer.reply)
        for approval_id in followed.approval_ids:
            say(f"To approve it: heddled approve {approval_id}")
        if again and answer.status == "waiting-answer":
            say(f"To answer: {again}")
        if answer.error:
            say(f"Error: {answer.error}", aside=True)
        say(f"Conversation {answer.session_id}", aside=True)
    sys.exit(1 if answer.status == "error" else 0)


async def _interrupted(services: Services, turn: Turn, own: bool) -> None:
    news = "The turn carries on in the server, or at its next start."
    if own:
        try:
            await services.inbox.cancel(turn.session_id, "the command line", turn.id)
            news = "Stopped. An action that was under way is left to finish."
        except Conflict:
            news = "The turn had already ended."
    say(f"\n{news} See: heddled trace {turn.session_id}", aside=True)


async def _see_notices_off(services: Services, approval_ids: list[str]) -> None:
    """With no server running, nobody else would make the first attempt."""
    for _ in range(_NOTICE_PATIENCE_S * 20):
        notices = [
            n for a in approval_ids for n in await services.store.read(outbox.of_approval, a)
        ]
        if all(notice.attempts or notice.status != "pending" for notice in notices):
            return
        await asyncio.sleep(0.05)


class _Screen:
    def __init__(self) -> None:
        self.shown = ""
        self._mid_line = False

    def show(self, item: Event | Draft) -> None:
        if self._mid_line and (isinstance(item, Event) or item.replaces):
            say("")
        self._mid_line = isinstance(item, Draft)
        if isinstance(item, Draft):
            self.shown = item.text if item.replaces else self.shown + item.text
            say(item.text, end=False)
        elif isinstance(item.payload, ModelInvoked):
            self.shown = ""
        elif isinstance(item.payload, ToolCalled):
            say(f"· {item.payload.tool}", aside=True)
