"""One step of one run: each item, racer and check, with the way to its conversation."""

from dataclasses import dataclass

from litestar import get
from litestar.params import FromPath
from sqlalchemy import Connection

from heddled.record.errors import NotFound
from heddled.record.labels import detail
from heddled.record.step_account import lost_a_race, what_came_back, what_was_asked
from heddled.store import sessions, turns
from heddled.store.sessions import Session
from heddled.turns.engine import Engine
from heddled.turns.workflows.filling import in_words
from heddled.turns.workflows.progress import Made
from heddled.web.access import PEOPLE
from heddled.web.console.activity.reading import CONVERSATION, Stretch
from heddled.web.console.activity.view import view_of
from heddled.web.console.workflows.diagram import in_a_run
from heddled.web.console.workflows.watching import State, Watched, watch
from heddled.web.rendering import Page, page
from heddled.web.visit import Visit

_ITEMS_PER_PAGE = 50


@dataclass(frozen=True)
class Call:
    asked: str
    state: State
    answer: str
    child: str | None
    seq: int | None


@dataclass(frozen=True)
class Work:
    """Of one item, or of the whole of a step that has none."""

    number: int | None
    state: State
    reason: str
    calls: list[Call]


@get(f"{CONVERSATION}/runs/{{turn_id:str}}/{{step:str}}", access=PEOPLE)
async def show_step_of_run(
    request: Visit, session_id: FromPath[str], turn_id: FromPath[str], step: FromPath[str]
) -> Page:
    engine, view = request.services.engine, await view_of(request, session_id)
    session, watched = await engine.store.read(_run, engine, session_id, turn_id, step)
    diagram, progress = in_a_run(request, watched), watched.run.of(step)
    count = progress.started.items if progress.started else None
    stretch = Stretch.starting(request.number("start", 1), _ITEMS_PER_PAGE, count or 0)
    items = [None] if count is None else range(stretch.first - 1, stretch.last)
    return await page(
        request,
        "workflows/run_step.html",
        view=view,
        session=session,
        diagram=diagram,
        box=diagram.boxes[step],
        stretch=stretch,
        work=[_work(watched, step, item) for item in items],
    )


def _run(
    conn: Connection, engine: Engine, session_id: str, turn_id: str, step: str
) -> tuple[Session, Watched]:
    its = [turn for turn in turns.of_session(conn, session_id) if turn.id == turn_id]
    watched = watch(conn, engine, its).get(turn_id)
    if watched is None or all(each.id != step for each in watched.steps):
        raise NotFound("This conversation has no such step.")
    return sessions.get(conn, session_id), watched


def _work(watched: Watched, step: str, item: int | None) -> Work:
    progress = watched.run.of(step)
    calls = [_call(watched, made) for made in watched.calls_of(step, item)]
    ended = progress.ended if item is None else progress.over.get(item)
    reason = ended.reason if ended and ended.reason else ""
    if item is None:
        return Work(None, watched.of_step(step), reason, calls)
    return Work(item + 1, watched.of_item(progress, item), reason, calls)


def _call(watched: Watched, made: Made) -> Call:
    answer = ""
    if made.outcome and made.outcome.status != "ok":
        answer = "Another was first." if lost_a_race(made.outcome) else made.outcome.error or ""
    elif made.outcome and (verdict := what_came_back(made.asked, made.result)):
        answer = " ".join([verdict.sentence, *(each.value for each in verdict.details)])
    elif made.outcome:
        answer = detail("Answer", in_words(made.result))[0].value
    seq = watched.seqs.get(made.asked.call.id)
    return Call(what_was_asked(made.asked), watched.of_call(made), answer, made.child, seq)


ROUTES = [show_step_of_run]
