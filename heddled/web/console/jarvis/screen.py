"""A conversation with Jarvis, and everything that its screen shows around it."""

import asyncio
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import Self

from heddled.definitions.realm import BUILDER, CHANNEL
from heddled.definitions.settings import Settings
from heddled.jarvis.bench import open_bench
from heddled.jarvis.builder import model_fault
from heddled.record.errors import HeddledError
from heddled.record.money import to_micros
from heddled.store import approvals, jarvis_made, log
from heddled.tools.pages import Page as WebPage
from heddled.turns import purse
from heddled.web.console.conversing import Conversation
from heddled.web.console.jarvis.budget import Budget
from heddled.web.console.jarvis.deeds import tell
from heddled.web.console.jarvis.layout import Layout
from heddled.web.console.jarvis.listing import UPLOADS, Listing, list_folder
from heddled.web.console.jarvis.reading import pages_read
from heddled.web.console.jarvis.resources import sections
from heddled.web.console.transcript import Turn
from heddled.web.jarvis_gate import require_on
from heddled.web.rendering import fragment, url
from heddled.web.visit import Visit
from heddled.workspace.attachments import Upload, with_paths
from heddled.workspace.folder import Workspace

COMMANDS_SHOWN = 40


@dataclass(frozen=True)
class Screen(Conversation):
    # After a form of the workbench that was sent without JavaScript: its tab, and what came of it.
    tab: str = ""
    entered: Mapping[str, str] = field(default_factory=dict)
    troubles: Mapping[str, str] = field(default_factory=dict)
    opened_page: WebPage | None = None

    channel = CHANNEL
    env = "prod"
    template = "jarvis/page.html"

    @classmethod
    async def at(cls, request: Visit, session_id: str | None = None) -> Self:
        await require_on(request)
        return await cls.open(request, BUILDER, session_id)

    @classmethod
    async def behind(cls, request: Visit) -> Self:
        """The one that a form or the script of a side column names."""
        return await cls.at(request, request.query_params.get("conversation") or None)

    @property
    def root(self) -> tuple[str, ...]:
        return ("jarvis",)

    def here(self, **query: str | int | None) -> str:
        return url(self.request, *self.root, *([self.id] if self.session else []), **query)

    async def settings(self) -> Settings:
        return await self.request.services.settings()

    async def bench(self) -> Workspace:
        services = self.request.services
        return await asyncio.to_thread(open_bench, services.home, services.engine.clock)

    async def attach(self, text: str, files: list[Upload]) -> str:
        return with_paths(text, await self.add_files(files))

    async def add_files(self, files: list[Upload]) -> list[str]:
        """They are the person's, whatever Jarvis once made under the same name."""
        bench, paths = await self.bench(), []
        for file in files:
            paths.append(await asyncio.to_thread(bench.add, f"{UPLOADS}/{file.name}", file.content))
            await self.request.services.store.write(jarvis_made.forget, "file", paths[-1])
        return paths

    async def values(self, shown: list[Turn]) -> dict[str, object]:
        request, settings = self.request, await self.settings()
        jarvis, session_id = request.services.jarvis, self.id if self.session else None
        protection, terminal = await asyncio.gather(
            jarvis.sandbox.protection(settings), jarvis.terminal.standing(settings)
        )
        return {
            **await self.beside(settings),
            "turns": shown,
            "tell": tell,
            "layout": Layout.of(request, self.tab),
            "act": partial(url, request, "jarvis", "bench", conversation=session_id),
            "protection": protection,
            "terminal": terminal,
            "commands": await jarvis.terminal.transcript(COMMANDS_SHOWN),
            "builder": BUILDER,
            "entered": self.entered,
            "troubles": self.troubles,
            "opened_page": self.opened_page,
        }

    async def beside(self, settings: Settings) -> dict[str, object]:
        """What Jarvis's work can change outside the conversation itself."""
        request, session_id = self.request, self.id if self.session else None
        query = request.query_params.get("q", "").strip()
        events = await request.services.store.read(log.read, session_id) if session_id else []
        return {
            "here": self.here,
            "query": query,
            "shelves": await sections(request, settings, session_id, query),
            "budget": await self._budget(settings),
            "no_model": await asyncio.to_thread(
                model_fault, request.services.engine.models, settings
            ),
            "listing": await self._listing(),
            "pages_read": pages_read(events),
        }

    async def draw(self, changed: list[Turn], told: int) -> str:
        drawn = partial(fragment, "jarvis/conversation.html", "exchange")
        html = "".join(drawn(turn, tell(turn), url(self.request, "approvals")) for turn in changed)
        waiting, *_ = await self.request.services.store.read(approvals.pulse)
        return html + fragment("macros/display.html", "waiting_count", waiting)

    async def _workspace(self) -> Workspace:
        return await self.bench()

    async def _budget(self, settings: Settings) -> Budget:
        at_first = to_micros(float(settings.get("jarvis_budget_eur") or 0))
        if self.session is None:
            return Budget(0, at_first, at_first, at_first)
        paying = await self.request.services.store.read(purse.of_conversation, self.id)
        return Budget(paying.used, paying.cap, paying.left, at_first)

    async def _listing(self) -> Listing:
        folder, offset = (
            self.request.query_params.get("folder", ""),
            self.request.number("offset", 0),
        )
        try:
            bench = await self.bench()
        except HeddledError as error:
            return Listing(trouble=str(error))
        return await asyncio.to_thread(list_folder, bench, folder, offset)
