"""The five steps to a new assistant, on one screen, and the gallery below them."""

import asyncio

from litestar import get, post
from msgspec import Struct

from heddled.definitions.editing import rewrite_text, write_document
from heddled.definitions.names import check_name
from heddled.record.errors import HeddledError
from heddled.web import gallery
from heddled.web.access import BUILDERS
from heddled.web.console.agents.drafts import given, posted
from heddled.web.console.agents.frame import every_assistant
from heddled.web.console.agents.models import STAND_IN, chosen_model, models_on_offer
from heddled.web.console.files import actor
from heddled.web.console.manage import as_name
from heddled.web.failures import status_of
from heddled.web.rendering import Page, done, page, url
from heddled.web.visit import Visit


class NewAssistant(Struct, frozen=True):
    name: str = ""
    instructions: str = ""
    tools: frozenset[str] = frozenset()
    approve: frozenset[str] = frozenset()
    model: str = STAND_IN
    other_model: str = ""


@get("/agents/new", access=BUILDERS)
async def new_assistant(request: Visit) -> Page:
    return await _form(request, await _fresh(request))


@post("/agents/new", access=BUILDERS, status_code=200)
async def create_assistant(request: Visit) -> Page:
    draft = await posted(request, NewAssistant())
    try:
        name = as_name(draft.name)
        check_name(name)
        files = _files(name, draft)
        await request.services.author.save(actor(request), "agent", name, files, {})
    except HeddledError as error:
        return await _form(request, draft, error)
    return done(request, url(request, "agents", name, "try"), "It is ready. Say something to it.")


@post("/gallery", access=BUILDERS, status_code=200)
async def add_from_the_gallery(request: Visit) -> Page:
    name, model = await request.field("example"), await request.field("thinks_with")
    try:
        real = None if model == STAND_IN else model
        added = await gallery.install(request.services, actor(request), name, real)
    except HeddledError as error:
        return await _form(request, await _fresh(request), error)
    trying = url(request, "agents", name, "try", text=added.first_message)
    return done(request, trying, "It is ready. Send the message in the box to see it work.")


def _files(name: str, draft: NewAssistant) -> dict[str, bytes]:
    asking = sorted(draft.approve & draft.tools)
    definition = given(
        name=name,
        model=chosen_model(draft.model, draft.other_model),
        instructions=f"./{name}.md",
        adapters={"channels": ["webchat", "webhook"], "tools": sorted(draft.tools)},
        policies=[{"tool": tool, "requires_approval": True} for tool in asking],
    )
    return {
        f"agents/{name}.yaml": write_document(definition),
        f"agents/{name}.md": rewrite_text(None, f"{draft.instructions}\n"),
    }


async def _fresh(request: Visit) -> NewAssistant:
    entries = await asyncio.to_thread(request.services.catalogue.tools)
    real = (model for model in await models_on_offer(request) if model != STAND_IN)
    return NewAssistant(
        model=next(real, STAND_IN),
        tools=frozenset(request.query_params.getall("tool", [])),
        approve=frozenset(each.name for each in entries if each.tool and not each.tool.read_only),
    )


async def _form(request: Visit, draft: NewAssistant, error: HeddledError | None = None) -> Page:
    entries = await asyncio.to_thread(request.services.catalogue.tools)
    assistants = await every_assistant(request)
    return await page(
        request,
        "agents/new.html",
        status_of(error) if error else 200,
        draft=draft,
        error=error,
        offered=[entry.tool for entry in entries if entry.tool],
        models=await models_on_offer(request),
        has_namesake=any(each.name == "new" for each in assistants),
        gallery=gallery.SHOWN,
        workflows={each.name for each in assistants if each.version and each.version.agent.steps},
    )


ROUTES = [new_assistant, create_assistant, add_from_the_gallery]
