"""The list of assistants, each one's overview, and the starter example."""

import asyncio
import shlex

from litestar import get, post
from litestar.params import FromPath

from heddled.authoring.author import Actor
from heddled.authoring.create import STARTER_AGENT
from heddled.definitions.catalogue import AgentEntry
from heddled.definitions.problems import quoted
from heddled.policies.words import sentences
from heddled.record.errors import NotFound
from heddled.web.access import BUILDERS, PEOPLE
from heddled.web.rendering import Page, page, redirect, url
from heddled.web.visit import Visit


@get("/agents", access=PEOPLE)
async def list_assistants(request: Visit) -> Page:
    assistants = await asyncio.to_thread(request.services.catalogue.agents)
    return await page(request, "agents/list.html", assistants=assistants)


@get("/agents/{name:str}", access=PEOPLE)
async def show_assistant(request: Visit, name: FromPath[str]) -> Page:
    assistant = await assistant_named(request, name)
    if assistant.version is None:
        return await page(request, "agents/broken.html", assistant=assistant)
    webhook = await _webhook_address(request, name)
    return await page(
        request,
        "agents/overview.html",
        assistant=assistant,
        rules=[(rule, sentences(rule)) for rule in assistant.version.agent.policies],
        webhook=webhook,
        example_request=_example_request(webhook, request.who.name),
    )


@post("/starter", access=BUILDERS)
async def start_with_the_example(request: Visit) -> Page:
    await request.services.author.take_starter(Actor(request.who.name, request.who.role == "admin"))
    return redirect(url(request, "agents", STARTER_AGENT))


async def assistant_named(request: Visit, name: str) -> AgentEntry:
    """Unlike the catalogue's `version`, this also finds one whose files have an error."""
    for entry in await asyncio.to_thread(request.services.catalogue.agents):
        if entry.name == name:
            return entry
    raise NotFound(f"There is no assistant called {quoted(name)}.")


async def _webhook_address(request: Visit, name: str) -> str:
    settings = await request.services.store.read(request.services.engine.vault.load)
    here = f"{request.url.scheme}://{request.url.netloc}{url(request)}"
    path = url(request, "api", "agents", name, "webhook").removeprefix(url(request))
    return f"{(settings.get('public_url') or here).rstrip('/')}/{path}"


def _example_request(address: str, username: str) -> str:
    lines = (
        ("curl", address),
        ("-H", f"Authorization: Bearer {username}:YOUR_PASSWORD"),
        ("-H", "Content-Type: application/json"),
        ("-d", '{"text": "Hello", "sync": true}'),
    )
    return " \\\n  ".join(map(shlex.join, lines))


ROUTES = [list_assistants, show_assistant, start_with_the_example]
