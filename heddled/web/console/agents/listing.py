"""The list of assistants, and the starter example."""

from litestar import get, post

from heddled.authoring.create import STARTER_AGENT
from heddled.web.access import BUILDERS, PEOPLE
from heddled.web.console.agents.frame import every_assistant
from heddled.web.console.files import actor
from heddled.web.rendering import Page, page, redirect, url
from heddled.web.visit import Visit


@get("/agents", access=PEOPLE)
async def list_assistants(request: Visit) -> Page:
    return await page(request, "agents/list.html", assistants=await every_assistant(request))


@post("/starter", access=BUILDERS)
async def start_with_the_example(request: Visit) -> Page:
    await request.services.author.take_starter(actor(request))
    return redirect(url(request, "agents", STARTER_AGENT, "try"))


ROUTES = [list_assistants, start_with_the_example]
