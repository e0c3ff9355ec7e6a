"""An agent with all that it mounts, read from any source of files."""

import hashlib
from collections.abc import Iterable

from heddled.definitions import layout
from heddled.definitions.agent_file import read_agent
from heddled.definitions.asking_tools import asking_tools
from heddled.definitions.documents import Document, Loaded
from heddled.definitions.file_tools import file_tools
from heddled.definitions.memo import Memo
from heddled.definitions.mounts import Mounts
from heddled.definitions.problems import InvalidDefinition, Problem, quoted, suggest
from heddled.definitions.skill_file import load_skill
from heddled.definitions.sources import PinnedSource, Source
from heddled.definitions.tool_file import read_tool
from heddled.definitions.values import Agent, PinnedFile, Skill, Tool, Version
from heddled.definitions.workflows.circles import circle_through
from heddled.record.errors import NotFound

_ID_LENGTH = 16

_Part = Loaded[Agent] | Loaded[Tool] | Loaded[Skill]


def load_version(name: str, files: Iterable[PinnedFile]) -> Version:
    """The version that these files make, with no disk."""
    return Reader(PinnedSource(files)).version(name)


class Reader:
    """Reads definitions, each again only once its files change. Not for two threads at once."""

    def __init__(self, source: Source) -> None:
        self.source = Memo(source)

    def version(self, name: str) -> Version:
        loaded = self.load_version(name)
        if loaded.value is None:
            raise InvalidDefinition(loaded.problems, f"The assistant {quoted(name)}")
        return loaded.value

    def tool(self, name: str) -> Tool:
        loaded = self.load_tool(name)
        if loaded.value is None:
            raise InvalidDefinition(loaded.problems, f"The action {quoted(name)}")
        return loaded.value

    def load_version(self, name: str) -> Loaded[Version]:
        """Its problems are its own file's, then the errors of whatever it mounts."""
        return self.source.recall(("version", name), lambda: self._assemble(name))

    def load_tool(self, name: str) -> Loaded[Tool]:
        return self.source.recall(("tool", name), lambda: self._read_tool(name))

    def load_agent(self, name: str) -> Loaded[Agent]:
        """Its own file alone, whatever the state of what it mounts."""
        return self._load_agent(name)[0]

    def mounts(self, name: str) -> Mounts:
        return self._load_agent(name)[1]

    def find_tool(self, name: str) -> Loaded[Tool] | None:
        return self.load_tool(name) if layout.tool_place(self.source, name) else None

    def load_skill(self, name: str) -> Loaded[Skill]:
        if loaded := self.find_skill(name):
            return loaded
        raise NotFound(f"There is no skill called {quoted(name)}.")

    def find_skill(self, name: str) -> Loaded[Skill] | None:
        if (place := layout.skill_place(self.source, name)) is None:
            return None
        return self.source.recall(("skill", place), lambda: load_skill(self.source, place))

    def _read_tool(self, name: str) -> Loaded[Tool]:
        place = layout.tool_place(self.source, name)
        if place is None:
            raise _not_found("action", name, layout.tool_folders(self.source), "tool")
        document = Document(self.source, place)
        return document.load(lambda root: read_tool(root, document))

    def _load_agent(self, name: str) -> tuple[Loaded[Agent], Mounts]:
        return self.source.recall(("agent", name), lambda: self._read_agent(name))

    def _read_agent(self, name: str) -> tuple[Loaded[Agent], Mounts]:
        place = layout.agent_place(self.source, name)
        if place is None:
            raise _not_found("assistant", name, layout.agent_files(self.source), "agent")
        document = Document(self.source, place)
        mounts = Mounts(self.source, self.find_tool, self.find_skill)
        return document.load(lambda root: read_agent(root, document, mounts)), mounts

    def _assemble(self, name: str) -> Loaded[Version]:
        own, mounts = self._load_agent(name)
        mounted = self._everything_mounted(name, mounts)
        errors = [problem for part in mounted for problem in part.problems if not problem.warning]
        errors += self._circles([own, *mounted])
        problems = tuple(dict.fromkeys([*own.problems, *errors]))
        if own.value is None or errors:
            return Loaded(own.file, None, problems)
        by_path = {file.path: file for part in [own, *mounted] for file in part.files}
        files = tuple(by_path[path] for path in sorted(by_path))
        tools = {name: part.value for name, part in mounts.tools.items() if part.value}
        tools |= mounts.built_in_tools | file_tools(own.value)
        others = tuple(part.value for part in mounted if isinstance(part.value, Agent))
        tools |= asking_tools(own.value, others)
        skills, version_id = mounts.sound_skills, _version_id(name, files)
        changers = frozenset(filter(self._can_change, mounts.asked_by_steps))
        version = Version(version_id, own.value, tools, files, others, name, skills, changers)
        return Loaded(own.file, version, problems, files)

    def _can_change(self, name: str) -> bool:
        below = self._everything_mounted(name, self.mounts(name))
        agents = [name, *(part.value.name for part in below if isinstance(part.value, Agent))]
        return any(
            mounts.servers or any(offer.changes_things for offer in mounts.offers.values())
            for mounts in map(self.mounts, agents)
        )

    def _circles(self, parts: Iterable[_Part]) -> list[Problem]:
        """The first that is found, which is at the agent's own line if it is part of one."""
        for part in parts:
            if isinstance(part.value, Agent) and (
                circle := circle_through(
                    part.value.name, part.file, lambda name: self.mounts(name).asked_by_steps
                )
            ):
                return [circle]
        return []

    def _everything_mounted(self, name: str, mounts: Mounts) -> list[_Part]:
        found: list[_Part] = []
        seen, waiting = {name}, [mounts]
        while waiting:
            mounts = waiting.pop()
            found += [*mounts.tools.values(), *mounts.skills.values()]
            for other in mounts.agents:
                if other not in seen:
                    seen.add(other)
                    loaded, its_mounts = self._load_agent(other)
                    found.append(loaded)
                    waiting.append(its_mounts)
        return found


def _version_id(name: str, files: Iterable[PinnedFile]) -> str:
    # With the name, since two agents that mount each other pin the very same files.
    parts = [name, *(part for file in files for part in (file.path, file.digest))]
    return hashlib.sha256("\0".join(parts).encode(errors="surrogatepass")).hexdigest()[:_ID_LENGTH]


def _not_found(what: str, name: str, known: Iterable[str], kind: str) -> NotFound:
    fix = suggest(name, set(known) - {name}, f"Make one with: heddled new {kind} NAME")
    return NotFound(f"There is no {what} called {quoted(name)}. {fix}")
