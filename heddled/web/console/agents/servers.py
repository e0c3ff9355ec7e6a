"""An assistant's MCP servers: adding one, choosing among its tools, and removing it."""

import shlex
from functools import partial

from litestar import get, post
from litestar.params import FromPath

from heddled.authoring.detaching import detaching_server, mount_of, server_parting
from heddled.definitions.editing import Append
from heddled.definitions.problems import quoted
from heddled.definitions.settings import fit_to_show
from heddled.definitions.values import McpServer
from heddled.record.errors import HeddledError, NotFound
from heddled.store import listings
from heddled.store.listings import Sighting
from heddled.tools.mcp.sign_in import is_connected
from heddled.turns.finding import MOST_SHOWN_UNASKED
from heddled.turns.servers import look_at
from heddled.web.access import BUILDERS, PEOPLE
from heddled.web.console.agents.drafts import posted, shown
from heddled.web.console.agents.opened import Opened, on_tab
from heddled.web.console.agents.server_drafts import Choice, NewServer, choice_of, rows_of
from heddled.web.rendering import Page, done, url
from heddled.web.visit import Visit

TAB = "What it can do"
_NEW = "/agents/{name:str}/servers"
_ONE = "/agents/{name:str}/servers/{server:str}"


@get(_NEW, access=BUILDERS)
async def new_server(request: Visit, name: FromPath[str]) -> Page:
    return await on_tab(request, name, TAB, partial(_show_new, draft=NewServer()))


@post(_NEW, access=BUILDERS, status_code=200)
async def add_server(request: Visit, name: FromPath[str]) -> Page:
    return await on_tab(request, name, TAB, _add)


@get(_ONE, access=PEOPLE)
async def open_server(request: Visit, name: FromPath[str], server: FromPath[str]) -> Page:
    """Shows how it was last found, so that looking at a page never starts a program."""
    return await on_tab(request, name, TAB, partial(show_server, name=server))


@post(_ONE, access=BUILDERS, status_code=200)
async def change_server(request: Visit, name: FromPath[str], server: FromPath[str]) -> Page:
    return await on_tab(request, name, TAB, partial(_change, name=server))


def server_named(opened: Opened, name: str) -> McpServer:
    for server in opened.version.agent.mcp_servers:
        if server.name == name:
            return server
    raise NotFound(f"This assistant has no MCP server called {quoted(name)}.")


async def check(opened: Opened, server: McpServer, said: str = "") -> Page:
    engine = opened.request.services.engine
    seen = await look_at(engine, server, await opened.request.services.settings(), afresh=True)
    found = "It cannot be used yet." if seen.trouble else "It answers."
    return _back(opened, server, f"{said} {found}".strip())


async def sighting(opened: Opened, server: McpServer) -> Sighting:
    engine = opened.request.services.engine
    return await engine.store.read(listings.last_seen, engine.vault.key, server)


async def show_server(
    opened: Opened, name: str, error: HeddledError | None = None, typed: Choice | None = None
) -> Page:
    server = server_named(opened, name)
    found = await sighting(opened, server)
    current = choice_of(server, found)
    return await opened.show(
        "server",
        error,
        server=server,
        where=fit_to_show(server.url) if server.url else shlex.join(server.command),
        found=found,
        rows=rows_of(server, found),
        draft=typed or current,
        shown=shown(current),
        connected=is_connected(server, await opened.request.services.settings()),
        rules=server_parting(opened.version.agent, server),
        most_shown=MOST_SHOWN_UNASKED,
    )


async def _show_new(opened: Opened, draft: NewServer, error: HeddledError | None = None) -> Page:
    engine = opened.request.services.engine
    secrets = await engine.store.read(engine.vault.names, "secret")
    return await opened.show("server_new", error, draft=draft, secrets=secrets)


async def _add(opened: Opened) -> Page:
    draft = await posted(opened.request, NewServer())
    try:
        await opened.save([Append(("adapters", "tools"), {"mcp": draft.entry()})])
    except HeddledError as error:
        return await _show_new(opened, draft, error)

    async def then(saved: Opened) -> Page:
        return await check(saved, server_named(saved, draft.name), "Added.")

    return await on_tab(opened.request, opened.assistant.name, TAB, then)


async def _change(opened: Opened, name: str) -> Page:
    server, do = server_named(opened, name), await opened.request.field("do")
    if do == "check":
        return await check(opened, server)
    document, typed = opened.document(), None
    try:
        if do == "remove":
            await opened.save(detaching_server(document, opened.version.agent, server))
            return opened.done("actions", f"The MCP server {name} was taken away.")
        current = choice_of(server, await sighting(opened, server))
        typed = await posted(opened.request, current)
        changed = await opened.save(typed.changes(current, *mount_of(document, name)))
    except HeddledError as error:
        return await show_server(opened, name, error, typed)
    return _back(opened, server, "Saved." if changed else "Nothing had changed.")


def _back(opened: Opened, server: McpServer, said: str) -> Page:
    request = opened.request
    return done(
        request, url(request, "agents", opened.assistant.name, "servers", server.name), said
    )


ROUTES = [new_server, add_server, open_server, change_server]
