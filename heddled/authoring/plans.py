"""A checked change, and how it is made: files, store and audit together or not at all.

The files are written inside the store's transaction. No call can be admitted meanwhile, in any
process, so none sees new files with old totals. A note in var/ says how to take the steps back,
for when the transaction never commits.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import msgspec
from sqlalchemy import Connection, select

from heddled.authoring import writing
from heddled.authoring.steps import Step
from heddled.definitions.catalogue import Catalogue
from heddled.record.clock import Millis
from heddled.record.errors import Unavailable
from heddled.store import audit, tables

_NOTES = "var/unfinished"


@dataclass(frozen=True)
class Deed:
    """An entry for the audit."""

    kind: audit.Kind
    subject: str
    what: str


@dataclass(frozen=True)
class Plan:
    steps: Sequence[Step] = ()
    deeds: Sequence[Deed] = ()
    in_store: Callable[[Connection], None] | None = None
    afterwards: Callable[[Connection], object] | None = None  # with the files in place


class _Note(msgspec.Struct, frozen=True):
    steps: list[Step]
    # The audit entry that exists if, and only if, the change was committed.
    entry_id: int
    at: Millis


def note_path(root: Path, change_id: str) -> Path:
    return root / _NOTES / change_id


def notes(root: Path) -> list[Path]:
    return sorted((root / _NOTES).glob("change_*"), reverse=True)


def carry_out(
    conn: Connection, root: Path, catalogue: Catalogue, plan: Plan, note: Path, by: str, at: Millis
) -> None:
    if plan.in_store:
        plan.in_store(conn)
    for deed in plan.deeds:
        audit.add(conn, at, by, deed.kind, deed.subject, deed.what)
    record = _Note(list(plan.steps), audit.find(conn, limit=1)[0].id, at)
    try:
        writing.write_whole(note, msgspec.msgpack.encode(record), mode=0o600)
    except OSError as error:
        raise writing.unwritable(_NOTES, error) from error
    with catalogue.held():
        writing.take(root, plan.steps)
    if plan.afterwards:
        plan.afterwards(conn)


def settle(conn: Connection, root: Path, catalogue: Catalogue, note: Path) -> None:
    """Takes back a change that was never committed, and drops its note either way."""
    try:
        record = msgspec.msgpack.decode(note.read_bytes(), type=_Note)
    except FileNotFoundError:
        return
    except (OSError, msgspec.DecodeError) as error:
        raise Unavailable(
            f"{note} says how to undo an unfinished change, but cannot be read: {error}. "
            "Look over the files in agents/ and tools/, then delete it."
        ) from error
    entry = select(tables.audit.c.id).filter_by(id=record.entry_id, at=record.at)
    if conn.scalar(entry) is None:
        with catalogue.held():
            writing.take_back(root, record.steps)
    note.unlink(missing_ok=True)
