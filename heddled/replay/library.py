"""Saving, changing and removing tests. Each verb is a function for `Store.write`."""

from collections.abc import Sequence

import msgspec
from msgspec import structs
from sqlalchemy import Connection

from heddled.definitions.realm import is_jarvis
from heddled.policies.verdicts import hiding_in
from heddled.record.detecting import own_patterns
from heddled.record.errors import BadInput, Conflict, NotFound, TooLarge
from heddled.record.ids import new_id
from heddled.record.limits import storable
from heddled.record.redaction import Hiding
from heddled.replay.checks import Checked
from heddled.replay.from_session import recorded
from heddled.replay.hiding import hidden
from heddled.replay.recording import with_first_checks
from heddled.replay.renames import renamed
from heddled.replay.script import Check, Exchange, Script, digest_of
from heddled.replay.verdict import stored_verdict
from heddled.store import audit, replays, saved_tests, sealed, sessions
from heddled.store.saved_tests import SavedTest
from heddled.turns.engine import Engine

MOST_EXCHANGES = 200
MOST_BYTES = 5_000_000
LONGEST_NAME = 200
LONGEST_REPORT = 2000


def script_of(test: SavedTest) -> Script:
    return msgspec.json.decode(test.script, type=Script)


def save(conn: Connection, engine: Engine, session_id: str, name: str, by: str) -> SavedTest:
    """Without a name, it takes the conversation's title."""
    session = sessions.get(conn, session_id)
    if is_jarvis(session.agent):
        raise Conflict("Tests are for your own assistants. Make this one yours, then talk to it.")
    exchanges, blank = recorded(conn, engine, session)
    if not exchanges:
        raise Conflict("This conversation has no finished answer yet. Save it once it has one.")
    script = structs.replace(blank, exchanges=tuple(map(with_first_checks, exchanges.values())))
    return add(conn, engine, session.agent, name.strip() or session.title, script, by, session.id)


def report(
    conn: Connection, engine: Engine, session_id: str, turn_id: str, note: str, by: str
) -> SavedTest:
    """Not right: the conversation up to that reply, with the note as the check that it fails."""
    note, session = storable(note).strip(), sessions.get(conn, session_id)
    if not 0 < len(note) <= LONGEST_REPORT:
        raise BadInput(f"Say what should have happened, in at most {LONGEST_REPORT:,} characters.")
    by_turn, blank = recorded(conn, engine, session)
    if turn_id not in by_turn or by_turn[turn_id].reply is None:
        raise NotFound("That reply is not part of this conversation.")
    note = str(sealed.redactor_for(conn, engine.vault.key, session).hide_value(note))
    *earlier, last = list(by_turn.values())[: list(by_turn).index(turn_id) + 1]
    wrong = structs.replace(last, wrong=True, checks=(Check("judge", note),))
    script = structs.replace(blank, exchanges=(*earlier, wrong))
    _, kept, said = _fit_to_keep(conn, engine, session.agent, last.message, script, note)
    for test in saved_tests.every(conn, session.agent):  # a double click
        if (test.session_id, test.report, test.digest) == (session.id, said, digest_of(kept)):
            return test
    return add(conn, engine, session.agent, last.message, script, by, session.id, note)


def add(
    conn: Connection,
    engine: Engine,
    agent: str,
    name: str,
    script: Script,
    by: str,
    session_id: str | None = None,
    reported: str | None = None,
) -> SavedTest:
    name, script, reported = _fit_to_keep(conn, engine, agent, name, script, reported)
    now = engine.clock.now()
    test = SavedTest(new_id("c"), agent, name, *_stored(script), by, now, session_id, reported)
    saved_tests.add(conn, test)
    return test


def change(
    conn: Connection, engine: Engine, test_id: str, name: str, script: Script, by: str, seen: str
) -> None:
    test = saved_tests.get(conn, test_id)
    check_unchanged(test, seen)
    name, script, _ = _fit_to_keep(conn, engine, test.agent, name, script, None)
    text, digest = _stored(script)
    saved_tests.change(conn, test.id, name=name, script=text, digest=digest)
    audit.add(conn, engine.clock.now(), by, "agent", test.agent, f"Changed the test “{name}”.")


