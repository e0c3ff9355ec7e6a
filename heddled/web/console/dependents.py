"""The assistants that use an action, a skill or another assistant, for the question on deleting."""

import asyncio
from dataclasses import dataclass

from heddled.authoring.author import Kind
from heddled.authoring.detaching import Parting, parting
from heddled.web.visit import Visit


@dataclass(frozen=True)
class Dependent:
    name: str
    rules: Parting | None  # None when it is broken, so that its rules cannot be read
    steps: list[str]  # those that use it, which stand in the way of deleting it


async def dependents_of(request: Visit, kind: Kind, name: str) -> list[Dependent]:
    users = await request.services.author.dependents(kind, name)
    agents = await asyncio.to_thread(request.services.catalogue.agents) if users else []
    tool = {"tool": name, "agent": f"ask_{name}", "skill": ""}[kind]  # no rule names a skill
    rules = {a.name: parting(a.version.agent.policies, tool) for a in agents if a.version}
    steps_using = request.services.author.steps_using
    return [Dependent(user, rules.get(user), await steps_using(kind, name, user)) for user in users]
