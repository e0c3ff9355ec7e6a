"""What every page about one assistant starts from."""

import asyncio
from dataclasses import dataclass

from heddled.definitions.catalogue import AgentEntry
from heddled.definitions.problems import quoted
from heddled.record.errors import NotFound
from heddled.store import pauses
from heddled.web.visit import Visit


@dataclass(frozen=True)
class Assistant(AgentEntry):
    paused_by: str | None


async def every_assistant(request: Visit) -> list[Assistant]:
    entries = await asyncio.to_thread(request.services.catalogue.agents)
    paused = await request.services.store.read(pauses.every)
    return [Assistant(e.name, e.file, e.version, e.problems, paused.get(e.name)) for e in entries]


async def assistant_named(request: Visit, name: str) -> Assistant:
    """Unlike the catalogue's `version`, this also finds one whose files have an error."""
    for assistant in await every_assistant(request):
        if assistant.name == name:
            return assistant
    raise NotFound(f"There is no assistant called {quoted(name)}.")
