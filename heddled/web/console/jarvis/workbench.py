"""What is done in the side columns: folding, files, commands and pages."""

import asyncio
from collections.abc import AsyncGenerator, Awaitable, Callable
from dataclasses import replace

from litestar import Response, get, post
from litestar.response import Stream

from heddled.definitions.realm import BUILDER
from heddled.jarvis.discarding import forget_deleted_files
from heddled.record.errors import HeddledError
from heddled.store import audit
from heddled.store.transcript import Entry
from heddled.tools.pages import read_page
from heddled.web.access import ADMINS
from heddled.web.console.downloads import download
from heddled.web.console.jarvis.layout import Layout
from heddled.web.console.jarvis.listing import UPLOADS, open_file
from heddled.web.console.jarvis.screen import COMMANDS_SHOWN, Screen
from heddled.web.console.uploads import FORM_BYTES, required_uploads
from heddled.web.failures import status_of
from heddled.web.jarvis_gate import require_on
from heddled.web.rendering import Page, done, fragment, from_script, page, redirect, redrawn
from heddled.web.sse import event_stream, frame
from heddled.web.visit import Visit
from heddled.workspace.folder import MAX_BYTES

_BENCH = "/jarvis/bench"


@get(f"{_BENCH}/beside", access=ADMINS)
async def show_beside(request: Visit) -> Page:
    screen = await Screen.behind(request)
    values = await screen.beside(await screen.settings())
    return await page(request, "jarvis/beside.html", 200, session=screen.session, **values)


@post(f"{_BENCH}/fold", access=ADMINS, status_code=200)
async def fold(request: Visit) -> Page:
    response = redirect((await Screen.behind(request)).address())
    Layout.of(request).toggle(await request.field("part"), response)
    return response


@post(
    f"{_BENCH}/files", access=ADMINS, status_code=200, request_max_body_size=MAX_BYTES + FORM_BYTES
)
async def add_files(request: Visit) -> Page:
    return await _in_tab(request, "files", "", _add)


@get(f"{_BENCH}/download", access=ADMINS)
async def download_file(request: Visit) -> Stream:
    bench, path = await (await Screen.at(request)).bench(), request.query_params.get("path", "")
    return download(await asyncio.to_thread(open_file, bench, path), path)


@post(f"{_BENCH}/terminal", access=ADMINS, status_code=200)
async def run_command(request: Visit) -> Page:
    return await _in_tab(request, "terminal", await request.field("command"), _run)


@post(f"{_BENCH}/terminal/stop", access=ADMINS, status_code=200)
async def stop_command(request: Visit) -> Page:
    screen = await Screen.behind(request)
    await request.services.jarvis.terminal.stop(await request.field("entry"))
    return _back_at_the_terminal(screen)


@get(f"{_BENCH}/terminal", access=ADMINS)
async def follow_terminal(request: Visit) -> Stream:
    await require_on(request)
    return event_stream(request, _commands(request))


@post(f"{_BENCH}/browser", access=ADMINS, status_code=200)
async def read_address(request: Visit) -> Page:
    return await _in_tab(request, "browser", await request.field("address"), _read)


async def _in_tab(
    request: Visit, tab: str, typed: str, then: Callable[[Screen, str], Awaitable[Page]]
) -> Page:
    """A refusal comes back in the same tab, with what was typed."""
    screen = replace(await Screen.behind(request), tab=tab, entered={tab: typed})
    try:
        return await then(screen, typed)
    except HeddledError as error:
        if from_script(request):
            raise
        return await replace(screen, troubles={tab: str(error)}).show(status_of(error))


async def _add(screen: Screen, _: str) -> Page:
    request = screen.request
    engine, files = request.services.engine, await required_uploads(request)
    paths = await screen.add_files(files)
    said = f"Added {paths[0]}." if len(paths) == 1 else f"Added {len(paths)} files to {UPLOADS}/."
    await engine.store.write(
        audit.add, engine.clock.now(), request.who.name, "agent", BUILDER, said
    )
    if from_script(request):
        return Response({"said": said})
    return done(request, screen.here(tab="files"), said)


async def _run(screen: Screen, command: str) -> Page:
    request = screen.request
    await forget_deleted_files(request.services.store, await screen.bench())
    await request.services.jarvis.terminal.start(command, request.who.name, await screen.settings())
    return _back_at_the_terminal(screen)


def _back_at_the_terminal(screen: Screen) -> Page:
    if from_script(screen.request):
        return Response({"ok": True})
    return redirect(f"{screen.here(tab='terminal')}#commands-end")


async def _commands(request: Visit) -> AsyncGenerator[str, None]:
    """From the start each time, since a page that was in the background has missed some."""
    terminal = request.services.jarvis.terminal
    yield frame("message", "".join(map(_drawn, await terminal.transcript(COMMANDS_SHOWN))))
    async for entry in terminal.follow():
        yield frame("message", _drawn(entry))


def _drawn(entry: Entry) -> str:
    return fragment("jarvis/commands.html", "command", entry, BUILDER)


async def _read(screen: Screen, address: str) -> Page:
    found = await read_page(screen.request.services.jarvis.outbound, address)
    if from_script(screen.request):
        return redrawn("jarvis/reader.html", "reading", found)
    return await replace(screen, opened_page=found).show()


ROUTES = [
    show_beside,
    fold,
    add_files,
    download_file,
    run_command,
    stop_command,
    follow_terminal,
    read_address,
]
