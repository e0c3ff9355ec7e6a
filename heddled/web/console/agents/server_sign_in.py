"""Connecting to an MCP server that signs people in. The consent serves every assistant."""

from functools import partial

from litestar import get, post
from litestar.params import FromPath

from heddled.record.errors import BadInput, HeddledError
from heddled.tools.mcp import sign_in
from heddled.web.access import ADMINS
from heddled.web.console.agents.opened import Opened, on_tab
from heddled.web.console.agents.servers import TAB, check, server_named, show_server
from heddled.web.console.settings import consent
from heddled.web.rendering import Page, redirect
from heddled.web.visit import Visit

_BACK = "/servers/connected"


@get("/agents/{name:str}/servers/{server:str}/connect", access=ADMINS)
async def begin_signing_in(request: Visit, name: FromPath[str], server: FromPath[str]) -> Page:
    """A link, since the content security policy lets no form lead to another site."""
    return await on_tab(request, name, TAB, partial(_begin, name=server))


@get(_BACK, access=ADMINS)
async def finish_signing_in(request: Visit) -> Page:
    asked = consent.returning(request, "on the server's page")
    agent, _, server = asked.name.partition("/")
    return await on_tab(request, agent, TAB, partial(_finish, name=server, asked=asked))


@post("/agents/{name:str}/servers/{server:str}/disconnect", access=ADMINS, status_code=200)
async def disconnect(request: Visit, name: FromPath[str], server: FromPath[str]) -> Page:
    return await on_tab(request, name, TAB, partial(_disconnect, name=server))


async def _begin(opened: Opened, name: str) -> Page:
    request, server = opened.request, server_named(opened, name)
    engine = request.services.engine
    try:
        if not (server.url and sign_in.can_sign_in(server)):
            raise BadInput("Only a server with a plain address and no token can be signed in to.")
        known = sign_in.registered(server, await opened.request.services.settings())
        back_to = await consent.return_address(request, _BACK)
        client = await sign_in.register(engine.outbound, server.url, back_to, known)
        owner, kept = sign_in.registration_owner(server), sign_in.as_kept(server, client)
        await engine.store.write(engine.vault.replace_tokens, owner, kept)
        whose = f"{opened.assistant.name}/{name}"
        return redirect(await consent.address_of(request, whose, client, _BACK))
    except HeddledError as error:
        return await show_server(opened, name, BadInput(str(error)))


async def _finish(opened: Opened, name: str, asked: consent.Asked) -> Page:
    request, server = opened.request, server_named(opened, name)
    engine = request.services.engine
    try:
        client = sign_in.registered(server, await opened.request.services.settings())
        if client is None:
            raise BadInput("The server's address has changed. Press Connect again.")
        grant = await consent.redeemed(request, asked, client, _BACK)
    except HeddledError as error:
        return await show_server(opened, name, BadInput(str(error)))
    await engine.tokens.connect(client, grant, request.who.name)
    return await check(opened, server, "Connected.")


async def _disconnect(opened: Opened, name: str) -> Page:
    engine, server = opened.request.services.engine, server_named(opened, name)
    if client := sign_in.registered(server, await opened.request.services.settings()):
        await engine.tokens.disconnect(client, opened.request.who.name)
    return await check(opened, server, "Disconnected.")


ROUTES = [begin_signing_in, finish_signing_in, disconnect]
