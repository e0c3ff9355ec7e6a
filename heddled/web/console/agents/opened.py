"""An assistant opened in one of its tabs: its files as they are now, and the way to save them."""

import asyncio
from collections.abc import Awaitable, Callable, Iterable, Mapping
from dataclasses import dataclass

from heddled.authoring.author import File
from heddled.definitions.editing import Change, edit, read_document, why_not_editable
from heddled.definitions.values import Version
from heddled.record.calls import Json
from heddled.record.errors import HeddledError, NotFound
from heddled.turns.servers import as_last_seen
from heddled.web.console.agents.frame import Assistant, assistant_named
from heddled.web.console.files import actor, hidden_map
from heddled.web.failures import status_of
from heddled.web.rendering import Page, done, page, redirect, url
from heddled.web.typed import typed_in
from heddled.web.visit import Visit

STEPS = "Steps"
_NOT_OF_A_WORKFLOW = ("Instructions", "Skills", "Memory")


@dataclass(frozen=True)
class Opened:
    request: Visit
    assistant: Assistant
    version: Version
    files: list[File]  # the definition first
    locked: str | None  # why no form can change its file

    def document(self) -> dict[str, Json]:
        document: dict[str, Json] = read_document(self.files[0].content)
        return document

    async def show(
        self, template: str, error: HeddledError | None = None, **values: object
    ) -> Page:
        return await page(
            self.request,
            f"agents/{template}.html",
            status_of(error) if error else 200,
            assistant=self.assistant,
            agent=self.version.agent,
            tools=self.version.tools,
            seen=await self._seen_by_now(error),
            locked=self.locked,
            edits=self.request.who.builds and not self.locked,
            error=error,
            **values,
        )

    async def save(
        self, changes: Iterable[Change], more: Mapping[str, bytes] | None = None
    ) -> bool:
        """False when there was nothing to write. Raises for a file that has changed meanwhile."""
        definition = self.files[0]
        edited = await asyncio.to_thread(edit, definition.content, changes)
        wanted = {definition.path: edited, **(more or {})}
        files = {
            f.path: wanted[f.path] for f in self.files if wanted.get(f.path, f.content) != f.content
        }
        if files:
            author, by = self.request.services.author, actor(self.request)
            await author.save(by, "agent", self.assistant.name, files, await self._seen())
        return bool(files)

    def done(self, tab: str, said: str) -> Page:
        return done(self.request, url(self.request, "agents", self.assistant.name, tab), said)

    def saved(self, tab: str, changed: bool) -> Page:
        return self.done(tab, "Saved." if changed else "Nothing had changed.")

    async def _seen_by_now(self, error: HeddledError | None) -> dict[str, str]:
        """A file that changed meanwhile counts as seen only once that has been said."""
        earlier, said = await hidden_map(self.request, "seen"), getattr(error, "path", None)
        now = {file.path: file.digest for file in self.files}
        return now | {path: earlier[path] for path in now if path in earlier and path != said}

    async def _seen(self) -> dict[str, str]:
        seen = await hidden_map(self.request, "seen")
        # Changes were worked out from the version as read, so that must be what the person saw.
        read = {file.path: file.digest for file in self.version.files}
        agreed = [f for f in self.files if seen.get(f.path) == read.get(f.path) == f.digest]
        return {file.path: file.digest if file in agreed else "other" for file in self.files}


async def on_tab(
    request: Visit, name: str, tab: str, then: Callable[[Opened], Awaitable[Page]]
) -> Page:
    """A broken assistant has no forms, so its every tab shows what is wrong instead."""
    try:
        files = await request.services.author.files_of("agent", name)
    except NotFound:
        await assistant_named(request, name)  # found only if it is still published
        return redirect(url(request, "agents", name, "publish"))
    assistant = await assistant_named(request, name)
    if assistant.version is None:
        sent = request.method == "POST"
        values = {"assistant": assistant, "tab": tab, "typed": typed_in(request)}
        return await page(request, "agents/broken.html", 409 if sent else 200, **values)
    is_workflow = bool(assistant.version.agent.steps)
    if tab in _NOT_OF_A_WORKFLOW if is_workflow else tab == STEPS:
        return redirect(url(request, "agents", name, "steps" if is_workflow else "instructions"))
    locked = await asyncio.to_thread(why_not_editable, files[0].content)
    version, engine = assistant.version, request.services.engine
    if version.agent.mcp_servers:
        version = await engine.store.read(as_last_seen, engine.vault.key, version)
    return await then(Opened(request, assistant, version, files, locked))
