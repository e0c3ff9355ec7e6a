"""The Raw file tab, which also works for an assistant whose file has a mistake."""

from litestar import get, post
from litestar.params import FromPath

from heddled.web.access import BUILDERS, PEOPLE
from heddled.web.console.agents.frame import assistant_named
from heddled.web.console.files import save_raw, show_raw
from heddled.web.rendering import Page
from heddled.web.visit import Visit

_ADDRESS = "/agents/{name:str}/raw"
_TEMPLATE = "agents/raw.html"


@get(_ADDRESS, access=PEOPLE)
async def show_raw_assistant(request: Visit, name: FromPath[str]) -> Page:
    assistant = await assistant_named(request, name)
    return await show_raw(request, "agent", name, _TEMPLATE, assistant=assistant)


@post(_ADDRESS, access=BUILDERS, status_code=200)
async def save_raw_assistant(request: Visit, name: FromPath[str]) -> Page:
    assistant = await assistant_named(request, name)
    return await save_raw(request, "agent", name, _TEMPLATE, assistant=assistant)


ROUTES = [show_raw_assistant, save_raw_assistant]
