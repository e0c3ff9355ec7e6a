"""A run as programs read it: the same for the API, `--json` and JUnit."""

from collections.abc import Sequence
from typing import Literal

from msgspec import Struct
from sqlalchemy import Connection

from heddled.record.calls import Json
from heddled.record.clock import as_iso
from heddled.record.money import to_euros
from heddled.store import replays, saved_tests
from heddled.store.saved_tests import SavedTest


class Line(Struct, frozen=True):
    test_id: str
    name: str
    attempt: int
    passed: bool | None  # None until it has run
    difference: str | None  # the first
    cost_eur: float
    duration_ms: int


class Tally(Struct, frozen=True):
    id: str
    agent: str
    version: str
    model: str | None  # in place of the version's own
    status: Literal["running", "passed", "failed", "stopped"]
    started_at: str
    ended_at: str | None
    passed: int
    failed: int
    not_run: int
    cost_eur: float
    unpriced_calls: int  # which the cost leaves out
    results: Sequence[Line]


def tally_of(conn: Connection, replay_id: str) -> Tally:
    run, results = replays.get(conn, replay_id), replays.results_of(conn, replay_id)
    names = saved_tests.names(conn, run.agent)
    outcomes = [result.passed for result in results]
    unfinished = None in outcomes or not outcomes
    ending: Literal["passed", "stopped"] = "stopped" if unfinished else "passed"
    return Tally(
        run.id,
        run.agent,
        run.version,
        run.model,
        status="running" if run.ended_at is None else "failed" if False in outcomes else ending,
        started_at=as_iso(run.at),
        ended_at=None if run.ended_at is None else as_iso(run.ended_at),
        passed=outcomes.count(True),
        failed=outcomes.count(False),
        not_run=outcomes.count(None),
        cost_eur=to_euros(sum(result.cost for result in results)),
        unpriced_calls=sum(result.unpriced for result in results),
        results=[_line(result, names[result.test_id]) for result in results],
    )


def listing(conn: Connection, tests: Sequence[SavedTest]) -> list[dict[str, Json]]:
    """Each with how it last went, as it now stands, on whichever version that was."""
    agents = {test.agent for test in tests}
    last = {id_: r for agent in agents for id_, r in replays.latest(conn, agent).items()}
    words = {id_: "passed" if result.passed else "failed" for id_, result in last.items()}
    return [
        {
            "id": test.id,
            "agent": test.agent,
            "name": test.name,
            "session_id": test.session_id,
            "report": test.report,
            "by": test.by,
            "saved_at": as_iso(test.at),
            "last_result": words.get(test.id),
        }
        for test in tests
    ]


def _line(result: replays.Result, name: str) -> Line:
    outcome = (result.passed, result.summary or None, to_euros(result.cost), result.duration_ms)
    return Line(result.test_id, name, result.attempt, *outcome)
