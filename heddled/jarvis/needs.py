"""Which of Jarvis's things cannot do without which, whether or not they work today."""

from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from typing import Literal, NamedTuple

from heddled.definitions.sources import PinnedSource, pin
from heddled.definitions.versions import Reader
from heddled.jarvis.shelf import Shelf
from heddled.record.errors import NotFound


class Thing(NamedTuple):
    kind: Literal["agent", "tool"]
    name: str


Users = Mapping[Thing, Collection[Thing]]


def users_on(shelf: Shelf) -> Users:
    """Everything on the shelf, with the assistants that mount it. Blocks."""
    things = [Thing("agent", entry.name) for entry in shelf.agents()]
    things += [Thing("tool", entry.name) for entry in shelf.tools()]
    files: dict[str, bytes] = {}
    for thing in things:
        with suppress(NotFound):
            files |= shelf.files_of(*thing)
    reader = Reader(PinnedSource(pin(*each) for each in files.items()))
    users: dict[Thing, list[Thing]] = {thing: [] for thing in things}
    for user in (thing for thing in things if thing.kind == "agent"):
        with suppress(NotFound):
            mounts = reader.mounts(user.name)
            needed = [Thing("tool", name) for name in mounts.tools]
            for thing in [*needed, *(Thing("agent", name) for name in mounts.agents)]:
                users.get(thing, []).append(user)
    return users


def unneeded(users: Users, leaving: Iterable[Thing]) -> list[Thing]:
    """Those of `leaving` that nothing which stays depends on, assistants first."""
    free = {thing for thing in leaving if thing in users}
    while held := {thing for thing in free if not free.issuperset(users[thing])}:
        free -= held
    return sorted(free)
