"""What discarding a conversation would delete: what it made, that nobody took and nothing needs."""

import asyncio
import hashlib
from collections.abc import Sequence
from dataclasses import dataclass

from heddled.jarvis.bench import has_file
from heddled.jarvis.needs import Thing, unneeded, users_on
from heddled.jarvis.shelf import Shelf
from heddled.store import jarvis_made
from heddled.store.database import Store
from heddled.store.jarvis_made import Kind
from heddled.workspace.folder import Workspace
from heddled.workspace.notes import Notes


@dataclass(frozen=True)
class Leftovers:
    things: list[Thing]  # assistants first, so that none is ever without its actions
    notes: list[str]
    files: list[str]
    needed: dict[Thing, list[Thing]]  # these stay, for the sake of those

    def __len__(self) -> int:
        return len(self.things) + len(self.notes) + len(self.files)

    @property
    def digest(self) -> str:
        return hashlib.sha256(ascii((self.things, self.notes, self.files)).encode()).hexdigest()


def leftovers(
    made: Sequence[tuple[Kind, str]], shelf: Shelf, notes: Notes, bench: Workspace
) -> Leftovers:
    """Blocks. What has gone already is passed over."""
    users = users_on(shelf)
    own = [thing for thing in users if thing in made]
    going = unneeded(users, own)
    kept = (thing for thing in own if thing not in going)
    return Leftovers(
        going,
        [note.name for note in notes.every() if ("note", note.name) in made],
        [path for kind, path in made if kind == "file" and has_file(bench, path)],
        {thing: [user for user in users[thing] if user not in going] for thing in kept},
    )


async def forget_deleted_files(store: Store, bench: Workspace) -> None:
    """Commands delete files unseen, and what the person then makes in their place is theirs."""
    paths = await store.read(jarvis_made.names, "file")
    gone = await asyncio.to_thread(lambda: [path for path in paths if not has_file(bench, path)])
    if gone:
        await store.write(jarvis_made.forget, "file", *gone)
