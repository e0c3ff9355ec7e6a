"""The tab "Skills": which of them an assistant has."""

import asyncio

from litestar import get, post
from litestar.params import FromPath

from heddled.authoring.detaching import detaching
from heddled.authoring.subjects import Subject
from heddled.definitions.editing import Append
from heddled.record.errors import HeddledError
from heddled.web.access import BUILDERS, PEOPLE
from heddled.web.console.agents.opened import Opened, on_tab
from heddled.web.rendering import Page
from heddled.web.visit import Visit

_ADDRESS = "/agents/{name:str}/skills"


@get(_ADDRESS, access=PEOPLE)
async def show_its_skills(request: Visit, name: FromPath[str]) -> Page:
    return await on_tab(request, name, "Skills", _show)


@post(_ADDRESS, access=BUILDERS, status_code=200)
async def change_its_skills(request: Visit, name: FromPath[str]) -> Page:
    return await on_tab(request, name, "Skills", _change)


async def _change(opened: Opened) -> Page:
    give, take = await opened.request.field("give"), await opened.request.field("take")
    changes = detaching(opened.document(), Subject("skill", take), ())
    if give and give not in opened.version.agent.skills:
        changes = [Append(("skills",), give)]
    try:
        await opened.save(changes)
    except HeddledError as error:
        return await _show(opened, error)
    return opened.done("skills", f"It has {give} now." if give else f"It no longer has {take}.")


async def _show(opened: Opened, error: HeddledError | None = None) -> Page:
    every = await asyncio.to_thread(opened.request.services.catalogue.skills)
    its = opened.version.skills
    others = [each.value for each in every.values() if each.value and each.value not in its]
    return await opened.show("skills", error, skills=its, others=others)


ROUTES = [show_its_skills, change_its_skills]
