"""Planning to take something of Jarvis's: an arrival under unused names, marked with its origin."""

from collections.abc import Collection
from contextlib import suppress

from sqlalchemy import Connection

from heddled.authoring import references
from heddled.authoring.bundles_arriving import Arrival, Parts, Way, plan_arrival
from heddled.authoring.review import Desk
from heddled.authoring.subjects import Subject
from heddled.definitions.editing import CannotEdit, Set, edit
from heddled.definitions.sources import pin
from heddled.definitions.values import PinnedFile
from heddled.record.errors import Conflict
from heddled.store import former_names, publications
from heddled.turns.versions import Versions, VersionUnusable

_ADOPTION = Way(
    nothing="Nothing can be taken",
    again="try again. Or ask Jarvis to give its own another name",
    deed="Took the {} from Jarvis.",
    pauses=False,
)
_OTHER_NAME = "Ask Jarvis to give its own another name."


class AlreadyTaken(Conflict):
    """The owner has this very thing, unchanged."""


def plan_adoption(desk: Desk, parts: Parts, published: Collection[Subject]) -> Arrival:
    for subject in parts.subjects:
        if not subject.place(desk.source):
            _check_unspoken_for(desk, subject, published)
    arrival = plan_arrival(desk, _stamped(parts), _ADOPTION)
    if parts.head in arrival.shared:
        raise AlreadyTaken(f"This {parts.head.noun} is already yours.")
    return arrival


def published_names(conn: Connection, versions: Versions, parts: Parts) -> set[Subject]:
    """What is published keeps running, and keeps its names, after its files are gone."""
    every = publications.every(conn)
    agents = {agent for agent, _ in every}
    names = {Subject("agent", agent) for agent in agents}
    for version_id in set(every.values()):
        with suppress(VersionUnusable):
            version = versions.load(conn, version_id)
            pinned = Parts.of(version).subjects
            names |= {s for s in pinned if _name_now(conn, version_id, s) == s.name}
    # A published agent still answers at the address that it had before it was renamed.
    offered = (s for s in parts.subjects if s.kind == "agent")
    return names | {s for s in offered if former_names.agent_now(conn, s.name) in agents}


def _name_now(conn: Connection, version_id: str, subject: Subject) -> str:
    if subject.kind == "skill":  # their renames are not recorded
        return subject.name
    return former_names.name_now(conn, version_id, subject.kind, subject.name)


def _check_unspoken_for(desk: Desk, subject: Subject, published: Collection[Subject]) -> None:
    called = f"an {subject.noun} called '{subject.name}'"
    if subject in published:
        raise Conflict(f"Nothing can be taken: you have published {called}. {_OTHER_NAME}")
    # It would slip into the place of something that has gone missing.
    if waiting := references.dependents(desk.source, subject):
        raise Conflict(
            f"Nothing can be taken: your assistant '{waiting[0].name}' already names {called}. "
            f"{_OTHER_NAME}"
        )


def _stamped(parts: Parts) -> Parts:
    """The origin is what keeps its code in the sandbox, so no definition arrives without it."""
    definitions = {subject.definition(parts.reader.source) for subject in parts.subjects}
    files = (_with_origin(file) if file.path in definitions else file for file in parts.files)
    return Parts(parts.head, tuple(files))


def _with_origin(file: PinnedFile) -> PinnedFile:
    try:
        return pin(file.path, edit(file.content, [Set(("origin",), "jarvis")]))
    except CannotEdit as error:
        raise Conflict(
            f"Nothing can be taken: its origin cannot be added to {file.path} as that is written. "
            "Ask Jarvis to write it again in plain YAML."
        ) from error
