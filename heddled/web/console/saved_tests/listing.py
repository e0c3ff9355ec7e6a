"""Every saved test, by assistant, with how it last went."""

from contextlib import suppress
from dataclasses import dataclass

from litestar import get
from sqlalchemy import Connection

from heddled.record.errors import HeddledError
from heddled.store import changes, publications, replays, saved_tests
from heddled.store.changes import Change
from heddled.store.replays import Replay, Result
from heddled.store.saved_tests import SavedTest
from heddled.turns.engine import Engine
from heddled.web.access import BUILDERS
from heddled.web.rendering import Page, page
from heddled.web.visit import Visit

_EARLIER_OFFERED = 15


@dataclass(frozen=True)
class Row:
    test: SavedTest
    result: Result | None
    run: Replay | None


@dataclass(frozen=True)
class Targets:
    """The versions of one assistant that its tests can be run on."""

    agent: str
    working: str | None  # None: its files are gone, or have an error
    published: dict[str, str]  # by environment
    earlier: list[Change]
    has_model: bool  # a workflow may have none to compare


@dataclass(frozen=True)
class Suite:
    targets: Targets
    rows: list[Row]
    last_run: Replay | None


@get("/tests", access=BUILDERS)
async def list_tests(request: Visit) -> Page:
    return await list_page(request)


async def list_page(request: Visit, status: int = 200, error: str = "") -> Page:
    engine = request.services.engine
    await engine.versions.notice_changes()
    suites = await engine.store.read(_suites, engine)
    return await page(request, "saved_tests/list.html", status, suites=suites, error=error)


def targets_of(conn: Connection, engine: Engine, agent: str) -> Targets:
    working, has_model = None, False
    with suppress(HeddledError):
        its = engine.versions.live(conn, agent, "dev")
        working, has_model = its.id, bool(its.agent.model)
    live = {env: publications.version_in(conn, agent, env) for env in ("prod", "staging")}
    published = {env: version for env, version in live.items() if version}
    earlier: dict[str, Change] = {}
    for change in changes.of_agent(conn, agent, _EARLIER_OFFERED):
        if change.version not in (working, *published.values()):
            earlier.setdefault(change.version, change)
    return Targets(agent, working, published, list(earlier.values()), has_model)


def rows_of(conn: Connection, agent: str, tests: list[SavedTest]) -> list[Row]:
    """Those that fail come first."""
    latest = replays.latest(conn, agent)
    runs = {run: replays.get(conn, run) for run in {each.replay_id for each in latest.values()}}
    found = ((test, latest.get(test.id)) for test in tests)
    rows = [Row(test, result, runs[result.replay_id] if result else None) for test, result in found]
    return sorted(rows, key=lambda row: 1 if row.result is None else 2 if row.result.passed else 0)


def open_reports(conn: Connection) -> list[Row]:
    """What colleagues have reported, and no run has yet shown to be mended. Newest first."""
    by_agent = _by_agent(saved_tests.reported(conn))
    rows = (row for agent, tests in by_agent.items() for row in rows_of(conn, agent, tests))
    unmended = (row for row in rows if not (row.result and row.result.passed))
    return sorted(unmended, key=lambda row: -row.test.at)


def _suites(conn: Connection, engine: Engine) -> list[Suite]:
    return [
        Suite(
            targets_of(conn, engine, agent),
            rows_of(conn, agent, tests),
            next(iter(replays.recent(conn, agent, 1)), None),
        )
        for agent, tests in _by_agent(saved_tests.every(conn)).items()
    ]


def _by_agent(tests: list[SavedTest]) -> dict[str, list[SavedTest]]:
    grouped: dict[str, list[SavedTest]] = {}
    for test in tests:
        grouped.setdefault(test.agent, []).append(test)
    return grouped


ROUTES = [list_tests]
