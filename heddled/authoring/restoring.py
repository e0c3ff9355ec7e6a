"""Planning to put an earlier version back into the files, under the names that things have now."""

import hashlib
import posixpath
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

import msgspec
from sqlalchemy import Connection

from heddled.authoring.folders import changes_for_rename
from heddled.authoring.plans import Deed, Plan
from heddled.authoring.references import references
from heddled.authoring.releases import version_of
from heddled.authoring.review import NO_CODE, Desk, Review
from heddled.authoring.steps import Step, Write, inside
from heddled.authoring.subjects import File, Subject, everyone, read_file
from heddled.definitions.editing import Change, Set, edit
from heddled.definitions.layout import SKILLS
from heddled.definitions.skill_file import is_readable
from heddled.definitions.sources import PinnedSource, Source, pin
from heddled.definitions.values import Version
from heddled.record.errors import Conflict, Forbidden
from heddled.store import former_names
from heddled.turns.versions import Versions


@dataclass(frozen=True)
class Earlier:
    version: Version
    agent: Subject  # as it is called today
    today: Mapping[Subject, Subject]  # the agent and all that it mounts, then and now


@dataclass(frozen=True)
class Restoration:
    plan: Plan
    result: Version | None
    shared: dict[str, list[str]]  # other agents that would change, and by which tools or skills

    @property
    def mark(self) -> str:
        """Changes when what would be written, or written over, does."""
        steps = [(step.path, step.before) for step in self.plan.steps]
        return hashlib.sha256(msgspec.msgpack.encode((steps, self.shared))).hexdigest()[:16]


def earlier(conn: Connection, versions: Versions, agent: str, version_id: str) -> Earlier:
    version = version_of(conn, versions, agent, version_id)
    then, now = version.agent, Subject("agent", agent)
    today = {Subject("agent", then.name): now}
    mounted: dict[former_names.Kind, Iterable[str]] = {"tool": then.tools, "agent": then.agents}
    for kind, names in mounted.items():
        for name in names:
            name_now = former_names.name_now(conn, version_id, kind, name)
            today[Subject(kind, name)] = Subject(kind, name_now)
    today |= {Subject("skill", name): Subject("skill", name) for name in then.skills}
    if len(set(today.values())) < len(today):
        raise Conflict("Two things that it used have the same name today. Rename that one first.")
    return Earlier(version, now, today)


def restoration(desk: Desk, it: Earlier) -> Restoration:
    """The assistants that it asks are left as they are: each has a history of its own."""
    pinned = PinnedSource(it.version.files)
    own = {old: new for old, new in it.today.items() if old.kind != "agent" or new == it.agent}
    wanted = {p: c for old in own for p, c in _files(pinned, old, it.today)}
    steps = [*_writes(desk, wanted), *_leftovers(desk, [*own.values()], wanted)]
    review = Review(desk, steps)
    if not desk.may_write_code and any(step.path.lower().endswith(".py") for step in steps):
        raise Forbidden(NO_CODE.format("Python code"))
    for subject in own.values():
        review.check_code(subject)
        review.check_sound(subject)
    review.check_breaks_nothing()

    tools = [each for each in own.values() if each.kind != "agent" and _differs(review, each)]
    what = f"Put back version {it.version.id[:8]}"
    deeds = [Deed("agent", it.agent.name, f"{what}."), *review.rule_deeds([it.agent])]
    deeds += [Deed(tool.kind, tool.name, f"{what} of {it.agent.name}.") for tool in tools]
    result = review.after.load_version(it.agent.name).value
    return Restoration(Plan(steps, deeds), result, dict(_shared(review, it.agent, tools)))


def plan_put_back(desk: Desk, it: Earlier, seen: str) -> Plan:
    found = restoration(desk, it)
    if found.plan.steps and found.mark != seen:
        raise Conflict("The files have changed since you looked, so nothing was put back.")
    return found.plan


def _files(
    pinned: Source, old: Subject, today: Mapping[Subject, Subject]
) -> Iterator[tuple[str, bytes]]:
    """What a definition points at comes before it."""
    definition, *others = old.files(pinned)
    new, document = today[old], old.document(pinned) or {}
    changes: list[Change] = [Set(("name",), new.name)] if old != new and "name" in document else []
    for file in others:
        path = _moved(file, old, new)
        if file.role == "instructions" and path != file.path:
            changes.append(Set(("instructions",), f"./{posixpath.basename(path)}"))
        yield path, file.content
    if old.kind == "agent":
        changes += changes_for_rename(document, old.name, new.name) if old != new else []
        for was, now in today.items():
            named = references(document, was) if was != now else []
            changes += [Set(each.path, each.prefix + now.name) for each in named]
    content = edit(definition.content, changes) if changes else definition.content
    yield _moved(definition, old, new), content


def _moved(file: File, old: Subject, new: Subject) -> str:
    if old.kind == "tool":
        inside = file.path.startswith(f"{old.folder}/")
        return new.folder + file.path.removeprefix(old.folder) if inside else file.path
    stem, suffix = posixpath.splitext(file.path)
    return f"{new.folder}/{new.name}{suffix}" if stem == f"{old.folder}/{old.name}" else file.path


def _writes(desk: Desk, wanted: Mapping[str, bytes]) -> Iterator[Step]:
    # The agent's own files are first in `wanted`, and must not be there before its actions are.
    for path in sorted(
        wanted, key=lambda path: path.startswith("agents/") and not inside(path, SKILLS)
    ):
        current = read_file(desk.source, path, "table")
        if current is None or current.content != wanted[path]:
            yield Write(path, current.content if current else None, wanted[path])


def _leftovers(
    desk: Desk, subjects: Sequence[Subject], wanted: Mapping[str, bytes]
) -> Iterator[Step]:
    """A later module or reference would join the old ones. A second definition is an error."""
    files = (f for s in subjects if s.place(desk.source) for f in s.files(desk.source))
    folders = {posixpath.dirname(path) for path in wanted if path.endswith(".py")}
    for file in {file.path: file for file in files if file.path not in wanted}.values():
        is_code = file.path.endswith(".py") and posixpath.dirname(file.path) in folders
        joins = file.role == "reference" and is_readable(pin(file.path, file.content))
        if is_code or joins or file.role == "definition":
            yield desk.discard(file.path, file.content)


def _differs(review: Review, tool: Subject) -> bool:
    before, after = (
        tool.place(r.source) and tool.load(r).value for r in (review.before, review.after)
    )
    return before != after


def _shared(
    review: Review, agent: Subject, tools: Sequence[Subject]
) -> Iterator[tuple[str, list[str]]]:
    for other in everyone(review.before.source, "agent"):
        old, new = (each.load_version(other.name).value for each in (review.before, review.after))
        if other != agent and new and (old is None or old.id != new.id):
            has = {"tool": [*new.tools], "skill": [*new.agent.skills]}
            yield other.name, [tool.name for tool in tools if tool.name in has[tool.kind]]
