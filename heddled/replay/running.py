"""Running an agent's tests, side by side, as a job that a restart carries on."""

import asyncio
import logging
import time
from collections.abc import Collection, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass

import msgspec
from msgspec import structs
from sqlalchemy import Connection

from heddled.definitions.renamed import called
from heddled.definitions.settings import Settings
from heddled.definitions.values import Version
from heddled.policies.verdicts import hiding_in
from heddled.record.errors import BadInput, Conflict, NotFound
from heddled.record.ids import new_id
from heddled.replay.checks import Judge
from heddled.replay.colleagues import judged_again
from heddled.replay.comparing import Difference
from heddled.replay.hiding import hidden
from heddled.replay.library import script_of
from heddled.replay.playing import play
from heddled.replay.renames import Renames, renamed, undone
from heddled.replay.script import Script
from heddled.replay.stage import on_model
from heddled.replay.verdict import Verdict, verdict_on
from heddled.store import changes, former_names, jobs, replays, saved_tests, spending
from heddled.store.jobs import Job
from heddled.store.replays import Replay, Result
from heddled.store.scratch import ScratchStores
from heddled.store.spending import Spent
from heddled.turns.engine import Engine
from heddled.turns.scene import day_of

logger = logging.getLogger(__name__)

REPLAY_JOB = "replay"
AT_ONCE = 8
MOST_ATTEMPTS = 20


@dataclass(frozen=True)
class Wanted:
    agent: str
    version: str | None = None  # an id, or an environment; None: the working files
    tests: Collection[str] = ()  # none: all of the agent's
    model: str | None = None
    attempts: int = 1
    comparison: str | None = None


def start(conn: Connection, engine: Engine, wanted: Wanted, by: str) -> Replay:
    """For `Store.write`. A worker takes it from here."""
    if not 1 <= wanted.attempts <= MOST_ATTEMPTS:
        raise BadInput(f"Run each test 1 to {MOST_ATTEMPTS} times.")
    agent = wanted.agent
    version_id = wanted.version or "dev"
    if version_id in ("dev", "staging", "prod"):
        version_id = engine.versions.live(conn, agent, version_id).id
    engine.versions.keep_history(conn)
    changes.check_had(conn, agent, version_id)
    own_model = engine.versions.load(conn, version_id).agent.model
    tests = [
        t.id for t in saved_tests.every(conn, agent) if t.id in wanted.tests or not wanted.tests
    ]
    if not tests:
        raise Conflict(f"{agent} has no saved tests. Press Save as a test on a conversation.")
    model, now = None if wanted.model in ("", own_model) else wanted.model, engine.clock.now()
    replay = Replay(new_id("r"), agent, version_id, by, now, model, wanted.comparison)
    replays.add(conn, replay, tests, wanted.attempts)
    jobs.add(conn, REPLAY_JOB, replay.id, now)
    return replay


def stop(conn: Connection, engine: Engine, replay_id: str) -> None:
    """Tests that are under way finish, and no more begin."""
    replays.end(conn, replays.get(conn, replay_id).id, engine.clock.now())


async def run_tests(engine: Engine, job: Job, stopping: asyncio.Event) -> None:
    def look_up(conn: Connection) -> tuple[Settings, Version, Renames, list[Result]]:
        replay = replays.get(conn, job.ref)
        version = called(engine.versions.load(conn, replay.version), replay.agent)
        left = [each for each in replays.results_of(conn, replay.id) if each.passed is None]
        return engine.vault.load(conn), version, former_names.tools_since(conn, version.id), left

    def finish(conn: Connection) -> None:
        replays.end(conn, job.ref, engine.clock.now())
        jobs.finish(conn, job)

    try:
        settings, version, renames, left = await engine.store.read(look_up)
    except (Conflict, NotFound) as error:
        logger.warning("The test run %s cannot go on. %s", job.ref, error)
        return await engine.store.write(finish)
    with closing(ScratchStores()) as stores:
        run, queue = _Run(engine, job, settings, version, renames, stores, stopping), iter(left)
        async with asyncio.TaskGroup() as group:
            for _ in range(AT_ONCE):
                group.create_task(run.work_through(queue))
    return None if stopping.is_set() else await engine.store.write(finish)


