"""Starting a workflow of one step."""

from litestar import get, post

from heddled.record.errors import HeddledError
from heddled.web.access import BUILDERS
from heddled.web.console.agents.frame import every_assistant
from heddled.web.console.files import actor
from heddled.web.console.manage import as_name
from heddled.web.failures import status_of
from heddled.web.rendering import Page, done, page, url
from heddled.web.visit import Visit

_ADDRESS = "/workflows/new"


@get(_ADDRESS, access=BUILDERS)
async def new_workflow(request: Visit) -> Page:
    return await _form(request)


@post(_ADDRESS, access=BUILDERS, status_code=200)
async def create_workflow(request: Visit) -> Page:
    typed, asks = await request.field("name"), await request.field("asks")
    name = as_name(typed)
    try:
        await request.services.author.new_workflow(actor(request), name, asks or None)
    except HeddledError as error:
        return await _form(request, typed, asks, error)
    return done(request, url(request, "agents", name), "It has its first step. Add the next.")


async def _form(
    request: Visit, typed: str = "", asks: str = "", error: HeddledError | None = None
) -> Page:
    return await page(
        request,
        "agents/new_workflow.html",
        status_of(error) if error else 200,
        typed=typed,
        asks=asks,
        error=error,
        assistants=[each.name for each in await every_assistant(request) if each.version],
    )


ROUTES = [new_workflow, create_workflow]
