"""Planning a clone, a rename or a deletion, with everything that has to follow it."""

import os
import posixpath
from collections.abc import Callable, Iterator, Sequence

from heddled.authoring.detaching import check_no_step_uses, detaching
from heddled.authoring.folders import changes_for_rename, kept_for, moves_for_rename
from heddled.authoring.plans import Deed, Plan
from heddled.authoring.references import dependents, references
from heddled.authoring.review import Desk, Review
from heddled.authoring.saving import checked
from heddled.authoring.skill_names import commands_following, with_name
from heddled.authoring.steps import Move, Step, Write
from heddled.authoring.subjects import File, Subject, everyone, files_in, read_file
from heddled.definitions import layout
from heddled.definitions.editing import CannotEdit, Change, Remove, Set, edit, read_document
from heddled.definitions.sources import Source
from heddled.definitions.versions import Reader
from heddled.policies.words import listed
from heddled.record.calls import Json
from heddled.record.errors import Conflict

Document = dict[str, Json]


def plan_clone(desk: Desk, old: Subject, new: Subject) -> Plan:
    source = desk.source
    definition = _definition(source, old)
    new.check_free(source)
    copies: dict[str, str] = {}
    changes: list[Change] = []
    if old.kind == "tool":
        others = (path for path in files_in(source, old.folder) if path != definition.path)
        copies = {path: _renamed(path, old, new) for path in others}
    elif old.kind == "skill":
        copies = {p: _renamed(p, old, new) for p in old.roles(source) if p != definition.path}
    # Always a copy, or editing the clone's instructions would edit the original's.
    elif path := old.named(source, "instructions"):
        suffix = ".txt" if path.lower().endswith(".txt") else ".md"
        copies = {path: f"{new.folder}/{new.name}{suffix}"}
        changes = [Set(("instructions",), f"./{new.name}{suffix}")]
    if old.kind == "agent":  # or the copy would at once do the original's work a second time
        changes.append(Remove(("triggers",)))
    files = {
        to: file.content for at, to in copies.items() if (file := read_file(source, at, "table"))
    }
    files[_renamed(definition.path, old, new)] = _named(definition, new, lambda _: changes)
    _check_vacant(desk, list(files))
    steps = [Write(path, None, content) for path, content in files.items()]
    return checked(desk, new, steps, f"Created the {new.noun} as a copy of {old.name}.")


def plan_delete(desk: Desk, subject: Subject, *, detach: bool) -> Plan:
    source = desk.source
    subject.definition(source)
    users = dependents(source, subject)
    for user in users:
        check_no_step_uses(user.document(source), subject, user.name)
    if users and not detach:
        them = "that assistant" if len(users) == 1 else "those assistants"
        raise Conflict(
            f"{subject.name} is used by {listed([user.name for user in users])}. "
            f"Take it out of {them} first, or detach it as you delete it."
        )

    # A mount and its rules leave an agent in one write, and before the thing itself goes.
    steps: list[Step] = [_detached(source, user, subject) for user in users]
    steps += [desk.discard(path) for path in _belongings(source, subject)]
    if subject.kind == "agent":
        steps += [desk.discard(path) for path in kept_for(desk.root, subject.name)]
    review = Review(desk, steps)
    review.check_breaks_nothing()
    deeds = [Deed(subject.kind, subject.name, f"Deleted the {subject.noun}.")]
    deeds += [Deed("agent", user.name, f"Took away {subject.name}.") for user in users]
    return Plan(steps, [*deeds, *review.rule_deeds([subject, *users])])


def plan_rename(desk: Desk, old: Subject, new: Subject) -> Plan:
    source = desk.source
    old.definition(source)
    new.check_free(source)
    users = dependents(source, old)

    def following(document: Document) -> list[Change]:
        typed = commands_following(document, old.name, new.name) if old.kind == "skill" else ()
        named = (Set(each.path, each.prefix + new.name) for each in references(document, old))
        return [*named, *typed]

    # The old name goes first. Until its own turn comes, an agent that uses it does not run at all.
    moves = list(_moves(desk, old, new))
    _check_vacant(desk, [move.to for move in moves])
    steps: list[Step] = [*moves, *_own_rewrite(source, old, new, moves, following)]
    steps += [_rewrite(_definition(source, user), following) for user in users]
    review = Review(desk, steps)
    review.check_still_works(old, new)
    review.check_breaks_nothing()
    deeds = [Deed(new.kind, new.name, f"Renamed the {old.noun} from {old.name}.")]
    where = "triggers" if old.kind == "skill" else "rules"
    followed = f"Its {old.noun} {old.name} is now called {new.name}, in its {where} too."
    return Plan(steps, [*deeds, *(Deed("agent", user.name, followed) for user in users)])


