"""What a person does to notes: write, accept, share and delete. Its functions block."""

from contextlib import suppress

from heddled.definitions.home import Home
from heddled.definitions.problems import quoted
from heddled.memory.hiding import Wording
from heddled.record.errors import Conflict, NotFound
from heddled.store.accounts import Account
from heddled.workspace.memory import Kept, Shelf
from heddled.workspace.notes import Note


def may_change(who: Account, shelf: Shelf) -> bool:
    """Those who build can read every conversation that a note came from."""
    return who.builds or (shelf.audience in ("private", "person") and shelf.owner == who.name)


def may_read(who: Account, shelf: Shelf) -> bool:
    return may_change(who, shelf) or (shelf.audience == "everyone" and not shelf.proposed)


def as_seen(home: Home, shelf: Shelf, name: str, seen: str) -> Kept:
    """Nobody accepts, shares or overwrites words that they have not read."""
    note = shelf.notes(home).read(name)
    if note.mark != seen:
        raise Conflict("This note has changed since you opened it. Read it again first.")
    return Kept(shelf, note)


def named(home: Home, shelf: Shelf, name: str) -> Note | None:
    with suppress(NotFound):
        return shelf.notes(home).read(name)
    return None


def add(home: Home, shelf: Shelf, wording: Wording, sources: tuple[str, ...] = ()) -> None:
    if named(home, shelf, wording.name):
        raise Conflict(f"A shared note is already called {quoted(wording.name)}. Edit that one.")
    shelf.notes(home).write(wording.name, wording.summary, wording.text, sources=sources)


def save(home: Home, kept: Kept, wording: Wording) -> None:
    """Saving a proposal accepts it."""
    notes = kept.shelf.accepted.notes(home)
    notes.write(wording.name, wording.summary, wording.text, sources=kept.note.sources)
    if kept.shelf.proposed:
        delete(home, kept)


def share(home: Home, kept: Kept, wording: Wording) -> None:
    add(home, Shelf(kept.shelf.agent, "everyone"), wording, kept.note.sources)
    delete(home, kept)


def delete(home: Home, kept: Kept) -> None:
    kept.shelf.notes(home).delete(kept.note.name)
