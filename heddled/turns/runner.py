"""The turn loop: commit the intent, perform it, commit the outcome.

A fresh turn, a turn approved days later and a turn found after a crash take this same path.
An outcome shares its commit with the next intent.
"""

import asyncio
import logging
from collections.abc import Coroutine
from contextlib import aclosing
from dataclasses import dataclass

from sqlalchemy import Connection

from heddled.definitions.settings import Settings
from heddled.record.errors import Unavailable
from heddled.record.events import CancelRequested, Event, Payload
from heddled.record.redaction import Redactor
from heddled.store import jobs, key_file, sealed, sessions
from heddled.store.jobs import Job
from heddled.store.journal import Journal
from heddled.store.links import InDoubt
from heddled.turns.advance import record_outcome, to_next_effect
from heddled.turns.effects import Effect, Pin, Run
from heddled.turns.engine import TURN_JOB, Engine
from heddled.turns.erasure import schedule_erasure
from heddled.turns.fold import apply
from heddled.turns.perform import Performer
from heddled.turns.pinning import pin_at_once
from heddled.turns.scene import Scene
from heddled.turns.state import State
from heddled.turns.versions import VersionUnusable

logger = logging.getLogger(__name__)


async def run_session(engine: Engine, job: Job, stopping: asyncio.Event) -> None:
    await _Runner(engine, job, stopping).run()


@dataclass(frozen=True)
class _Done:
    turn_id: str
    outcome: list[Payload]


class _Runner:
    def __init__(self, engine: Engine, job: Job, stopping: asyncio.Event) -> None:
        self._engine = engine
        self._job = job
        self._stopping = stopping
        self._state = engine.warm.take(job.ref, engine.clock.now())
        self._settings: Settings | None = None
        self._redactor: Redactor | None = None

    async def run(self) -> None:
        done = None
        while next_up := await self._commit(done):
            effect, performer = next_up
            work = performer.perform(effect)
            outcome = await (work if _must_finish(effect) else self._unless_stopped(work, effect))
            done = _Done(effect.turn_id, outcome)
        # With neither, nothing has happened, and the state is no fresher than it was.
        if done or self._state.turn:
            self._engine.warm.keep(self._job.ref, self._state, self._engine.clock.now())

    async def _commit(self, done: _Done | None) -> tuple[Effect, Performer] | None:
        """An outcome is held until it can be written: dropping it would make it unknown."""
        while True:
            try:
                return await self._engine.store.write(self._advance, done)
            except InDoubt:
                raise  # as after a crash, the log will say how far it got
            except Unavailable as error:
                logger.warning("%s is waiting. %s", self._job.ref, error)
                self._state = State()  # it has run ahead of the log
                await asyncio.sleep(1)

    def _advance(self, conn: Connection, done: _Done | None) -> tuple[Effect, Performer] | None:
        scene = self._catch_up(conn)
        if done:
            record_outcome(scene, done.turn_id, done.outcome)
        elif _needs_the_old_key(scene):
            jobs.postpone(conn, self._job, scene.journal.now + key_file.LOOK_AGAIN_MS)
            return None
        leaving = self._stopping.is_set()
        effect = None if leaving else self._next_effect(scene, fresh=done is None)
        scene.journal.close(scene.state.status)
        # Its first commit follows any decision, and its last may be an answer or a wait.
        if scene.session.parent and (done is None or effect is None):
            jobs.add(conn, TURN_JOB, scene.session.parent, scene.journal.now)
        if effect is None:
            if not leaving:
                _put_away(scene, self._job)
            return None
        if isinstance(effect, Pin):  # each turn meets the settings as they are now
            self._settings = self._engine.vault.load(conn)
        return effect, Performer(
            self._engine, scene.session, scene.state, self._settings or scene.settings
        )

    @staticmethod
    def _next_effect(scene: Scene, *, fresh: bool) -> Effect | None:
        """`fresh`: the scene's settings have just been read, so a turn may start on them."""
        effect = to_next_effect(scene)
        if fresh and isinstance(effect, Pin) and (started := pin_at_once(scene)):
            record_outcome(scene, effect.turn_id, started)
            return to_next_effect(scene)
        return effect

    def _catch_up(self, conn: Connection) -> Scene:
        """Takes in the messages, notes, decisions and stops that came meanwhile."""
        engine, state = self._engine, self._state
        session = sessions.get(conn, self._job.ref, lock=True)
        jobs.hold(conn, self._job)
        known = self._redactor if session.last_seq == state.seq else None
        journal = Journal(conn, engine.vault.key, session, engine.clock.now(), known)
        for event in journal.read(after=state.seq):
            apply(state, event)
        self._redactor = journal.redactor
        self._settings = self._settings or engine.vault.load(conn)
        return Scene(engine, journal, state, self._settings)

    async def _unless_stopped(
        self, work: Coroutine[None, None, list[Payload]], effect: Effect
    ) -> list[Payload]:
        """The outcome, or none if the turn is cancelled or this process is stopping first."""
        working = asyncio.create_task(work)
        signals = map(asyncio.create_task, (self._stopping.wait(), self._cancelled(effect.turn_id)))
        tasks = [working, *signals]
        try:
            finished, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
        finally:
            for task in tasks:
                task.cancel()
        await asyncio.wait([working])
        for task in finished:
            task.result()
        return [] if working.cancelled() else working.result()

    async def _cancelled(self, turn_id: str) -> None:
        news = self._engine.store.feed.follow(self._job.ref, self._state.seq, caught_up=True)
        async with aclosing(news):
            async for item in news:
                is_stop = isinstance(item, Event) and isinstance(item.payload, CancelRequested)
                if is_stop and item.turn_id == turn_id:
                    return


def _needs_the_old_key(scene: Scene) -> bool:
    """Going on would end the turn, which the key's return could still save."""
    turn, key = scene.state.turn, scene.engine.vault.key
    if not turn or turn.id in scene.state.cancelled or not key_file.in_doubt(scene.conn, key):
        return False
    try:
        scene.version()
    except VersionUnusable:
        return True
    return not sealed.can_be_opened(scene.conn, key, scene.session.id)


def _put_away(scene: Scene, job: Job) -> None:
    """A turn that waits holds nothing but a row that says when to remind or give up."""
    if turn := scene.state.turn:
        moments = [request.next_moment for request in turn.requests.waiting()]
        moments += [turn.question_ends_at] if turn.question_ends_at else []
        jobs.postpone(scene.conn, job, min(moments, default=jobs.NEVER))
        return
    jobs.finish(scene.conn, job)
    if scene.journal.redactor.hiding:
        schedule_erasure(scene.conn, scene.session.id, scene.journal.now, scene.settings)


def _must_finish(effect: Effect) -> bool:
    """Breaking off a call that changes something would only make its outcome unknown."""
    if isinstance(effect, Run):
        return not all(call.tool.read_only for call in effect.calls)
    return isinstance(effect, Pin)
