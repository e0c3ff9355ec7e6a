"""What a change would do, found out before any of it is written."""

import posixpath
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from heddled.authoring.folders import outside_the_home
from heddled.authoring.plans import Deed
from heddled.authoring.references import mcp_commands
from heddled.authoring.rule_changes import rule_changes
from heddled.authoring.rule_drift import drift
from heddled.authoring.steps import Move, Step, Write, after, inside
from heddled.authoring.subjects import Subject, everyone
from heddled.definitions.catalogue import Catalogue
from heddled.definitions.problems import InvalidDefinition, Problem
from heddled.definitions.rules import Policy
from heddled.definitions.sources import Source
from heddled.definitions.values import Lookup
from heddled.definitions.versions import Reader
from heddled.record.errors import Forbidden
from heddled.tools.lookup import check_file

NO_CODE = (
    "Only an admin can add or change {}, because it runs with Heddled's own rights. "
    "An admin can open this to members with the setting members_write_code."
)
NO_RELEASE = (
    "Only an admin can remove 'origin: jarvis', because that line keeps this action away from "
    "your files and your own network. An admin can open this to members with the setting "
    "members_write_code."
)
NO_FOLDER = (
    "Only an admin can give an assistant a folder outside Heddled's home, because it is read and "
    "written with Heddled's own rights. Choose a folder under work/, or ask an admin."
)


@dataclass(frozen=True)
class Desk:
    """What planning a change has to hand. It only reads."""

    root: Path
    catalogue: Catalogue
    source: Source
    trash: str  # the folder for whatever this change deletes
    may_write_code: bool

    def discard(self, path: str, content: bytes | None = None) -> Move:
        return Move(path, f"{self.trash}/{path}", content)


@dataclass
class Review:
    desk: Desk
    steps: Sequence[Step]
    before: Reader = field(init=False)
    after: Reader = field(init=False)

    def __post_init__(self) -> None:
        self.before = Reader(self.desk.source)
        self.after = Reader(after(self.desk.source, self.steps))

    def check_code(self, subject: Subject) -> None:
        if self.desk.may_write_code:
            return
        old, new = self.before.source, self.after.source
        written = (step.path for step in self.steps if isinstance(step, Write))
        repointed = subject.named(new, "handler") not in (None, subject.named(old, "handler"))
        if repointed or any(path.lower().endswith(".py") for path in written):
            raise Forbidden(NO_CODE.format("Python code"))
        if _from_jarvis(self.before, subject) and _from_jarvis(self.after, subject) is False:
            raise Forbidden(NO_RELEASE)
        known = mcp_commands(subject.document(old))
        if any(command not in known for command in mcp_commands(subject.document(new))):
            raise Forbidden(NO_CODE.format("an MCP server's command"))
        if self._outside(self.after, subject) - self._outside(self.before, subject):
            raise Forbidden(NO_FOLDER)

    def _outside(self, reader: Reader, subject: Subject) -> set[Path]:
        known = subject.kind == "agent" and subject.place(reader.source)
        return outside_the_home(
            self.desk.root, reader.load_agent(subject.name).value if known else None
        )

    def check_sound(self, subject: Subject) -> None:
        """What was already wrong with something that an agent mounts does not hold it up."""
        errors = _errors(self.after, subject)
        if errors and subject.kind == "agent" and subject.place(self.before.source):
            own, known = subject.definition(self.after.source), _errors(self.before, subject)
            errors = [error for error in errors if error.file == own or error not in known]
        if errors := errors or list(self._table_errors(subject)):
            raise InvalidDefinition(errors, f"Nothing was saved. The {subject.noun}")

    def check_breaks_nothing(self) -> None:
        for other in self._working_and_affected():
            if not other.place(self.after.source):
                continue
            if errors := _errors(self.after, other) or list(self._table_errors(other)):
                raise WouldBreak(other, errors)
            if drifted := self._drift(other):
                raise WouldBreak(other, drifted, "would lose a rule")

    def check_still_works(self, old: Subject, new: Subject) -> None:
        if not _errors(self.before, old) and (errors := _errors(self.after, new)):
            raise WouldBreak(old, errors)

    def rule_deeds(self, agents: Iterable[Subject]) -> list[Deed]:
        return [
            Deed("rule", agent.name, sentence)
            for agent in agents
            for sentence in rule_changes(_rules(self.before, agent), _rules(self.after, agent))
        ]

    def _working_and_affected(self) -> Iterator[Subject]:
        paths = [step.path for step in self.steps]
        # A new module joins every handler beside it.
        paths += [posixpath.dirname(path) for path in paths if path.endswith(".py")]

        def affected(files: Iterable[str]) -> bool:
            return any(inside(file, path) for file in files for path in paths)

        for entry in self.desk.catalogue.agents():
            if entry.version and affected(file.path for file in entry.version.files):
                yield Subject("agent", entry.name)
        for tool in everyone(self.before.source, "tool"):
            loaded = self.desk.catalogue.load_tool(tool.name)
            if loaded.value and affected(file.path for file in loaded.files):
                yield tool

    def _drift(self, other: Subject) -> list[Problem]:
        """Whoever changes an agent's own file says what its rules are to mean."""
        path = other.definition(self.after.source)
        if other.kind != "agent" or any(step.path == path for step in self.steps):
            return []
        old, new = (reader.load_version(other.name).value for reader in (self.before, self.after))
        return drift(old, new, path) if old and new else []

    def _table_errors(self, subject: Subject) -> Iterator[Problem]:
        tool = self.after.load_tool(subject.name).value if subject.kind == "tool" else None
        config = tool and tool.config
        if isinstance(config, Lookup) and config.file and (reason := check_file(config)):
            yield Problem(config.file.path, 1, reason)


def _errors(reader: Reader, subject: Subject) -> list[Problem]:
    loaded = reader.load_version(subject.name) if subject.kind == "agent" else subject.load(reader)
    return [problem for problem in loaded.problems if not problem.warning]


def _from_jarvis(reader: Reader, subject: Subject) -> bool | None:
    """None for what cannot be told: an agent, or a tool that is missing or not even YAML."""
    if subject.kind != "tool" or not subject.place(reader.source):
        return None
    if tool := reader.load_tool(subject.name).value:
        return tool.from_jarvis
    document = subject.document(reader.source)
    return None if document is None else "origin" in document


def _rules(reader: Reader, agent: Subject) -> tuple[Policy, ...]:
    if agent.kind != "agent" or not agent.place(reader.source):
        return ()
    value = reader.load_agent(agent.name).value
    return value.policies if value else ()


class WouldBreak(InvalidDefinition):
    """The change is sound in itself, but something that works now would stop."""

    def __init__(
        self, other: Subject, problems: Iterable[Problem], harm: str = "would stop working"
    ) -> None:
        super().__init__(problems)
        self.other = other
        lead = f"Nothing was changed, because the {other.noun} '{other.name}' {harm}:"
        self.args = ("\n".join([lead, *str(self).splitlines()[1:]]),)
