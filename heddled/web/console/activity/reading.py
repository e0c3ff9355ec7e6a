"""A conversation's pages: What happened, Every step, and one step by itself."""

from dataclasses import dataclass

from litestar import MediaType, Response, get
from litestar.params import FromPath
from sqlalchemy import Connection

from heddled.store import log
from heddled.web.access import PEOPLE
from heddled.web.console.activity.inside import parts_of, step_at
from heddled.web.console.activity.standing import Standing, standing_of
from heddled.web.console.activity.steps import STEPS_PER_PAGE, Row, row_of
from heddled.web.console.activity.story import TURNS_PER_PAGE, Chapter, chapters_from
from heddled.web.console.activity.view import view_of
from heddled.web.rendering import Page, fragment, page
from heddled.web.visit import Visit

CONVERSATION = "/activity/{session_id:str}"
STEP = f"{CONVERSATION}/steps/{{seq:int}}"


@dataclass(frozen=True)
class Stretch:
    """Which of a conversation's turns or steps a page shows. They count from 1."""

    first: int
    size: int
    total: int

    @classmethod
    def starting(cls, wanted: int, size: int, total: int) -> "Stretch":
        """With 0, the newest, which is where anything is still happening."""
        return cls(wanted if 0 < wanted <= total else max(1, total - size + 1), size, total)

    @property
    def last(self) -> int:
        return min(self.total, self.first + self.size - 1)


@get(CONVERSATION, access=PEOPLE)
async def show_account(request: Visit, session_id: FromPath[str]) -> Page:
    return await account_page(request, session_id)


@get(f"{CONVERSATION}/steps", access=PEOPLE)
async def show_steps(request: Visit, session_id: FromPath[str]) -> Page:
    wanted = request.number("start", 0)
    standing, stretch, rows = await request.services.store.read(_steps, session_id, wanted)
    view = await view_of(request, session_id)
    return await page(
        request, "activity/steps.html", view=view, standing=standing, stretch=stretch, rows=rows
    )


@get(STEP, access=PEOPLE)
async def show_step(request: Visit, session_id: FromPath[str], seq: FromPath[int]) -> Page:
    engine, view = request.services.engine, await view_of(request, session_id)
    session, event = await engine.store.read(step_at, session_id, seq)
    parts = await engine.store.read(parts_of, engine, event)
    return await page(
        request,
        "activity/step.html",
        view=view,
        session=session,
        row=row_of(event),
        parts=parts,
        among=seq - (seq - 1) % STEPS_PER_PAGE,  # the first step of the page that it is on
    )


@get(f"{STEP}/inside", access=PEOPLE)
async def show_inside(request: Visit, session_id: FromPath[str], seq: FromPath[int]) -> Page:
    """What a row of Every step opens to."""
    engine, view = request.services.engine, await view_of(request, session_id)
    _, event = await engine.store.read(step_at, session_id, seq)
    parts = await engine.store.read(parts_of, engine, event)
    html = fragment("activity/step_pieces.html", "inside", view, event, parts)
    return Response(html, media_type=MediaType.HTML)


async def account_page(
    request: Visit, session_id: str, status: int = 200, error: str = "", typed: str = ""
) -> Page:
    wanted = request.number("start", 0)
    standing, stretch, chapters = await request.services.store.read(
        _account, request, session_id, wanted
    )
    return await page(
        request,
        "activity/account.html",
        status,
        view=await view_of(request, session_id),
        standing=standing,
        stretch=stretch,
        chapters=chapters,
        error=error,
        typed=typed,
    )


def _account(
    conn: Connection, request: Visit, session_id: str, wanted: int
) -> tuple[Standing, Stretch, list[Chapter]]:
    standing = standing_of(conn, session_id)
    stretch = Stretch.starting(wanted, TURNS_PER_PAGE, standing.turns)
    return standing, stretch, chapters_from(conn, request, standing.session, stretch.first)


def _steps(conn: Connection, session_id: str, wanted: int) -> tuple[Standing, Stretch, list[Row]]:
    standing = standing_of(conn, session_id)
    stretch = Stretch.starting(wanted, STEPS_PER_PAGE, standing.session.last_seq)
    record = log.read(conn, session_id, stretch.first - 1, STEPS_PER_PAGE)
    return standing, stretch, [row_of(event) for event in record]


ROUTES = [show_account, show_steps, show_step, show_inside]
