"""A thing of Jarvis's, read once: what is shown and what is taken are these very bytes."""

import hashlib
from dataclasses import dataclass

from heddled.authoring.bundles_arriving import Parts
from heddled.authoring.subjects import File, Subject
from heddled.definitions.problems import InvalidDefinition, Problem
from heddled.definitions.sources import pin
from heddled.jarvis.needs import Thing
from heddled.jarvis.shelf import Shelf


@dataclass(frozen=True)
class Offer:
    parts: Parts
    problems: tuple[Problem, ...]  # with any, it can be read and deleted but not taken

    @property
    def digest(self) -> str:
        listed = sorted(f"{file.path}\0{file.digest}" for file in self.parts.files)
        return hashlib.sha256("\0".join(listed).encode(errors="surrogatepass")).hexdigest()

    @property
    def files(self) -> list[File]:
        """Its own first, and each definition before the files that it names."""
        parts = self.parts
        subjects = sorted(parts.subjects, key=lambda subject: subject != parts.head)
        found = {f.path: f for subject in subjects for f in subject.files(parts.reader.source)}
        for file in parts.files:
            found.setdefault(file.path, File(file.path, file.content, file.digest, "module"))
        return list(found.values())


def offer_of(shelf: Shelf, head: Subject) -> Offer:
    """Blocks. Raises `NotFound`."""
    files = tuple(pin(*each) for each in shelf.files_of(head.kind, head.name).items())
    try:
        if head.kind == "agent":
            return Offer(Parts(head, shelf.version(head.name).files), ())
        shelf.tool(head.name)
    except InvalidDefinition as error:
        return Offer(Parts(head, files), tuple(error.problems))
    return Offer(Parts(head, files), ())


def thing_of(subject: Subject) -> Thing:
    """Jarvis has no skills."""
    return Thing("agent" if subject.kind == "agent" else "tool", subject.name)