def _detached(source: Source, user: Subject, subject: Subject) -> Write:
    agent = Reader(source).load_agent(user.name).value
    rules = agent.policies if agent else ()
    return _rewrite(_definition(source, user), lambda document: detaching(document, subject, rules))


def _moves(desk: Desk, old: Subject, new: Subject) -> Iterator[Move]:
    if old.kind != "agent":
        yield Move(old.folder, new.folder)
        return
    for path in _belongings(desk.source, old):
        if posixpath.splitext(path)[0] == f"{old.folder}/{old.name}":
            yield Move(path, _renamed(path, old, new))
    yield from moves_for_rename(desk.root, old.document(desk.source) or {}, old.name, new.name)


def _own_rewrite(
    source: Source,
    old: Subject,
    new: Subject,
    moves: Sequence[Move],
    following: Callable[[Document], list[Change]],
) -> Iterator[Write]:
    is_there = old.kind == "skill" and read_file(source, old.definition(source), "definition")
    if not is_there and old.document(source) is None:  # broken, and stays so under its new name
        return
    definition = _definition(source, old)
    instructions = old.named(source, "instructions")
    changes: list[Change] = [
        Set(("instructions",), f"./{posixpath.basename(move.to)}")
        for move in moves
        if move.path == instructions
    ]
    changes += changes_for_rename(old.document(source) or {}, old.name, new.name)
    content = _named(definition, new, lambda document: [*changes, *following(document)])
    if content != definition.content:
        yield Write(_renamed(definition.path, old, new), definition.content, content)


def _belongings(source: Source, subject: Subject) -> list[str]:
    """What nothing else has a claim to, definitions first."""
    if subject.kind != "agent":
        return [subject.folder]
    paths = [f"{subject.folder}/{name}" for name in layout.agent_files(source)[subject.name]]
    others = (each for kind in ("agent", "tool") for each in everyone(source, kind))
    for file in subject.files(source):
        if file.role == "instructions" and file.path.startswith(f"{subject.folder}/"):
            shared = any(file.path in each.roles(source) for each in others if each != subject)
            paths += [] if shared else [file.path]
    return paths


def _renamed(path: str, old: Subject, new: Subject) -> str:
    if old.kind != "agent":
        return new.folder + path.removeprefix(old.folder)
    return f"{new.folder}/{new.name}{posixpath.splitext(path)[1]}"


def _named(definition: File, new: Subject, changes: Callable[[Document], list[Change]]) -> bytes:
    if new.kind == "skill":
        return with_name(definition, new.name)
    return _edited(definition, lambda document: [*_naming(document, new), *changes(document)])


def _naming(document: Document, subject: Subject) -> list[Change]:
    return [Set(("name",), subject.name)] if "name" in document else []


def _definition(source: Source, subject: Subject) -> File:
    path = subject.definition(source)
    if file := read_file(source, path, "definition"):
        return file
    raise Conflict(f"{path} cannot be read. See why with: heddled check")


def _rewrite(file: File, changes: Callable[[Document], list[Change]]) -> Write:
    return Write(file.path, file.content, _edited(file, changes))


def _edited(file: File, changes: Callable[[Document], list[Change]]) -> bytes:
    try:
        document = read_document(file.content)
        return edit(file.content, changes(document) if isinstance(document, dict) else [])
    except CannotEdit as error:
        raise CannotEdit(f"Nothing was changed, because of {file.path}. {error}") from error


def _check_vacant(desk: Desk, paths: Sequence[str]) -> None:
    for path in paths:
        if os.path.lexists(desk.root / path):
            raise Conflict(f"{path} is in the way. Move it, or choose another name.")
