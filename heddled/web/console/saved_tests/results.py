"""One test's result: where it first differed, old beside new, and making it the baseline."""

from dataclasses import dataclass
from itertools import zip_longest

from litestar import get, post
from litestar.params import FromPath
from sqlalchemy import Connection

from heddled.record.errors import HeddledError
from heddled.replay import library
from heddled.replay.checks import Checked
from heddled.replay.comparing import Pair, changed_inputs, loosened, paired
from heddled.replay.script import Exchange
from heddled.replay.verdict import Verdict, stored_verdict
from heddled.store import replays, saved_tests
from heddled.turns.engine import Engine
from heddled.web.access import BUILDERS
from heddled.web.console.saved_tests.listing import targets_of
from heddled.web.console.saved_tests.runs import RUN
from heddled.web.failures import status_of
from heddled.web.rendering import Page, done, page, url
from heddled.web.visit import Visit

_RESULT = f"{RUN}/results/{{test_id:str}}"


@dataclass(frozen=True)
class Beside:
    then: Exchange
    now: Exchange | None  # None: the replay did not get this far
    pairs: list[tuple[Pair, list[str]]]  # each with the inputs that differ
    checks: list[Checked]


@get(_RESULT, access=BUILDERS)
async def show_result(request: Visit, run_id: FromPath[str], test_id: FromPath[str]) -> Page:
    return await _result_page(request, run_id, test_id)


@post(f"{_RESULT}/accept", access=BUILDERS)
async def accept_result(request: Visit, run_id: FromPath[str], test_id: FromPath[str]) -> Page:
    engine, which = request.services.engine, (run_id, test_id, request.number("attempt", 1))
    try:
        await engine.store.write(library.accept, engine, *which, request.who.name)
    except HeddledError as error:
        return await _result_page(request, run_id, test_id, status_of(error), str(error))
    return done(request, url(request, "tests", test_id), "That is the baseline now.")


async def _result_page(
    request: Visit, run_id: str, test_id: str, status: int = 200, error: str = ""
) -> Page:
    engine, attempt = request.services.engine, request.number("attempt", 1)
    values = await engine.store.read(_look_up, engine, run_id, test_id, attempt)
    return await page(request, "saved_tests/result.html", status, error=error, **values)


def _look_up(
    conn: Connection, engine: Engine, run_id: str, test_id: str, attempt: int
) -> dict[str, object]:
    run, test = replays.get(conn, run_id), saved_tests.get(conn, test_id)
    verdict, results = (
        stored_verdict(conn, run_id, test_id, attempt),
        replays.results_of(conn, run_id),
    )
    return {
        "run": run,
        "test": test,
        "targets": targets_of(conn, engine, run.agent),
        "result": next(r for r in results if (r.test_id, r.attempt) == (test_id, attempt)),
        "verdict": verdict,
        "exchanges": _side_by_side(verdict),
        "loosened": loosened(verdict.old, verdict.new),
        "dropped": [each.check for each in verdict.checks if not each.carries_over],
    }


def _side_by_side(verdict: Verdict) -> list[Beside]:
    found, ignore = [], verdict.old.ignore
    for place, (then, now) in enumerate(zip_longest(verdict.old.exchanges, verdict.new.exchanges)):
        pairs = [
            ((old, new), changed_inputs(old, new, ignore) if old and new else [])
            for old, new in paired(then.calls, now.calls if now else (), ignore)
        ]
        found.append(Beside(then, now, pairs, [c for c in verdict.checks if c.exchange == place]))
    return found


ROUTES = [show_result, accept_result]
