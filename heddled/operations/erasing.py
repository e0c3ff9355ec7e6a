"""Erasing one conversation, or all of one person's, with everything that came of them."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass

from sqlalchemy import Connection

from heddled.definitions.home import Home
from heddled.definitions.problems import quoted
from heddled.operations import brought_files
from heddled.operations.brought_files import BroughtFile
from heddled.record.errors import Conflict, NotFound, Unavailable
from heddled.record.events import ENDED
from heddled.record.labels import counted, in_words
from heddled.record.limits import storable
from heddled.store import audit, erasing, saved_tests, sessions, wiping
from heddled.store.saved_tests import SavedTest
from heddled.store.sessions import Session
from heddled.turns.engine import Engine
from heddled.workspace import memory

_AT_ONCE = 20
_LATER = (
    "The database is busy, so the words are still in its file. "
    "A running Heddled overwrites them within the hour."
)
_LARGE = (
    "The database is too large to write anew while people work, so scraps may be left in its "
    "file. To be sure, run this at a quiet moment: heddled tidy --rewrite"
)


@dataclass(frozen=True)
class Plan:
    """What an erasure would take, for a person to agree to."""

    person: str | None
    named: Sequence[Session]
    sessions: Sequence[Session]  # those, and their offshoots
    files: Sequence[BroughtFile]
    tests: Sequence[SavedTest]

    @property
    def extent(self) -> str:
        named, more = counted(len(self.named), "conversation"), len(self.sessions) - len(self.named)
        whose = f" of {self.person}" if self.person else ""
        offshoots = f", with {more:,} more that branched off or asked another assistant"
        return named + whose + (offshoots if more else "")


@dataclass(frozen=True)
class Done:
    plan: Plan
    tests_kept: Sequence[SavedTest]
    files_left: Sequence[BroughtFile]
    caveat: str | None

    @property
    def left_to_do(self) -> list[str]:
        tests = (
            f"The saved test {quoted(test.name)} of {in_words(test.agent)} still holds a copy."
            for test in self.tests_kept
        )
        files = (
            f"{file.path} could not be deleted from the folder of {in_words(file.agent)}."
            for file in self.files_left
        )
        return [*tests, *files, *filter(None, [self.caveat])]


def plan_for_conversation(conn: Connection, engine: Engine, session_id: str) -> Plan:
    session = sessions.get(conn, storable(session_id))
    if session.root:
        raise Conflict(
            f"Another assistant began this conversation, and holds its answer. Erase "
            f"{session.root}, and this one goes with it."
        )
    return _plan(conn, engine, None, [session])


def plan_for_person(conn: Connection, engine: Engine, name: str) -> Plan:
    """`name` is a username or a key's, also one whose account is gone."""
    name = storable(name).strip().lower()
    if not (theirs := erasing.begun_by(conn, name)):
        raise NotFound(f"No conversation was begun by {quoted(name)}.")
    return _plan(conn, engine, name, theirs)


async def erase(engine: Engine, home: Home, plan: Plan, by: str, *, tests_too: bool) -> Done:
    # Notes first: if this breaks off, the conversations are still there to erase again.
    await asyncio.to_thread(_delete_notes, home, plan)
    for start in range(0, len(plan.named), _AT_ONCE):
        some = plan.named[start : start + _AT_ONCE]
        await engine.store.write(_erase_some, engine, plan.person, some, by, tests_too)
    await asyncio.to_thread(_delete_notes, home, plan)  # any that were written meanwhile
    left = await asyncio.to_thread(brought_files.delete, home, plan.files)
    caveat = _LARGE if wiping.is_large(engine.store) else None
    try:
        wiped = await wiping.finish(engine.store)
    except Unavailable as error:
        wiped, caveat = True, f"The words are still in the database's file for now. {error}"
    return Done(plan, () if tests_too else plan.tests, left, caveat if wiped else _LATER)


def _delete_notes(home: Home, plan: Plan) -> None:
    going = {each.id for each in plan.sessions}
    for place in (home, *home.deletions()):
        for kept in memory.that_came_of(place, going, plan.person):
            kept.shelf.notes(place).delete(kept.note.name)


def _plan(conn: Connection, engine: Engine, person: str | None, named: list[Session]) -> Plan:
    going = _going(conn, named)
    files = brought_files.only_of(conn, engine, going)
    return Plan(person, named, going, files, saved_tests.made_from(conn, {s.id for s in going}))


def _going(conn: Connection, named: Sequence[Session]) -> list[Session]:
    going = {each.id: each for one in named for each in erasing.with_offshoots(conn, one)}
    for session in going.values():
        if session.status not in ENDED:
            raise Conflict(
                f"The conversation {session.id} is still going, or waits for someone. "
                "Stop it under Activity, then erase again."
            )
    return list(going.values())


def _erase_some(
    conn: Connection,
    engine: Engine,
    person: str | None,
    some: Sequence[Session],
    by: str,
    tests_too: bool,
) -> None:
    # Read again: since the plan was made, any may have been carried on, branched or erased.
    going = _going(conn, list(sessions.by_id(conn, [session.id for session in some]).values()))
    if not going:
        return
    now = engine.clock.now()
    tests = saved_tests.made_from(conn, {session.id for session in going}) if tests_too else []
    with wiping.overwriting(conn):
        for session in going:
            erasing.erase(conn, engine.vault.key, session, now, by)
        for test in tests:
            saved_tests.remove(conn, test.id)
    wiping.note_due(conn)
    subject = person or some[0].id
    which = f"the conversations of {person}" if person else f"the conversation {subject}"
    and_tests = f" and {counted(len(tests), 'saved test')}" if tests else ""
    what = f"Erased {which}: {counted(len(going), 'conversation')}{and_tests} in all."
    audit.add(conn, now, by, "session", subject, what)