def check_unchanged(test: SavedTest, seen: str) -> None:
    """`seen` is the digest of the script that the person started from."""
    if seen != test.digest:
        raise Conflict("Someone has changed this test meanwhile. Look at it again.")


def accept(
    conn: Connection, engine: Engine, replay_id: str, test_id: str, attempt: int, by: str
) -> None:
    """Makes a result the baseline. Checks that it passed stay, and those that it failed go."""
    test, verdict = (
        saved_tests.get(conn, test_id),
        stored_verdict(conn, replay_id, test_id, attempt),
    )
    if len(verdict.new.exchanges) < len(verdict.old.exchanges):
        raise Conflict("That replay did not get to the end, so it cannot be the baseline.")
    exchanges = tuple(
        _as_baseline(now, [each for each in verdict.checks if each.exchange == place])
        for place, now in enumerate(verdict.new.exchanges)
    )
    script = structs.replace(verdict.new, exchanges=exchanges)
    ran = next(
        result
        for result in replays.results_of(conn, replay_id)
        if (result.test_id, result.attempt) == (test_id, attempt)
    )
    change(conn, engine, test.id, test.name, script, by, str(ran.digest))


def remove(conn: Connection, engine: Engine, test_id: str, by: str) -> None:
    test = saved_tests.get(conn, test_id)
    saved_tests.remove(conn, test_id)
    audit.add(conn, engine.clock.now(), by, "agent", test.agent, f"Deleted the test “{test.name}”.")


def rename_tool(conn: Connection, old: str, new: str) -> None:
    for test in saved_tests.every(conn):
        script = script_of(test)
        if (changed := renamed(script, [(old, new)])) != script:
            text = msgspec.json.encode(changed).decode()
            saved_tests.change(conn, test.id, script=text, digest=digest_of(changed))


def _as_baseline(now: Exchange, checked: Sequence[Checked]) -> Exchange:
    kept = [each.check for each in checked if each.carries_over]
    failed = {each.check.kind for each in checked if not each.passed}
    if "exact" in failed and now.reply:
        kept.append(Check("exact", now.reply))
    if "contains" in failed:
        kept += with_first_checks(now).checks
    return structs.replace(now, checks=tuple(dict.fromkeys(kept)))


def _fit_to_keep(
    conn: Connection, engine: Engine, agent: str, name: str, script: Script, reported: str | None
) -> tuple[str, Script, str | None]:
    _check(script)
    hiding: Hiding = script.hides
    try:
        hiding |= hiding_in(engine.versions.live(conn, agent, "dev"))
    except (Conflict, NotFound):  # its own list must do, until the files are mended
        saved_tests.note_hidden_to(conn, agent, None)
    name, script, reported = hidden((storable(name), script, reported), hiding, engine.vault.key)
    name = " ".join(name.split())[:LONGEST_NAME]
    if not name:
        raise BadInput("A test needs a name.")
    return name, script, reported


def _check(script: Script) -> None:
    if not 0 < len(script.exchanges) <= MOST_EXCHANGES:
        raise BadInput(f"A test holds 1 to {MOST_EXCHANGES} messages.")
    for pattern in script.hides.patterns:
        _check_pattern(pattern)
    for exchange in script.exchanges:
        if not exchange.message.strip() or not all(c.value.strip() for c in exchange.checks):
            raise BadInput("A test's messages and checks cannot be empty.")
        for check in exchange.checks:
            if check.kind == "pattern":
                _check_pattern(check.value)


def _check_pattern(pattern: str) -> None:
    try:
        own_patterns.check(pattern)
    except BadInput as error:
        raise BadInput(f"The pattern {pattern[:80]} cannot be used: {error}.") from error


def _stored(script: Script) -> tuple[str, str]:
    encoded = msgspec.json.encode(script)
    if len(encoded) > MOST_BYTES:
        raise TooLarge(f"This is too much for one test: the limit is {MOST_BYTES // 10**6} MB.")
    return encoded.decode(), digest_of(script)
