"""Who changes a definition, and which files make it up."""

import posixpath
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from heddled.definitions import layout, skill_file
from heddled.definitions.agent_file import names_a_file
from heddled.definitions.documents import MAX_DEFINITION_BYTES, Loaded, text_of
from heddled.definitions.editing import CannotEdit, read_document
from heddled.definitions.names import check_name, check_skill_name, check_tool_name
from heddled.definitions.problems import quoted
from heddled.definitions.sources import Source
from heddled.definitions.tool_kinds import MAX_LOOKUP_BYTES
from heddled.definitions.values import Agent, PinnedFile, Skill, Tool
from heddled.definitions.versions import Reader
from heddled.record.calls import Json
from heddled.record.errors import Conflict, NotFound

Kind = Literal["agent", "tool", "skill"]
Role = Literal["definition", "instructions", "handler", "module", "table", "reference"]

_NOUNS = {"agent": "assistant", "tool": "action", "skill": "skill"}
_PLACES = {"agent": layout.agent_place, "tool": layout.tool_place, "skill": layout.skill_place}
_NAME_CHECKS = {"agent": check_name, "tool": check_tool_name, "skill": check_skill_name}
_TREES = (f"{layout.AGENTS}/", f"{layout.TOOLS}/")
_WORKBOOKS = (".xlsx", ".xlsm")
_TABLES = (".csv", ".tsv", *_WORKBOOKS)


@dataclass(frozen=True)
class Actor:
    name: str
    is_admin: bool


@dataclass(frozen=True)
class File:
    path: str  # relative to the home, with forward slashes
    content: bytes
    digest: str
    role: Role

    @cached_property
    def text(self) -> str | None:
        """With `\\n` line ends. None for what is not text."""
        if self.path.lower().endswith(_WORKBOOKS):
            return None
        return text_of(PinnedFile(self.path, self.content, self.digest))


@dataclass(frozen=True)
class Subject:
    """An agent, a tool or a skill by name. It may be broken, or not there at all."""

    kind: Kind
    name: str

    @property
    def noun(self) -> str:
        return _NOUNS[self.kind]

    @property
    def a_noun(self) -> str:
        return f"{'a' if self.kind == 'skill' else 'an'} {self.noun}"

    @property
    def folder(self) -> str:
        if self.kind == "agent":
            return layout.AGENTS
        return f"{layout.TOOLS if self.kind == 'tool' else layout.SKILLS}/{self.name}"

    def place(self, source: Source) -> layout.Place | None:
        return _PLACES[self.kind](source, self.name)

    def load(self, reader: Reader) -> Loaded[Agent] | Loaded[Tool] | Loaded[Skill]:
        """Its own files alone. Raises `NotFound`."""
        if self.kind == "agent":
            return reader.load_agent(self.name)
        return reader.load_tool(self.name) if self.kind == "tool" else reader.load_skill(self.name)

    def definition(self, source: Source) -> str:
        """The path of its file. Raises `NotFound`."""
        if place := self.place(source):
            return place.file
        raise NotFound(f"There is no {self.noun} called {quoted(self.name)}.")

    def check_name(self) -> None:
        _NAME_CHECKS[self.kind](self.name)

    def check_free(self, source: Source) -> None:
        self.check_name()
        if self.place(source):
            raise Conflict(self.taken())

    def taken(self) -> str:
        return f"There is already {self.a_noun} called '{self.name}'. Choose another name."

    def document(self, source: Source) -> dict[str, Json] | None:
        """What its file says, if that is sound YAML."""
        place = None if self.kind == "skill" else self.place(source)
        file = place and source.read(place.file, MAX_DEFINITION_BYTES)
        try:
            document = read_document(file.content) if isinstance(file, PinnedFile) else None
        except CannotEdit:
            return None
        return document if isinstance(document, dict) else None

    def roles(self, source: Source) -> dict[str, Role]:
        """Its definition first, then the files that this names, whether or not they exist."""
        place = self.place(source)
        if place is None:
            return {}
        document = self.document(source)
        found: dict[str, Role] = {place.file: "definition"}
        for path, role in self._usual(source) if document is None else self._named(document):
            found.setdefault(path, role)
        for handler in [path for path, role in found.items() if role == "handler"]:
            for path in files_in(source, posixpath.dirname(handler)):
                if path.endswith(".py"):
                    found.setdefault(path, "module")
        return found

    def files(self, source: Source) -> list[File]:
        self.definition(source)
        found = (read_file(source, path, role) for path, role in self.roles(source).items())
        return [file for file in found if file]

    def named(self, source: Source, role: Role) -> str | None:
        """The file that its definition surely gives this role."""
        named = self._named(self.document(source) or {})
        return next((path for path, its_role in named if its_role == role), None)

    def _named(self, document: dict[str, Json]) -> Iterator[tuple[str, Role]]:
        config = document.get("config")
        typed: dict[Role, Json] = {
            "handler": document.get("handler"),
            "table": config.get("file") if isinstance(config, dict) else None,
        }
        if self.kind == "agent":
            text = document.get("instructions")
            typed = {"instructions": text} if isinstance(text, str) and names_a_file(text) else {}
        for role, relative in typed.items():
            if isinstance(relative, str) and relative.strip().isprintable():
                path = posixpath.join(self.folder, relative.strip().replace("\\", "/"))
                if (path := posixpath.normpath(path)).startswith(_TREES):
                    yield path, role

    def _usual(self, source: Source) -> Iterator[tuple[str, Role]]:
        """For a definition that cannot be read, and for a skill, which names no files."""
        if self.kind == "skill":
            yield from ((path, "reference") for path in skill_file.paths_in(source, self.name))
            return
        if self.kind == "agent":
            yield f"{self.folder}/{self.name}.md", "instructions"
            return
        yield f"{self.folder}/handler.py", "handler"
        for path in files_in(source, self.folder):
            if path.lower().endswith(_TABLES):
                yield path, "table"


def everyone(source: Source, kind: Kind) -> list[Subject]:
    folders = layout.tool_folders if kind == "tool" else layout.skill_folders
    names = layout.agent_files(source) if kind == "agent" else folders(source)
    subjects = (Subject(kind, name) for name in sorted(names))
    return [subject for subject in subjects if subject.place(source)]


def files_in(source: Source, folder: str) -> list[str]:
    return [f"{folder}/{name}" for name in layout.visible(source.listing(folder).files)]


def read_file(source: Source, path: str, role: Role) -> File | None:
    file = source.read(path, MAX_LOOKUP_BYTES)
    return File(path, file.content, file.digest, role) if isinstance(file, PinnedFile) else None
