"""A rule that hides more also reaches the tests that were saved before it, and their results."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass

import msgspec
from msgspec import structs
from sqlalchemy import Connection

from heddled.policies.verdicts import hiding_in
from heddled.record.errors import Conflict, NotFound
from heddled.record.redaction import Hiding
from heddled.record.sealing import Key
from heddled.replay.hiding import hidden
from heddled.replay.library import script_of
from heddled.replay.script import digest_of
from heddled.replay.verdict import Verdict
from heddled.store import audit, replays, saved_tests, sealed, wiping
from heddled.store.replays import Result
from heddled.store.saved_tests import SavedTest
from heddled.turns.engine import Engine

_BY = "Heddled"


@dataclass(frozen=True)
class _Cleaned:
    was: SavedTest
    test: SavedTest
    results: list[tuple[Result, str]]  # those that held something, with their verdicts


async def catch_up(engine: Engine) -> None:
    """Only reads, unless what an agent's files hide has changed."""
    store = engine.store
    for agent, hiding in await store.read(_behind, engine):
        kept = True
        for test_id in await store.read(saved_tests.names, agent) if hiding else ():
            # Searching is slow, so it is done where no other write waits for it.
            if cleaned := await store.read(_clean, engine.vault.key, test_id, hiding):
                kept &= await store.write(_keep, engine, cleaned)
        if kept:
            await store.write(saved_tests.note_hidden_to, agent, sealed.as_stored(hiding))


async def for_export(engine: Engine, agent: str | None) -> list[SavedTest]:
    """No worker may have run since the rules changed."""
    await catch_up(engine)
    return await engine.store.read(saved_tests.every, agent)


def _behind(conn: Connection, engine: Engine) -> list[tuple[str, Hiding]]:
    found = []
    for agent in saved_tests.agents(conn):
        with suppress(Conflict, NotFound):  # it is looked at again once its files can be read
            hiding = hiding_in(engine.versions.live(conn, agent, "dev"))
            if sealed.as_stored(hiding) != saved_tests.hidden_to(conn, agent):
                found.append((agent, hiding))
    return found


def _clean(conn: Connection, key: Key, test_id: str, hiding: Hiding) -> _Cleaned | None:
    """None if there is nothing to hide in it, or it has just been deleted."""
    try:
        was = test = saved_tests.get(conn, test_id)
    except NotFound:
        return None
    before = (was.name, script_of(was), was.report)
    if (after := hidden(before, hiding, key)) != before:
        name, script, report = after
        text, digest = msgspec.json.encode(script).decode(), digest_of(script)
        test = structs.replace(was, name=name, script=text, digest=digest, report=report)
    results = list(_clean_results(conn, key, test_id, hiding))
    return _Cleaned(was, test, results) if results or test != was else None


def _clean_results(
    conn: Connection, key: Key, test_id: str, hiding: Hiding
) -> Iterator[tuple[Result, str]]:
    for result, text in replays.verdicts_on(conn, test_id):
        before = (msgspec.json.decode(text, type=Verdict), result.summary)
        if (after := hidden(before, hiding, key)) != before:
            verdict, summary = after
            yield structs.replace(result, summary=summary), msgspec.json.encode(verdict).decode()


def _keep(conn: Connection, engine: Engine, cleaned: _Cleaned) -> bool:
    """False if someone has changed or deleted the test meanwhile."""
    test = cleaned.test
    with suppress(NotFound), wiping.overwriting(conn):
        if saved_tests.get(conn, test.id) == cleaned.was:
            saved_tests.change(conn, test.id, **structs.asdict(test))
            for result, verdict in cleaned.results:
                replays.put_result(conn, result, verdict)
            wiping.note_due(conn)
            what = f"Hid in the test “{test.name}” what the rules now hide."
            audit.add(conn, engine.clock.now(), _BY, "agent", test.agent, what)
            return True
    return False
