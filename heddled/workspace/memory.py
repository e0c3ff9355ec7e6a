"""Where assistants' notes lie: a shelf for each audience, with its proposals apart."""

from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Literal, get_args
from urllib.parse import quote, unquote

from heddled.definitions.home import Home
from heddled.definitions.names import name_fault
from heddled.record.errors import NotFound
from heddled.workspace.directory import inside
from heddled.workspace.notes import Note, Notes
from heddled.workspace.paths import HIDDEN_PREFIX

# Under work/ it is mounted and backed up, and by this prefix no workspace or watcher reaches it.
_FOLDER = f"{HIDDEN_PREFIX}memory"
_PROPOSED = "proposed"

# `private` is from a person's private chats, and `person` from those that colleagues may read.
Audience = Literal["everyone", "private", "person", "key", "unattended", "terminal"]
_NAMED = ("private", "person", "key")


@dataclass(frozen=True)
class Shelf:
    agent: str
    audience: Audience
    owner: str = ""  # the person or the key
    proposed: bool = False

    @classmethod
    def called(cls, agent: str, label: str, *, proposed: bool = False) -> "Shelf":
        kind, _, owner = label.partition("-")
        for audience in get_args(Audience):
            shelf = cls(agent, audience, unquote(owner), proposed)
            if shelf.label == label and (kind in _NAMED) == bool(owner) and not name_fault(agent):
                return shelf
        raise NotFound("There are no such notes.")

    @property
    def label(self) -> str:
        """Its folder's name."""
        return f"{self.audience}-{quote(self.owner, safe='@')}" if self.owner else self.audience

    @property
    def proposals(self) -> "Shelf":
        return replace(self, proposed=True)

    @property
    def accepted(self) -> "Shelf":
        return replace(self, proposed=False)

    def notes(self, home: Home) -> Notes:
        below = (_FOLDER, self.agent, self.label, *([_PROPOSED] if self.proposed else ()))
        work = home.root / "work"
        return Notes(work.joinpath(*below), work)


@dataclass(frozen=True)
class Kept:
    shelf: Shelf
    note: Note


def memory_of(agent: str) -> str:
    return f"work/{_FOLDER}/{agent}"


def accepted(home: Home, agent: str | None = None) -> list[Kept]:
    return _on(home, _shelves(home, agent))


def proposed(home: Home, agent: str | None = None) -> list[Kept]:
    return _on(home, (shelf.proposals for shelf in _shelves(home, agent)))


def that_came_of(home: Home, sessions: Collection[str], person: str | None) -> list[Kept]:
    """All of the person's, and whatever these conversations had a hand in, wherever it is now."""
    return [
        kept
        for kept in (*accepted(home), *proposed(home))
        if kept.shelf.owner == person or any(each in sessions for each in kept.note.sources)
    ]


def _on(home: Home, shelves: Iterator[Shelf]) -> list[Kept]:
    return [Kept(shelf, note) for shelf in shelves for note in shelf.notes(home).every()]


def _shelves(home: Home, agent: str | None) -> Iterator[Shelf]:
    for name in [agent] if agent else _names_in(home, _FOLDER):
        for label in _names_in(home, f"{_FOLDER}/{name}"):
            with suppress(NotFound):  # something else that was put there
                yield Shelf.called(name, label)


def _names_in(home: Home, path: str) -> list[str]:
    with suppress(OSError), inside(home.root / "work", path) as folder:
        return sorted(folder.names())
    return []
