"""What every page about one assistant starts from."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass, replace

from heddled.authoring.releases import Published, every_published
from heddled.definitions.catalogue import AgentEntry
from heddled.definitions.problems import quoted
from heddled.definitions.values import Version
from heddled.record.errors import NotFound
from heddled.store import pauses
from heddled.web.console.dependents import Dependent, dependents_of
from heddled.web.visit import Visit


@dataclass(frozen=True)
class Assistant(AgentEntry):
    paused_by: str | None
    published: Published
    dependents: Sequence[Dependent] = ()  # filled in for its own pages

    @property
    def gone(self) -> bool:
        """It is published, and has no files."""
        return not self.file


async def every_assistant(request: Visit) -> list[Assistant]:
    services = request.services
    entries = await asyncio.to_thread(services.catalogue.agents)
    paused = await services.store.read(pauses.every)
    published = await services.store.read(every_published, services.engine.versions, entries)
    named = {name: AgentEntry(name, "", None, ()) for name in published}
    named |= {entry.name: entry for entry in entries}
    return [
        Assistant(n, e.file, e.version, e.problems, paused.get(n), published.get(n, Published()))
        for n, e in sorted(named.items())
    ]


async def in_prod(request: Visit) -> list[Version]:
    """What does the real work: the published version, or the working files while there is none."""
    live = await request.services.store.read(request.services.engine.versions.all_live)
    return [version for version in live.values() if version]


async def assistant_named(request: Visit, name: str) -> Assistant:
    """Unlike the catalogue's `version`, this also finds one whose files have an error."""
    for assistant in await every_assistant(request):
        if assistant.name == name:
            return replace(assistant, dependents=await dependents_of(request, "agent", name))
    raise NotFound(f"There is no assistant called {quoted(name)}.")
