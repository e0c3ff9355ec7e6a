"""One definition being read: its file, the files that it names, and what is wrong with them."""

import posixpath
import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Generic, TypeVar

from heddled.definitions import yaml_tree
from heddled.definitions.decoding import decode
from heddled.definitions.fields import Field
from heddled.definitions.layout import AGENTS, TOOLS, Place
from heddled.definitions.nodes import Entries
from heddled.definitions.problems import GaveUp, Problem, Report, quoted, suggest
from heddled.definitions.sources import MEGABYTE, MISSING, Source, Unreadable
from heddled.definitions.values import PinnedFile

MAX_DEFINITION_BYTES = MEGABYTE
NOT_TEXT = "Save it as plain text (UTF-8), not from a word processor."

T = TypeVar("T")


@dataclass(frozen=True)
class Loaded(Generic[T]):
    file: str
    value: T | None  # None when any problem is an error
    problems: tuple[Problem, ...]
    files: tuple[PinnedFile, ...] = ()


class Document:
    def __init__(self, source: Source, place: Place) -> None:
        self.source = source
        self.name = place.name
        self.report = Report(place.file)
        self._files: dict[str, PinnedFile] = {}
        self.report.problems += place.problems
        self._place = place

    def load(self, read: Callable[[Field], T | None]) -> Loaded[T]:
        try:
            value = read(self._root()) if self._place.present else None
        except GaveUp:
            value = None
        return Loaded(
            self.report.file,
            None if self.report.errors else value,
            tuple(sorted(set(self.report.problems))),
            tuple(self._files.values()),
        )

    def check_name(self, field: Field, named_after: str) -> None:
        if (name := field.word()) and name != self.name:
            field.error(
                f"The name {quoted(name)} differs from its {named_after}'s, {quoted(self.name)}.",
                f"Make them the same, or rename the {named_after}.",
            )

    def attach(self, field: Field, limit: int = MAX_DEFINITION_BYTES) -> PinnedFile | None:
        """Pins the file that a field names, relative to this one."""
        typed = field.word()
        if typed is None:
            return None
        relative = typed.replace("\\", "/")
        path = posixpath.normpath(posixpath.join(posixpath.dirname(self.report.file), relative))
        if re.search(r"[:\x00-\x1f]|^~", relative) or not path.startswith(
            (f"{AGENTS}/", f"{TOOLS}/")
        ):
            field.error(
                f"{quoted(typed)} is not a file inside agents/ or tools/.",
                f"Put it beside this file, and write it like {field.name}: ./NAME",
            )
            return None
        return self.pin(path, field, limit)

    def pin(self, path: str, field: Field, limit: int) -> PinnedFile | None:
        file = self.source.read(path, limit)
        if isinstance(file, PinnedFile):
            self._files[path] = file
            return file
        fix = file.fix
        if file == MISSING:
            folder, name = posixpath.split(path)
            beside = set(self.source.listing(folder).files) - {posixpath.basename(self.report.file)}
            fix = suggest(name, beside - {name}, otherwise=fix)
        field.error(f"The file {quoted(path)} {file.reason}.", fix)
        return None

    def _root(self) -> Field:
        file = self.source.read(self.report.file, MAX_DEFINITION_BYTES)
        if isinstance(file, Unreadable):
            raise self.report.give_up(1, f"This file {file.reason}.", file.fix)
        self._files[file.path] = file
        text = text_of(file)
        if text is None:
            raise self.report.give_up(1, "This file is not text.", NOT_TEXT)
        root = yaml_tree.parse(text, self.report)
        if not isinstance(root, Entries):
            raise self.report.give_up(
                root.line,
                "This file must hold keys with values.",
                "Write each as 'key: value', with a space after the colon and no '-' before it.",
            )
        return Field("file", root, root.line, self.report)


def text_of(file: PinnedFile) -> str | None:
    if file.content.startswith(b"{\\rtf"):  # what TextEdit saves unless told otherwise
        return None
    try:
        return decode(file.content)
    except UnicodeDecodeError:
        return None
