"""The agents and tools that Jarvis has made, by their own names."""

import asyncio
import threading
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass

from heddled.definitions import layout
from heddled.definitions.catalogue import AgentEntry, ToolEntry
from heddled.definitions.documents import Loaded
from heddled.definitions.home import Home
from heddled.definitions.problems import Problem, quoted
from heddled.definitions.values import Agent, Tool, Version
from heddled.definitions.versions import Reader
from heddled.jarvis.forbidden import RealmReader
from heddled.jarvis.tree import Proposed, Tree
from heddled.record.clock import Clock
from heddled.record.errors import BadInput, NotFound, TooLarge
from heddled.store import jarvis_made
from heddled.store.database import Store

MOST = {"agent": 50, "tool": 100}
WORDS = {"agent": "assistant", "tool": "action"}
_PROBLEMS_TOLD = 20


@dataclass(frozen=True)
class Saved:
    new: bool
    warnings: tuple[Problem, ...]


class Shelf:
    """All but `remove` block. Safe to share between threads."""

    def __init__(self, home: Home, store: Store, clock: Clock) -> None:
        self.home = home.jarvis
        self._store = store
        self._tree = Tree(self.home)
        self._reader = RealmReader(self._tree)
        self._lock = threading.RLock()

    def version(self, name: str) -> Version:
        with self._lock:
            self._require("agent", name)
            return self._reader.version(name)

    def tool(self, name: str) -> Tool:
        with self._lock:
            self._require("tool", name)
            return self._reader.tool(name)

    def agents(self) -> list[AgentEntry]:
        entries = []
        for name in self.names("agent"):
            with self._lock, suppress(NotFound):
                loaded = self._reader.load_version(name)
                entries.append(AgentEntry(name, loaded.file, loaded.value, loaded.problems))
        return entries

    def tools(self) -> list[ToolEntry]:
        entries = []
        for name in self.names("tool"):
            with self._lock, suppress(NotFound):
                loaded = self._reader.load_tool(name)
                entries.append(ToolEntry(name, loaded.file, loaded.value, loaded.problems))
        return entries

    def names(self, kind: str) -> list[str]:
        with self._lock:
            if kind == "agent":
                return sorted(layout.agent_files(self._tree))
            folders = layout.tool_folders(self._tree)
            return [name for name in folders if layout.tool_place(self._tree, name)]

    def files_of(self, kind: str, name: str) -> dict[str, bytes]:
        """Its definition first, then the files which that names. Not what an agent mounts."""
        with self._lock:
            self._require(kind, name)
            return {file.path: file.content for file in _own(self._reader, kind, name).files}

    def would_be(self, name: str, files: Mapping[str, bytes]) -> Tool:
        """The tool that `save` would make of these files."""
        with self._lock:
            reader = RealmReader(Proposed(self._tree, files))
            _refuse_errors(reader.load_tool(name).problems)
            return reader.tool(name)

    def save(self, kind: str, name: str, files: Mapping[str, bytes]) -> Saved:
        """Only what loads, and leaves loading whatever loads now. Files left out stay."""
        with self._lock:
            names = self.names(kind)
            if name not in names and len(names) >= MOST[kind]:
                raise TooLarge(
                    f"Jarvis keeps at most {MOST[kind]} {WORDS[kind]}s. "
                    "Ask the person to take or delete some."
                )
            before = self.files_of(kind, name) if name in names else {}
            after = RealmReader(Proposed(self._tree, files))
            loaded = after.load_version(name) if kind == "agent" else after.load_tool(name)
            _refuse_errors(loaded.problems)
            for other in (each.name for each in self.agents() if each.version):
                _refuse_errors(after.load_version(other).problems, breaks=other)
            used = [file.path for file in _own(after, kind, name).files]
            # The definition goes last, so that it never names a file that is not there yet.
            self._tree.put({path: files[path] for path in reversed(used) if path in files})
            self._tree.remove(_belonging(kind, name, before.keys() - used))
            return Saved(name not in names, loaded.problems)

    async def remove(self, kind: jarvis_made.Kind, name: str) -> None:
        await asyncio.to_thread(self._remove, kind, name)
        await self._store.write(jarvis_made.forget, kind, name)

    def _remove(self, kind: str, name: str) -> None:
        with self._lock:
            self._require(kind, name)
            if kind == "tool":
                self._tree.remove([f"{layout.TOOLS}/{name}"])
                return
            twins = (f"{layout.AGENTS}/{file}" for file in layout.agent_files(self._tree)[name])
            self._tree.remove(_belonging(kind, name, {*twins, *self.files_of(kind, name)}))

    def _require(self, kind: str, name: str) -> None:
        if kind not in WORDS:
            raise NotFound(f"Jarvis makes nothing of the kind {quoted(kind)}.")
        place = layout.agent_place if kind == "agent" else layout.tool_place
        if place(self._tree, name) is None:
            raise NotFound(f"Jarvis has no {WORDS[kind]} called {quoted(name)}.")


def _own(reader: Reader, kind: str, name: str) -> Loaded[Agent] | Loaded[Tool]:
    return reader.load_agent(name) if kind == "agent" else reader.load_tool(name)


def _belonging(kind: str, name: str, paths: set[str]) -> list[str]:
    """One that does not load may name the files of another."""
    own = f"{layout.AGENTS}/{name}." if kind == "agent" else f"{layout.TOOLS}/{name}/"
    return [path for path in paths if path.startswith(own)]


def _refuse_errors(problems: tuple[Problem, ...], breaks: str | None = None) -> None:
    if errors := [str(problem) for problem in problems if not problem.warning]:
        why = f"It would break the assistant {quoted(breaks)}" if breaks else "Put this right"
        raise BadInput("\n".join([f"Nothing was written. {why}:", *errors[:_PROBLEMS_TOLD]]))
