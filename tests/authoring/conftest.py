import pytest

from heddled.authoring.author import Actor
from heddled.store import audit


class Desk:
    """The author of a running Heddled, as one person uses it."""

    def __init__(self, heddled, actor):
        self.heddled, self.actor, self.author = heddled, actor, heddled.services.author

    def __getattr__(self, verb):
        method = getattr(self.author, verb)
        return lambda *args, **options: self.heddled.run(method(self.actor, *args, **options))

    def files(self, kind, name):
        return {file.path: file for file in self.heddled.run(self.author.files_of(kind, name))}

    def seen(self, kind, name):
        return {path: file.digest for path, file in self.files(kind, name).items()}

    def change(self, kind, name, files):
        self.save(kind, name, files, self.seen(kind, name))

    def dependents(self, kind, name):
        return self.heddled.run(self.author.dependents(kind, name))

    def audit(self):
        entries = self.heddled.run(self.heddled.services.store.read(audit.find))
        mine = (entry for entry in reversed(entries) if entry.by == self.actor.name)
        return [(entry.kind, entry.subject, entry.what) for entry in mine]

    def disk(self):
        root = self.heddled.root
        found = (path for top in ("agents", "tools") for path in (root / top).rglob("*"))
        return {p.relative_to(root).as_posix(): p.is_file() and p.read_bytes() for p in found}


@pytest.fixture
def admin(heddled):
    heddled.take_starter()
    return Desk(heddled, Actor("ada", is_admin=True))


@pytest.fixture
def member(admin, heddled):
    return Desk(heddled, Actor("max", is_admin=False))
