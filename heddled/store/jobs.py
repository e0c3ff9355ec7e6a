"""Jobs, and the leases that give each to one worker at a time.

A job is leased for as long as its worker keeps saying that it is alive. Taking a job raises its
generation, so a worker that stalled and lost the job finds out at its next commit.
"""

from collections.abc import Collection
from functools import cache
from typing import NamedTuple

from msgspec import Struct, structs
from sqlalchemy import Connection, bindparam, case, delete, func, insert, select, update

from heddled.record.clock import Millis
from heddled.record.ids import new_id
from heddled.store.prepared import Prepared
from heddled.store.tables import jobs, workers
from heddled.store.writer import news

# Short enough that a killed process's turns resume within 5 s.
LEASE_MS = 4000
# Across machines it must also outlast another's stalled write, and clocks that differ a little.
_SHARED_LEASE_MS = 15_000
# A worker with nothing to do says this often that it is there.
IDLE_BEAT_S = 10
_MISSED_MS = 3 * IDLE_BEAT_S * 1000
# The id of a worker that takes every job begins so. The command line's take only their own.
FULL_TIME = "w"
# For a job that only something else can wake.
NEVER = 2**53


class Job(Struct, frozen=True):
    id: str
    kind: str
    ref: str  # the id of what is to be worked on; a job carries nothing else
    generation: int


class Wanted(Struct, frozen=True):
    """Which jobs a worker takes."""

    worker: str
    kinds: tuple[str, ...]
    ref: str = ""  # only jobs whose ref starts with this


class LeaseLost(Exception):
    """Another worker has the job now."""


_NOW = bindparam("now", type_=jobs.c.run_at.type)
_ALIVE = select(workers.c.id).where(workers.c.alive_until > _NOW)
_CROWD_SIZE = Prepared(
    select(func.count()).where(jobs.c.crowd == bindparam("agent"), jobs.c.run_at <= _NOW)
)
_MINE = (jobs.c.id == bindparam("job")) & (jobs.c.generation == bindparam("held"))
_HOLD = Prepared(select(jobs.c.id).where(_MINE).with_for_update())
_FINISH = Prepared(delete(jobs).where(_MINE))
_POSTPONE = Prepared(update(jobs).where(_MINE).values(worker=None, run_at=bindparam("until")))
_INSERT = Prepared(insert(jobs))
_MOVE = Prepared(
    update(jobs)
    .where(jobs.c.kind == bindparam("of_kind"), jobs.c.ref == bindparam("of_ref"))
    .values(run_at=bindparam("at"))
)
_BEAT = Prepared(update(workers).where(workers.c.id == bindparam("me")))


class _Taking(NamedTuple):
    peek: Prepared
    ahead: Prepared
    crowd: Prepared


@cache
def _taking(kinds: tuple[str, ...]) -> _Taking:
    """The statements of a worker that takes these kinds."""
    unheld = jobs.c.worker.is_(None)
    orphaned = (jobs.c.worker != bindparam("me")) & jobs.c.worker.not_in(_ALIVE)
    free = (
        select(jobs.c.id)
        .where(jobs.c.run_at <= _NOW, unheld | orphaned, jobs.c.ref.startswith(bindparam("only")))
        # In this form SQLite does not try the index on kinds, which holds those that wait too.
        .where(case(dict.fromkeys(kinds, 1), value=jobs.c.kind) == 1)
        .order_by(jobs.c.run_at)
        .limit(bindparam("room"))
    )
    claims = (
        update(jobs)
        .where(jobs.c.id.in_(free.where(lane).with_for_update(skip_locked=True)))
        .values(worker=bindparam("me"), generation=jobs.c.generation + 1)
        .returning(jobs.c.id, jobs.c.kind, jobs.c.ref, jobs.c.generation)
        for lane in (jobs.c.crowd.is_(None), jobs.c.crowd.is_not(None))
    )
    return _Taking(Prepared(free), *map(Prepared, claims))


def add(conn: Connection, kind: str, ref: str, at: Millis, crowd: str | None = None) -> None:
    """Makes sure that the one job for `ref` exists and is due at `at`."""
    add_for_later(conn, kind, ref, at, crowd)
    news(conn).jobs = True


