"""The agents and tools of a home, as they are on disk at the moment of asking."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass

from heddled.definitions import layout
from heddled.definitions.disk import DiskSource
from heddled.definitions.documents import Loaded
from heddled.definitions.home import Home
from heddled.definitions.problems import Problem
from heddled.definitions.values import Skill, Tool, Version
from heddled.definitions.versions import Reader
from heddled.record.errors import NotFound


@dataclass(frozen=True)
class AgentEntry:
    name: str
    file: str
    version: Version | None  # None when it, or anything it mounts, has an error
    problems: tuple[Problem, ...]


@dataclass(frozen=True)
class ToolEntry:
    name: str
    file: str
    tool: Tool | None
    problems: tuple[Problem, ...]


class Catalogue:
    """Safe to share between threads."""

    def __init__(self, home: Home, monotonic: Callable[[], float] = time.monotonic) -> None:
        self._reader = Reader(DiskSource(home, monotonic))
        self._lock = threading.Lock()

    def version(self, name: str) -> Version:
        """Raises `NotFound`, or `InvalidDefinition` if it or anything it mounts has an error."""
        with self._lock:
            return self._reader.version(name)

    def tool(self, name: str) -> Tool:
        with self._lock:
            return self._reader.tool(name)

    def load_tool(self, name: str) -> Loaded[Tool]:
        with self._lock:
            return self._reader.load_tool(name)

    @contextmanager
    def held(self) -> Iterator[None]:
        """Keeps readers waiting while several files change, so that none sees half of it."""
        with self._lock:
            yield

    def agents(self) -> list[AgentEntry]:
        with self._lock:
            names = sorted(layout.agent_files(self._reader.source))
        entries = []
        for name in names:
            # Locked for one at a time, so that a long list holds up no turn; one may go meanwhile.
            with self._lock, suppress(NotFound):
                loaded = self._reader.load_version(name)
                entries.append(AgentEntry(name, loaded.file, loaded.value, loaded.problems))
        return entries

    def tools(self) -> list[ToolEntry]:
        with self._lock:
            names = layout.tool_folders(self._reader.source)
        entries = []
        for name in names:
            with self._lock, suppress(NotFound):
                loaded = self._reader.load_tool(name)
                entries.append(ToolEntry(name, loaded.file, loaded.value, loaded.problems))
        return entries

    def skills(self) -> dict[str, Loaded[Skill]]:
        with self._lock:
            names = layout.skill_folders(self._reader.source)
            return {name: found for name in names if (found := self._reader.find_skill(name))}

    def check(self) -> list[Problem]:
        """Every problem of every file, each once, by file and line."""
        with self._lock:
            problems = set(layout.strays(self._reader.source))
        problems.update(problem for agent in self.agents() for problem in agent.problems)
        problems.update(problem for tool in self.tools() for problem in tool.problems)
        problems.update(problem for skill in self.skills().values() for problem in skill.problems)
        return sorted(problems)
