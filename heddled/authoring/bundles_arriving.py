"""Planning an import or an adoption: it only adds, and what is here stays exactly what it was."""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from heddled.authoring.plans import Deed, Plan
from heddled.authoring.review import Desk, Review
from heddled.authoring.saving import suits
from heddled.authoring.steps import Write, inside
from heddled.authoring.subjects import Subject, everyone
from heddled.definitions.layout import SKILLS
from heddled.definitions.problems import quoted
from heddled.definitions.sources import PinnedSource, Source
from heddled.definitions.tool_kinds import MAX_LOOKUP_BYTES
from heddled.definitions.values import Agent, PinnedFile, Skill, Tool, Version
from heddled.definitions.versions import Reader
from heddled.record.errors import BadInput, Conflict


@dataclass(frozen=True)
class Parts:
    """The agents and tools that some files define: `head`, and all that it needs."""

    head: Subject
    files: tuple[PinnedFile, ...]

    @classmethod
    def of(cls, version: Version) -> "Parts":
        return cls(Subject("agent", version.agent.name), version.files)

    @cached_property
    def reader(self) -> Reader:
        return Reader(PinnedSource(self.files))

    @cached_property
    def subjects(self) -> list[Subject]:
        return _everyone(self.reader.source)

    @property
    def agents(self) -> list[Agent]:
        """Its own first."""
        found = (self.reader.load_agent(s.name).value for s in self.subjects if s.kind == "agent")
        return sorted(filter(None, found), key=lambda agent: agent.name != self.head.name)

    @property
    def tools(self) -> list[Tool]:
        found = (self.reader.load_tool(s.name).value for s in self.subjects if s.kind == "tool")
        return list(filter(None, found))

    @property
    def skills(self) -> list[Skill]:
        found = (self.reader.load_skill(s.name).value for s in self.subjects if s.kind == "skill")
        return list(filter(None, found))


@dataclass(frozen=True)
class Arrival:
    plan: Plan
    shared: list[Subject]  # here already, and the same
    paused: list[str]  # the new agents that have triggers


@dataclass(frozen=True)
class Way:
    """What sets one way of arriving apart from another."""

    nothing: str  # how a refusal starts
    again: str
    deed: str  # with {} for the noun
    pauses: bool


IMPORT = Way("Nothing was imported", "import again", "Imported the {}.", pauses=True)


def plan_arrival(desk: Desk, parts: Parts, way: Way = IMPORT) -> Arrival:
    _check_roles(desk, parts, way)
    shared = [subject for subject in parts.subjects if subject.place(desk.source)]
    new = [subject for subject in parts.subjects if subject not in shared]
    if clashes := [s for s in shared if not same_as_here(desk, parts.reader, s)]:
        raise Conflict("\n".join([f"{way.nothing}.", *(_clash(s, way) for s in clashes)]))
    review = Review(desk, list(_writes(desk, parts, way)))
    for subject in new:
        review.check_code(subject)
        review.check_sound(subject)
    _check_nothing_blends(review, parts, way)
    starting = [a.name for a in parts.agents if a.triggers and Subject("agent", a.name) in new]
    paused = starting if way.pauses else []
    deeds = [Deed(s.kind, s.name, way.deed.format(s.noun)) for s in new]
    deeds += [Deed("agent", name, "Paused it, because it came with triggers.") for name in paused]
    return Arrival(Plan(review.steps, [*deeds, *review.rule_deeds(new)]), shared, paused)


def same_as_here(desk: Desk, arriving: Reader, subject: Subject) -> bool:
    return _content(Reader(desk.source), subject) == _content(arriving, subject)


def _check_roles(desk: Desk, parts: Parts, way: Way) -> None:
    """As for a save: calling code or a definition a table must not be a way to plant it."""
    roles = [each for s in parts.subjects for each in s.roles(parts.reader.source).items()]
    unsuited = {path for path, role in roles if not suits(desk.root, path, role)}
    unsuited |= {file.path for file in parts.files} - {path for path, _ in roles}
    if unsuited:
        raise BadInput(f"{way.nothing}: {quoted(min(unsuited))} may not be written there.")


def _writes(desk: Desk, parts: Parts, way: Way) -> Iterator[Write]:
    definitions = {subject.definition(parts.reader.source) for subject in parts.subjects}

    def order(file: PinnedFile) -> tuple[bool, bool]:
        """What is pointed at comes first, so that no definition is ever seen half there."""
        return file.path in definitions, file.path.startswith("agents/") and not inside(
            file.path, SKILLS
        )

    for file in sorted(parts.files, key=order):
        if not os.path.lexists(desk.root / file.path):
            yield Write(file.path, None, file.content)
            continue
        found = desk.source.read(file.path, MAX_LOOKUP_BYTES)
        if not isinstance(found, PinnedFile) or _plain(found) != _plain(file):
            raise Conflict(
                f"{way.nothing}: a different {file.path} is here already. "
                f"Rename or move it, then {way.again}."
            )


def _check_nothing_blends(review: Review, parts: Parts, way: Way) -> None:
    """Python files that lie side by side become one action's, whoever put them there."""
    for subject in _everyone(review.after.source):
        origin = parts.reader if subject in parts.subjects else review.before
        if not subject.place(origin.source) or (
            _content(review.after, subject) != _content(origin, subject)
        ):
            raise Conflict(
                f"{way.nothing}: its files and those here would mix in the {subject.noun} "
                f"{quoted(subject.name)}. Rename or move what is here, then {way.again}."
            )


def _clash(subject: Subject, way: Way) -> str:
    return (
        f"A different {subject.noun} called '{subject.name}' is here already. Rename that one "
        f"(press Rename on its page, or run: heddled mv {subject.kind} {subject.name} NEW_NAME), "
        f"then {way.again}. Whatever uses it follows the new name."
    )


def _everyone(source: Source) -> list[Subject]:
    return [*everyone(source, "agent"), *everyone(source, "tool"), *everyone(source, "skill")]


def _content(reader: Reader, subject: Subject) -> dict[str, bytes]:
    return {file.path: _plain(file) for file in subject.load(reader).files}


def _plain(file: PinnedFile) -> bytes:
    """Version control on Windows changes line ends and nothing else."""
    return file.content.replace(b"\r\n", b"\n")
