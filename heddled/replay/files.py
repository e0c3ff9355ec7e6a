"""Tests as YAML, for version control and an owner's own CI."""

from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field

from sqlalchemy import Connection

from heddled.definitions import yaml_tree
from heddled.definitions.decoding import decode
from heddled.definitions.documents import NOT_TEXT
from heddled.definitions.editing.spelling import Spelling
from heddled.definitions.fields import Field
from heddled.definitions.nodes import Entries
from heddled.definitions.problems import GaveUp, Report
from heddled.record.errors import BadInput, Conflict, NotFound, TooLarge
from heddled.replay import library
from heddled.replay.file_reading import Written, read_tests
from heddled.replay.file_writing import as_written
from heddled.store import audit, saved_tests
from heddled.store.saved_tests import SavedTest
from heddled.turns.engine import Engine

__all__ = ["MOST_FILE_BYTES", "Imported", "Written", "from_yaml", "import_tests", "to_yaml"]

MOST_FILE_BYTES = 20_000_000
_PROBLEMS_SAID = 10
_HEADING = "# Saved tests for Heddled. Load them with: heddled test import FILE\n"


@dataclass(frozen=True)
class Imported:
    added: list[SavedTest] = field(default_factory=list)
    updated: list[SavedTest] = field(default_factory=list)
    already_there: list[Written] = field(default_factory=list)

    @property
    def sentence(self) -> str:
        added, there = len(self.added), len(self.already_there)
        said = f"Added {added} test{'' if added == 1 else 's'}."
        said += f" Updated {len(self.updated)}." if self.updated else ""
        return f"{said} {there} {'was' if there == 1 else 'were'} here already." if there else said


def to_yaml(tests: Iterable[SavedTest]) -> str:
    """By name, and without ids or dates of saving: the text changes only when a test does."""
    tests = sorted(tests, key=lambda test: (test.agent, test.name, test.digest))
    entries = [f"  {Spelling().entry(None, as_written(test), 2)}\n" for test in tests]
    return _HEADING + ("tests:\n" + "\n".join(entries) if entries else "tests: []\n")


def from_yaml(content: bytes, name: str) -> list[Written]:
    """`name` is the file's, for the messages."""
    if len(content) > MOST_FILE_BYTES:
        raise TooLarge(f"{name} is larger than {MOST_FILE_BYTES // 10**6} MB. Split it.")
    report, tests = Report(name), list[Written]()
    with suppress(GaveUp):
        tests = read_tests(_root(content, report))
    # Text lost to a comment is only a warning in a definition. Here it would weaken a check.
    if problems := sorted(set(report.problems)):
        lines = [str(problem) for problem in problems[:_PROBLEMS_SAID]]
        lines += [f"And {more} more."] if (more := len(problems[_PROBLEMS_SAID:])) else []
        raise BadInput("\n".join(["No tests were read, because of this:", *lines]))
    return tests


def import_tests(
    conn: Connection, engine: Engine, tests: Sequence[Written], by: str, *, updating: bool = True
) -> Imported:
    """For `Store.write`: all or none. With `updating`, an edited test takes the old one's place."""
    imported, here = Imported(), saved_tests.every(conn)
    known, new = {(each.agent, each.name, each.digest) for each in here}, list[SavedTest]()
    outdated = {(each.agent, each.name, each.digest): each for each in here if updating}
    for test in tests:
        # Adding tidies the name and hides what the rules hide, so only then can twins be told.
        saved = _add(conn, engine, test, by)
        outdated.pop(key := (saved.agent, saved.name, saved.digest), None)
        if key in known:
            saved_tests.remove(conn, saved.id)
            imported.already_there.append(test)
        else:
            known.add(key)
            new.append(saved)
    origins = {_origin(each): each for each in outdated.values()}
    for saved in new:
        if old := origins.pop(_origin(saved), None):
            saved_tests.remove(conn, saved.id)
            library.change(conn, engine, old.id, old.name, library.script_of(saved), by, old.digest)
        (imported.updated if old else imported.added).append(old or saved)
    for owner, count in Counter(saved.agent for saved in imported.added).items():
        what = f"Imported {count} test{'' if count == 1 else 's'}."
        audit.add(conn, engine.clock.now(), by, "agent", owner, what)
    return imported


def _origin(test: SavedTest) -> tuple[object, ...]:
    """Many tests are called "Hello". When it began tells their conversations apart."""
    first = library.script_of(test).exchanges[0]
    return test.agent, test.name, test.report, first.at or first.message


def _add(conn: Connection, engine: Engine, test: Written, by: str) -> SavedTest:
    try:
        with suppress(Conflict):  # an assistant that has an error can still be given tests
            engine.versions.live(conn, test.agent, "prod")
        by = test.reported_by or by
        return library.add(conn, engine, test.agent, test.name, test.script, by, None, test.report)
    except (BadInput, NotFound, TooLarge) as error:
        raise BadInput(f"No tests were added, because of this:\n{test.place}: {error}") from error


def _root(content: bytes, report: Report) -> Field:
    try:
        text = decode(content)
    except UnicodeDecodeError:
        raise report.give_up(1, "This file is not text.", NOT_TEXT) from None
    if not any(line.strip()[:1] not in ("", "#") for line in text.split("\n")):
        raise report.give_up(1, "The file is empty.", "Make one with: heddled test export")
    root = yaml_tree.parse(text, report)
    if not isinstance(root, Entries):
        raise report.give_up(root.line, "This is not a file of tests.", "Start it with 'tests:'.")
    return Field("file", root, root.line, report)
