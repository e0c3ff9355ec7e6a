"""Runs of saved tests, with a result for each test and attempt."""

from collections.abc import Collection
from typing import NamedTuple

from msgspec import Struct, structs
from sqlalchemy import Connection, delete, insert, select, update

from heddled.record.clock import Millis
from heddled.record.errors import NotFound
from heddled.record.money import Micros
from heddled.store.tables import replay_results as results
from heddled.store.tables import replays, saved_tests

RUNS_KEPT = 100


class Replay(Struct, frozen=True):
    id: str
    agent: str
    version: str
    by: str
    at: Millis
    model: str | None = None  # in place of the version's own
    comparison: str | None = None  # the same for runs that were started to be compared
    ended_at: Millis | None = None


class Result(Struct, frozen=True):
    replay_id: str
    test_id: str
    attempt: int
    digest: str | None = None  # of the script that ran
    passed: bool | None = None  # None until it has run
    cost: Micros = 0
    duration_ms: int = 0
    summary: str = ""  # the first difference
    unpriced: int = 0  # model calls that `cost` leaves out, as their price is not known


class Standing(NamedTuple):
    """An agent's tests, by how each last went on one version with its own model."""

    passed: list[str]
    failed: list[str]
    not_run: list[str]


_REPLAYS = select(*replays.c[Replay.__struct_fields__])
_RESULTS = select(*results.c[Result.__struct_fields__])


def add(conn: Connection, replay: Replay, tests: Collection[str], attempts: int) -> None:
    conn.execute(insert(replays), structs.asdict(replay))
    rows = [Result(replay.id, test, n) for n in range(1, attempts + 1) for test in tests]
    conn.execute(insert(results), [structs.asdict(row) for row in rows])
    _forget_old(conn, replay.agent)


def get(conn: Connection, replay_id: str) -> Replay:
    row = conn.execute(_REPLAYS.where(replays.c.id == replay_id)).first()
    if row is None:
        raise NotFound(f"There is no test run with the id '{replay_id[:60]}'.")
    return Replay(*row)


def recent(conn: Connection, agent: str | None = None, limit: int = 20) -> list[Replay]:
    query = _REPLAYS.where(replays.c.agent == agent) if agent else _REPLAYS
    rows = conn.execute(query.order_by(replays.c.number.desc()).limit(limit))
    return [Replay(*row) for row in rows]


def compared(conn: Connection, comparison: str) -> list[Replay]:
    query = _REPLAYS.where(replays.c.comparison == comparison).order_by(replays.c.number)
    return [Replay(*row) for row in conn.execute(query)]


def end(conn: Connection, replay_id: str, now: Millis) -> None:
    unended = update(replays).where(replays.c.id == replay_id, replays.c.ended_at.is_(None))
    conn.execute(unended.values(ended_at=now))


def results_of(conn: Connection, replay_id: str) -> list[Result]:
    query = _RESULTS.where(results.c.replay_id == replay_id)
    return [Result(*row) for row in conn.execute(query.order_by(*results.c["attempt", "test_id"]))]


def put_result(conn: Connection, result: Result, verdict: str) -> None:
    which = {"replay_id": result.replay_id, "test_id": result.test_id, "attempt": result.attempt}
    values = {**structs.asdict(result), "verdict": verdict}
    conn.execute(update(results).filter_by(**which).values(values))


def verdict_of(conn: Connection, replay_id: str, test_id: str, attempt: int) -> str:
    which = {"replay_id": replay_id, "test_id": test_id, "attempt": attempt}
    verdict: str | None = conn.scalar(select(results.c.verdict).filter_by(**which))
    if verdict is None:
        raise NotFound("That test has no result in this run.")
    return verdict


def verdicts_on(conn: Connection, test_id: str) -> list[tuple[Result, str]]:
    query = _RESULTS.add_columns(results.c.verdict)
    rows = conn.execute(query.where(results.c.test_id == test_id, results.c.verdict.is_not(None)))
    return [(Result(*result), verdict) for *result, verdict in rows]


def latest(conn: Connection, agent: str, version: str | None = None) -> dict[str, Result]:
    """For each test, its last result as it now stands, on the agent's own model.

    Of several attempts in one run, a failure counts.
    """
    query = (
        _RESULTS.join(replays, replays.c.id == results.c.replay_id)
        .join(saved_tests, saved_tests.c.id == results.c.test_id)
        .where(replays.c.agent == agent, replays.c.model.is_(None))
        .where(results.c.digest == saved_tests.c.digest)
        .order_by(replays.c.number, results.c.passed.desc())
    )
    query = query.where(replays.c.version == version) if version else query
    return {row.test_id: Result(*row) for row in conn.execute(query)}


def standing(conn: Connection, agent: str, version: str) -> Standing:
    found, by_outcome = latest(conn, agent, version), Standing([], [], [])
    for test_id in conn.scalars(select(saved_tests.c.id).filter_by(agent=agent)):
        if test_id not in found:
            by_outcome.not_run.append(test_id)
        else:
            (by_outcome.passed if found[test_id].passed else by_outcome.failed).append(test_id)
    return by_outcome


def _forget_old(conn: Connection, agent: str) -> None:
    ended = select(replays.c.id).where(replays.c.agent == agent, replays.c.ended_at.is_not(None))
    old = conn.scalars(ended.order_by(replays.c.number.desc()).offset(RUNS_KEPT)).all()
    conn.execute(delete(results).where(results.c.replay_id.in_(old)))
    conn.execute(delete(replays).where(replays.c.id.in_(old)))
