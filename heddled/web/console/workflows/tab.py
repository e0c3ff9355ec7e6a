"""The tab "Steps": a workflow's steps as a list and as a diagram, and moving and removing them."""

import asyncio
from functools import partial

from litestar import get, post
from litestar.params import FromPath

from heddled.definitions.editing import Remove, Set, edit
from heddled.definitions.editing.swapping import swap_with_next
from heddled.definitions.workflows.entries import MOST_STEPS
from heddled.record.errors import BadInput, Conflict, HeddledError
from heddled.record.labels import in_words
from heddled.web.access import BUILDERS, PEOPLE
from heddled.web.console.agents.opened import STEPS, Opened, on_tab
from heddled.web.console.workflows import changing
from heddled.web.console.workflows.checking import steps_in
from heddled.web.console.workflows.diagram import at_rest
from heddled.web.rendering import Page, url
from heddled.web.visit import Visit

ADDRESS = "/agents/{name:str}/steps"
GONE = "That step is no longer there."


@get(ADDRESS, access=PEOPLE)
async def show_workflow(request: Visit, name: FromPath[str]) -> Page:
    return await on_tab(request, name, STEPS, _show)


@post(ADDRESS, access=BUILDERS, status_code=200)
async def change_workflow(request: Visit, name: FromPath[str]) -> Page:
    return await on_tab(request, name, STEPS, _change)


def place_of(opened: Opened, step: str) -> int | None:
    return next((at for at, each in enumerate(opened.version.agent.steps) if each.id == step), None)


async def save(opened: Opened, content: bytes) -> bool:
    await asyncio.to_thread(steps_in, opened, content)
    return await opened.save([], {opened.files[0].path: content})


async def _change(opened: Opened) -> Page:
    do, step = await opened.request.field("do"), await opened.request.field("step")
    try:
        if do == "describe":
            return opened.saved("steps", await _describe(opened))
        if (index := place_of(opened, step)) is None:
            raise Conflict(GONE)
        said = await (_remove(opened, index) if do == "remove" else _move(opened, index, do))
    except HeddledError as error:
        return await _show(opened, error)
    return opened.done("steps", f"“{in_words(step)}” {said}.")


async def _describe(opened: Opened) -> bool:
    text = (await opened.request.field("description")).strip()
    if text == opened.version.agent.description:
        return False
    return await opened.save([Set(("description",), text) if text else Remove(("description",))])


async def _remove(opened: Opened, index: int) -> str:
    changes = changing.removing(opened.document(), opened.version.agent, index)
    await save(opened, await asyncio.to_thread(edit, opened.files[0].content, changes))
    return "was removed"


async def _move(opened: Opened, index: int, way: str) -> str:
    upper = index - 1 if way == "up" else index
    if way not in ("up", "down") or not 0 <= upper < len(opened.version.agent.steps) - 1:
        raise BadInput("That step cannot move any further.")
    content = await asyncio.to_thread(swap_with_next, opened.files[0].content, "steps", upper)
    try:
        await save(opened, content)
    except BadInput as error:
        raise BadInput(f"The step was not moved, as then this would be wrong: {error}") from error
    return f"moved {way}"


async def _show(opened: Opened, error: HeddledError | None = None) -> Page:
    request, agent = opened.request, opened.version.agent
    edits = request.who.builds and not opened.locked
    address = partial(url, request, "agents", opened.assistant.name, "steps")
    return await opened.show(
        "steps",
        error,
        diagram=at_rest(agent.steps, address) if edits else at_rest(agent.steps),
        description=await request.field("description", agent.description),
        is_full=len(agent.steps) >= MOST_STEPS,
    )


ROUTES = [show_workflow, change_workflow]
