"""The list of actions, the choice of a kind, and the tabs Used by and Raw file."""

import asyncio
from dataclasses import dataclass

from litestar import get, post
from litestar.params import FromPath

from heddled.definitions.catalogue import AgentEntry
from heddled.definitions.rules import EVERY_TOOL
from heddled.policies.words import sentences
from heddled.web.access import BUILDERS, PEOPLE
from heddled.web.console.files import NEW, actor, address_of, paths, save_raw, show_raw
from heddled.web.console.tools.actions import action_named, every_action
from heddled.web.console.tools.kinds import KINDS
from heddled.web.rendering import Page, page
from heddled.web.visit import Visit


@dataclass(frozen=True)
class Use:
    name: str
    rules: list[str] | None  # None when the assistant is broken


@get("/tools", access=PEOPLE)
async def list_actions(request: Visit) -> Page:
    return await page(
        request,
        "tools/list.html",
        actions=await every_action(request),
        kinds=KINDS.values(),
        may_code=await request.services.author.may_write_code(actor(request)),
    )


@get("/tools/new", access=BUILDERS)
async def choose_a_kind(request: Visit) -> Page:
    names = [entry.name for entry in await asyncio.to_thread(request.services.catalogue.tools)]
    return await page(
        request,
        "tools/kinds.html",
        kinds=KINDS.values(),
        may_code=await request.services.author.may_write_code(actor(request)),
        namesake=address_of(request, "tool", NEW) if NEW in names else None,
    )


@get(paths("tool", "used-by"), access=PEOPLE)
async def show_users(request: Visit, name: FromPath[str] = NEW) -> Page:
    action = await action_named(request, name)
    agents = await asyncio.to_thread(request.services.catalogue.agents)
    uses = [_use(agent, name) for agent in agents if agent.name in action.users]
    return await page(request, "tools/used_by.html", action=action, uses=uses)


@get(paths("tool", "raw"), access=PEOPLE)
async def show_raw_action(request: Visit, name: FromPath[str] = NEW) -> Page:
    action = await action_named(request, name)
    return await show_raw(request, "tool", name, "tools/raw.html", action=action)


@post(paths("tool", "raw"), access=BUILDERS)
async def save_raw_action(request: Visit, name: FromPath[str] = NEW) -> Page:
    action = await action_named(request, name)
    return await save_raw(request, "tool", name, "tools/raw.html", action=action)


def _use(agent: AgentEntry, tool: str) -> Use:
    if agent.version is None:
        return Use(agent.name, None)
    rules = [rule for rule in agent.version.agent.policies if rule.tool in (tool, EVERY_TOOL)]
    return Use(agent.name, [sentence for rule in rules for sentence in sentences(rule, rules)])


ROUTES = [list_actions, choose_a_kind, show_users, show_raw_action, save_raw_action]