@dataclass(frozen=True)
class _Run:
    engine: Engine
    job: Job
    settings: Settings
    version: Version
    renames: Renames  # of tools, since that version
    stores: ScratchStores
    stopping: asyncio.Event

    async def work_through(self, queue: Iterator[Result]) -> None:
        for slot in queue:
            if self.stopping.is_set():
                return
            if found := await self.engine.store.read(self._look_up, slot):
                await self._run_one(slot, *found)

    def _look_up(self, conn: Connection, slot: Result) -> tuple[Script, str, str | None] | None:
        """None once the run has been stopped, or the test deleted."""
        try:
            replay, test = replays.get(conn, slot.replay_id), saved_tests.get(conn, slot.test_id)
        except NotFound:
            return None
        # In a comparison its own model must do without a fallback too.
        model = replay.model or (self.version.agent.model if replay.comparison else None)
        return None if replay.ended_at else (script_of(test), test.digest, model)

    async def _run_one(self, slot: Result, script: Script, digest: str, model: str | None) -> None:
        # The same judge for every model, or a comparison would not be one.
        judging = self.settings.get("judge_model") or _first_model(self.version)
        judge, began = Judge(self.engine.models, self.settings, judging), time.monotonic()
        key, named = self.engine.vault.key, renamed(script, undone(self.renames))
        # A rule that is newer than the test hides values in the replay, so it must in both.
        named = hidden(named, hiding_in(self.version), key)
        new, spent, fault = await self._play(named, on_model(self.version, model))
        script, new = renamed(named, self.renames), renamed(new, self.renames)
        took_ms = round((time.monotonic() - began) * 1000)
        verdict = (
            Verdict(script, new, [fault], []) if fault else await verdict_on(script, new, judge)
        )
        verdict = hidden(verdict, script.hides | new.hides, key)
        first = verdict.first_failure
        result = structs.replace(
            slot,
            digest=digest,
            passed=first is None,
            cost=sum(each.cost for each in spent),
            unpriced=sum(each.unpriced for each in spent),
            duration_ms=took_ms,
            summary=first.sentence if first else "",
        )
        await self.engine.store.write(self._record, result, verdict, [*spent, *_bills(judge)])

    async def _play(
        self, script: Script, version: Version
    ) -> tuple[Script, Sequence[Spent], Difference | None]:
        store = self.stores.open()
        try:
            played = await play(self.engine, self.settings, version, script, store)
        except Exception:  # one test that cannot be played must not hold up the others for ever
            logger.exception("A test of %s could not be played.", version.agent.name)
            fault = Difference("error", "It could not be played. Heddled's log says why.", 0)
            return structs.replace(script, exchanges=()), (), fault
        finally:
            await store.aclose()
        return judged_again(script, played.script, version), played.spent, None

    def _record(
        self, conn: Connection, result: Result, verdict: Verdict, spent: Sequence[Spent]
    ) -> None:
        jobs.hold(conn, self.job)
        replays.put_result(conn, result, msgspec.json.encode(verdict).decode())
        day, agent = day_of(self.engine.clock.now(), self.settings), self.version.agent.name
        for each in spent:
            spending.add(conn, structs.replace(each, day=day, agent=agent, kind="testing"))


def _bills(judge: Judge) -> Iterator[Spent]:
    for reply in judge.replies:
        figures = (1, reply.cost or 0, 0, reply.usage.total, int(reply.cost is None))
        yield Spent("", "", "testing", judge.model, *figures)


def _first_model(version: Version) -> str:
    """A workflow may have none of its own, and then borrows that of an assistant that it asks."""
    return next((agent.model for agent in (version.agent, *version.others) if agent.model), "")
