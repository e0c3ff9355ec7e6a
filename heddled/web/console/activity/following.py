"""A conversation's changes as fragments of its page, for `static/js/live.js` to apply.

They are drawn from the record alone. Words still being written are not in it, and could hold half
of a value that is to be hidden.
"""

import asyncio
from collections.abc import AsyncGenerator, Callable
from contextlib import aclosing

from litestar import get
from litestar.params import FromPath
from litestar.response import Stream
from sqlalchemy import Connection

from heddled.record.events import Event
from heddled.store import approvals, log, sessions
from heddled.store.sessions import Session
from heddled.web.access import PEOPLE
from heddled.web.console.activity.reading import CONVERSATION
from heddled.web.console.activity.standing import standing_of
from heddled.web.console.activity.steps import STEPS_PER_PAGE, row_of
from heddled.web.console.activity.story import chapters_touched
from heddled.web.console.activity.view import View, view_of
from heddled.web.rendering import fragment
from heddled.web.sse import event_stream, frame, resume_after
from heddled.web.visit import Visit

# Whatever happens during a rest shares the next frame.
_REST_S = 0.1

_Draw = Callable[[Connection, View, Session, list[Event]], str]


@get(f"{CONVERSATION}/stream", access=PEOPLE)
async def follow_account(request: Visit, session_id: FromPath[str]) -> Stream:
    return await _follow(request, session_id, _chapters)


@get(f"{CONVERSATION}/steps/stream", access=PEOPLE)
async def follow_steps(request: Visit, session_id: FromPath[str]) -> Stream:
    return await _follow(request, session_id, _rows)


async def _follow(request: Visit, session_id: str, draw: _Draw) -> Stream:
    await request.services.store.read(sessions.get, session_id)
    view = await view_of(request, session_id)
    return event_stream(request, _frames(view, draw, resume_after(request)))


async def _frames(view: View, draw: _Draw, told: int) -> AsyncGenerator[str, None]:
    store = view.request.services.store
    async with aclosing(store.feed.follow(view.session_id, told)) as news:
        async for item in news:
            if isinstance(item, Event) and item.seq > told:
                html, told = await store.read(_changes, view, draw, told)
                yield frame("message", html, told)
                await asyncio.sleep(_REST_S)


def _changes(conn: Connection, view: View, draw: _Draw, told: int) -> tuple[str, int]:
    news = log.read(conn, view.session_id, told, STEPS_PER_PAGE)
    standing, (waiting, *_) = standing_of(conn, view.session_id), approvals.pulse(conn)
    html = draw(conn, view, standing.session, news)
    html += fragment("activity/standing.html", "everything", view, standing)
    return html + fragment("macros/display.html", "waiting_count", waiting), news[-1].seq


def _chapters(conn: Connection, view: View, session: Session, news: list[Event]) -> str:
    # Only a new turn joins the page. An old one that has changed is redrawn if it is there.
    return "".join(
        fragment("activity/story.html", "chapter", view, each, each.turn.first_seq >= news[0].seq)
        for each in chapters_touched(conn, view.request, session, news)
    )


def _rows(_: Connection, view: View, __: Session, news: list[Event]) -> str:
    return "".join(fragment("activity/step_pieces.html", "row", view, row_of(e)) for e in news)


ROUTES = [follow_account, follow_steps]