def add_and_start(conn: Connection, kind: str, ref: str, now: Millis, crowd: str | None) -> None:
    """As `add`, but a worker of this process that has little to do gets it in the same commit."""
    hand = news(conn).hand
    if hand is None or hand.room <= 0:
        add(conn, kind, ref, now, crowd)
    elif _MOVE.run(conn, {"of_kind": kind, "of_ref": ref, "at": now}):
        news(conn).jobs = True
    else:
        hand.room -= 1
        job = Job(new_id("j"), kind, ref, generation=1)
        _INSERT.run(
            conn, {**structs.asdict(job), "run_at": now, "crowd": crowd, "worker": hand.worker}
        )
        stay_alive(conn, hand.worker, now)
        news(conn).handed.append(job)


def add_for_later(
    conn: Connection, kind: str, ref: str, at: Millis, crowd: str | None = None
) -> None:
    """As `add`, without having a worker look at once."""
    if not _MOVE.run(conn, {"of_kind": kind, "of_ref": ref, "at": at}):
        row = {"id": new_id("j"), "kind": kind, "ref": ref, "run_at": at, "generation": 0}
        _INSERT.run(conn, {**row, "crowd": crowd})


def any_of(conn: Connection, kind: str) -> bool:
    return conn.execute(select(jobs.c.id).where(jobs.c.kind == kind).limit(1)).first() is not None


def any_free(conn: Connection, wanted: Wanted, now: Millis) -> bool:
    return _taking(wanted.kinds).peek.first(conn, _free(wanted, now, 1)) is not None


def crowd_size(conn: Connection, agent: str, now: Millis) -> int:
    """Its turns that run or are ready to. Those that wait for a decision are not among them."""
    return int(_CROWD_SIZE.scalar(conn, {"agent": agent, "now": now}))


def claim(conn: Connection, wanted: Wanted, now: Millis, ahead: int, crowd: int) -> list[Job]:
    """Up to so many of each, oldest first. Those `ahead` never queue behind a crowd."""
    taking = _taking(wanted.kinds)
    claimed = [
        Job(*row)
        for lane, room in ((taking.ahead, ahead), (taking.crowd, crowd))
        if room > 0
        for row in lane.rows(conn, _free(wanted, now, room))
    ]
    if claimed:
        stay_alive(conn, wanted.worker, now)
    return claimed


def stay_alive(conn: Connection, worker: str, now: Millis) -> None:
    until = now + (LEASE_MS if conn.dialect.name == "sqlite" else _SHARED_LEASE_MS)
    if not _BEAT.run(conn, {"me": worker, "alive_until": until}):
        conn.execute(delete(workers).where(workers.c.alive_until <= now - _MISSED_MS))
        conn.execute(insert(workers).values(id=worker, alive_until=until))


def workers_alive(conn: Connection, now: Millis) -> int:
    """How many have been heard from lately."""
    lately = (workers.c.alive_until > now - _MISSED_MS) & workers.c.id.startswith(FULL_TIME)
    return conn.execute(select(func.count()).select_from(workers).where(lately)).scalar_one()


def keep_only(conn: Connection, worker: str, running: Collection[str]) -> None:
    """Frees what a worker claimed without hearing so."""
    others = (jobs.c.worker == worker) & jobs.c.id.not_in(running)
    conn.execute(update(jobs).where(others).values(worker=None))


def hold(conn: Connection, job: Job) -> None:
    """Raises unless the job is still this worker's."""
    if _HOLD.first(conn, _mine(job)) is None:
        raise LeaseLost(job.id)


def finish(conn: Connection, job: Job) -> None:
    _FINISH.run(conn, _mine(job))


def postpone(conn: Connection, job: Job, until: Millis) -> None:
    _POSTPONE.run(conn, {**_mine(job), "until": until})


def leave(conn: Connection, worker: str) -> None:
    """Frees the worker's jobs at once, so that nobody waits for its leases to run out."""
    conn.execute(delete(workers).where(workers.c.id == worker))


def _mine(job: Job) -> dict[str, object]:
    return {"job": job.id, "held": job.generation}


def _free(wanted: Wanted, now: Millis, room: int) -> dict[str, object]:
    return {"me": wanted.worker, "only": wanted.ref, "now": now, "room": room}
