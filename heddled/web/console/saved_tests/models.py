"""Compare models: one assistant's tests on several, several times over."""

from functools import partial
from itertools import zip_longest

from litestar import get, post
from litestar.params import FromPath
from litestar.response import Stream
from sqlalchemy import Connection

from heddled.definitions.names import is_model_name
from heddled.record.errors import BadInput, HeddledError, NotFound
from heddled.record.ids import new_id
from heddled.replay import running
from heddled.store import replays, saved_tests
from heddled.turns.engine import Engine
from heddled.web.access import BUILDERS
from heddled.web.console.agents.models import models_on_offer
from heddled.web.console.saved_tests.progress import Progress, follow, progress_of
from heddled.web.failures import status_of
from heddled.web.rendering import Page, fragment, page, redirect, url
from heddled.web.visit import Visit

MOST_MODELS = 4
_TIMES = (1, 3, 5, 10, running.MOST_ATTEMPTS)
_COMPARISON = "/tests/comparisons/{comparison:str}"


@get("/tests/compare", access=BUILDERS)
async def choose_models(request: Visit) -> Page:
    return await _form(request, request.query_params.get("agent", ""))


@post("/tests/compare", access=BUILDERS)
async def compare_models(request: Visit) -> Page:
    engine, agent = request.services.engine, await request.field("agent")
    models = list(dict.fromkeys(filter(None, map(str.strip, await request.fields("model")))))
    times = await request.field("times")
    try:
        comparison = await engine.store.write(
            _start, engine, agent, models, times, request.who.name
        )
    except HeddledError as error:
        return await _form(request, agent, models, times, status_of(error), str(error))
    return redirect(url(request, "tests", "comparisons", comparison))


@get(_COMPARISON, access=BUILDERS)
async def show_comparison(request: Visit, comparison: FromPath[str]) -> Page:
    engine = request.services.engine
    columns = await engine.store.read(_columns, engine, comparison)
    return await page(request, "saved_tests/comparison.html", columns=columns)


@get(f"{_COMPARISON}/stream", access=BUILDERS)
async def follow_comparison(request: Visit, comparison: FromPath[str]) -> Stream:
    engine, given = request.services.engine, (partial(url, request), request.csrf_token)

    async def draw() -> tuple[str, bool]:
        columns = await engine.store.read(_columns, engine, comparison)
        html = fragment("saved_tests/live.html", "comparison", columns, *given)
        return html, all(each.is_over for each in columns)

    await draw()  # an unknown comparison is refused before the stream opens
    return follow(request, draw)


@post(f"{_COMPARISON}/stop", access=BUILDERS)
async def stop_comparison(request: Visit, comparison: FromPath[str]) -> Page:
    engine = request.services.engine
    for run in await engine.store.read(replays.compared, comparison):
        await engine.store.write(running.stop, engine, run.id)
    return redirect(url(request, "tests", "comparisons", comparison))


def _start(
    conn: Connection, engine: Engine, agent: str, models: list[str], times: str, by: str
) -> str:
    if not 0 < len(models) <= MOST_MODELS:
        raise BadInput(f"Name 1 to {MOST_MODELS} models.")
    if times not in map(str, _TIMES):
        raise BadInput("Choose how many times over from the list.")
    for model in models:
        if not is_model_name(model):
            raise BadInput(f"“{model[:60]}” is not a model. Write one like openai/gpt-5-mini.")
    # The version is fixed first, so that an edit at this moment cannot split the comparison.
    comparison, version = new_id("m"), engine.versions.live(conn, agent, "dev").id
    for model in models:
        running.start(
            conn, engine, running.Wanted(agent, version, (), model, int(times), comparison), by
        )
    return comparison


def _columns(conn: Connection, engine: Engine, comparison: str) -> list[Progress]:
    if not (runs := replays.compared(conn, comparison)):
        raise NotFound("There is no such comparison. Old ones are not kept for ever.")
    return [progress_of(conn, engine, run.id) for run in runs]


async def _form(
    request: Visit,
    agent: str,
    models: list[str] | None = None,
    times: str = "3",
    status: int = 200,
    error: str = "",
) -> Page:
    engine = request.services.engine
    own = (await engine.versions.current(agent, "dev")).agent.model
    names, recent = await engine.store.read(
        lambda conn: (
            saved_tests.names(conn, agent),
            replays.recent(conn, agent, replays.RUNS_KEPT),
        )
    )
    chosen = (models or [own])[:MOST_MODELS]
    return await page(
        request,
        "saved_tests/compare.html",
        status,
        agent=agent,
        count=len(names),
        models=[model for model, _ in zip_longest(chosen, range(MOST_MODELS), fillvalue="")],
        on_offer=await models_on_offer(request),
        times=times,
        choices=_TIMES,
        earlier=list({run.comparison: run for run in recent if run.comparison}.values()),
        error=error,
    )


ROUTES = [choose_models, compare_models, show_comparison, follow_comparison, stop_comparison]
