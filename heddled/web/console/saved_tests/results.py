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
from heddled.replay.running import Wanted, start
from heddled.replay.script import Exchange
from heddled.replay.verdict import Verdict, stored_verdict
from heddled.store import replays, saved_tests
from heddled.store.saved_tests import SavedTest
from heddled.turns.engine import Engine
from heddled.web.access import BUILDERS
from heddled.web.console.saved_tests.draft import Draft
from heddled.web.console.saved_tests.listing import targets_of
from heddled.web.console.saved_tests.looking_up import can_be_looked_up, with_real_results
from heddled.web.console.saved_tests.runs import RUN
from heddled.web.failures import status_of
from heddled.web.rendering import Page, done, page, redirect, url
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


@post(f"{_RESULT}/look-up", access=BUILDERS)
async def look_up_and_run(request: Visit, run_id: FromPath[str], test_id: FromPath[str]) -> Page:
    engine, by = request.services.engine, request.who.name
    test = await engine.store.read(saved_tests.get, test_id)
    verdict = await engine.store.read(stored_verdict, run_id, test_id, request.number("attempt", 1))
    seen = await request.field("seen")
    try:
        library.check_unchanged(test, seen)  # before any call, or a second click would repeat them
        script = await with_real_results(request, _draft(test, verdict))
        await engine.store.write(library.change, engine, test_id, test.name, script, by, seen)
        run = await engine.store.write(start, engine, Wanted(test.agent, tests=[test_id]), by)
    except HeddledError as error:
        return await _result_page(request, run_id, test_id, status_of(error), str(error))
    return redirect(url(request, "tests", "runs", run.id))


def _draft(test: SavedTest, verdict: Verdict) -> Draft:
    return Draft(library.script_of(test), verdict.new.exchanges)


async def _result_page(
    request: Visit, run_id: str, test_id: str, status: int = 200, error: str = ""
) -> Page:
    engine, attempt = request.services.engine, request.number("attempt", 1)
    draft, values = await engine.store.read(_shown, engine, run_id, test_id, attempt)
    values["lacking"] = [tool.name for _, tool in await can_be_looked_up(request, draft)]
    return await page(request, "saved_tests/result.html", status, error=error, **values)


def _shown(
    conn: Connection, engine: Engine, run_id: str, test_id: str, attempt: int
) -> tuple[Draft, dict[str, object]]:
    run, test = replays.get(conn, run_id), saved_tests.get(conn, test_id)
    verdict, results = (
        stored_verdict(conn, run_id, test_id, attempt),
        replays.results_of(conn, run_id),
    )
    return _draft(test, verdict), {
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


ROUTES = [show_result, accept_result, look_up_and_run]
