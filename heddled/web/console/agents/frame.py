"""What every page about one assistant starts from."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass, replace

from heddled.definitions.catalogue import AgentEntry
from heddled.definitions.problems import quoted
from heddled.record.errors import NotFound
from heddled.store import pauses
from heddled.web.console.dependents import Dependent, dependents_of
from heddled.web.visit import Visit


@dataclass(frozen=True)
class Assistant(AgentEntry):
    paused_by: str | None
    dependents: Sequence[Dependent] = ()  # filled in for its own pages


async def every_assistant(request: Visit) -> list[Assistant]:
    entries = await asyncio.to_thread(request.services.catalogue.agents)
    paused = await request.services.store.read(pauses.every)
    return [Assistant(e.name, e.file, e.version, e.problems, paused.get(e.name)) for e in entries]


async def assistant_named(request: Visit, name: str) -> Assistant:
    """Unlike the catalogue's `version`, this also finds one whose files have an error."""
    for assistant in await every_assistant(request):
        if assistant.name == name:
            return replace(assistant, dependents=await dependents_of(request, "agent", name))
    raise NotFound(f"There is no assistant called {quoted(name)}.")
