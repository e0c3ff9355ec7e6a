"""Starting a run, watching it and stopping it."""

from functools import partial

from litestar import get, post
from litestar.params import FromPath
from litestar.response import Stream

from heddled.record.errors import HeddledError
from heddled.replay import running
from heddled.web.access import BUILDERS
from heddled.web.console.saved_tests.listing import list_page, targets_of
from heddled.web.console.saved_tests.progress import follow, progress_of
from heddled.web.console.sign_in import local_address
from heddled.web.failures import status_of
from heddled.web.rendering import Page, fragment, page, redirect, url
from heddled.web.visit import Visit

RUN = "/tests/runs/{run_id:str}"


@post("/tests/run", access=BUILDERS)
async def start_run(request: Visit) -> Page:
    engine = request.services.engine
    wanted = running.Wanted(
        await request.field("agent"),
        await request.field("version") or None,
        [test for test in await request.fields("test") if test],
    )
    try:
        run = await engine.store.write(running.start, engine, wanted, request.who.name)
    except HeddledError as error:
        return await list_page(request, status_of(error), f"Nothing was run. {error}")
    back = local_address(await request.field("next"))
    return redirect(url(request, "tests", "runs", run.id, next=back))


@get(RUN, access=BUILDERS)
async def show_run(request: Visit, run_id: FromPath[str]) -> Page:
    engine = request.services.engine
    progress = await engine.store.read(progress_of, engine, run_id)
    targets = await engine.store.read(targets_of, engine, progress.run.agent)
    values = {"progress": progress, "targets": targets, "back": _back(request)}
    return await page(request, "saved_tests/run.html", 200, **values)


@get(f"{RUN}/stream", access=BUILDERS)
async def follow_run(request: Visit, run_id: FromPath[str]) -> Stream:
    engine = request.services.engine
    given = (partial(url, request), request.csrf_token, _back(request))

    async def draw() -> tuple[str, bool]:
        progress = await engine.store.read(progress_of, engine, run_id)
        return fragment("saved_tests/live.html", "run", progress, *given), progress.is_over

    await draw()  # an unknown run is refused before the stream opens
    return follow(request, draw)


@post(f"{RUN}/stop", access=BUILDERS)
async def stop_run(request: Visit, run_id: FromPath[str]) -> Page:
    engine = request.services.engine
    await engine.store.write(running.stop, engine, run_id)
    return redirect(url(request, "tests", "runs", run_id, next=_back(request)))


def _back(request: Visit) -> str | None:
    return local_address(request.query_params.get("next", ""))


ROUTES = [start_run, show_run, follow_run, stop_run]
