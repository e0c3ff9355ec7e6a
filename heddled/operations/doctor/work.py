"""Whether work is being done, and whether what it sends gets through."""

from collections.abc import Sequence

from sqlalchemy import Connection, func, select

from heddled.definitions.problems import Problem
from heddled.operations.doctor.report import Check
from heddled.record.clock import Millis
from heddled.record.labels import counted
from heddled.store import bots, jobs, tables
from heddled.store.alarms import Alarm
from heddled.store.tables import approvals, dispatches, outbox
from heddled.store.triggers import TriggerRow
from heddled.turns.engine import TURN_JOB

_LATE_MS = 60_000
_MOST_PROBLEMS = 10


def check_worker(conn: Connection, now: Millis, *, serving: bool) -> Check:
    """A Heddled that is simply stopped has not failed, unless somebody is waiting for it."""
    if not (alive := jobs.workers_alive(conn, now)):
        waiting = _due(conn, now)
        said = "No worker is running, so nothing is answered and no trigger fires."
        said += f" Waiting: {counted(waiting, 'conversation')}." if waiting else ""
        fix = "Start one: heddled worker" if serving else "Start Heddled: heddled serve"
        return Check("worker", "failed" if serving or waiting else "warning", said, fix)
    if late := _due(conn, now - _LATE_MS):
        said = f"No worker has taken up {counted(late, 'conversation')} in over a minute."
        return Check("worker", "warning", said, "Read the log, and restart Heddled if this lasts.")
    return Check("worker", "ok", f"{counted(alive, 'worker')} running, and keeping up.")


def _due(conn: Connection, by: Millis) -> int:
    job = tables.jobs.c
    untaken = (job.kind == TURN_JOB, job.run_at <= by, job.worker.is_(None))
    return conn.execute(select(func.count()).where(*untaken)).scalar_one()


def check_definitions(problems: Sequence[Problem]) -> list[Check]:
    found = [
        Check(
            "definitions",
            "warning" if problem.warning else "failed",
            f"{problem.file}:{problem.line}: {problem.message}",
            problem.fix or "Correct that line.",
            (problem.file.partition("/")[0],),
        )
        for problem in sorted(problems, key=lambda problem: problem.warning)
    ]
    if rest := found[_MOST_PROBLEMS:]:
        said, fix = f"And {len(rest):,} more.", "See them all: heddled check"
        found[_MOST_PROBLEMS:] = [Check("definitions", rest[0].status, said, fix)]
    return found or [Check("definitions", "ok", "No assistant or action has a mistake.")]


def check_triggers(failing: Sequence[tuple[TriggerRow, Alarm]]) -> list[Check]:
    return [
        Check(
            "deliveries" if alarm.part == "delivery" else "triggers",
            "failed",
            f"The {row.kind} trigger of {row.agent} is failing. {alarm.error}",
            "Put that right, or pause the trigger. This clears when it next works.",
            ("activity", "triggers"),
        )
        for row, alarm in failing
    ]


def check_deliveries(conn: Connection) -> list[Check]:
    stuck = (
        select(outbox.c.adapter, func.max(outbox.c.error))
        .join(approvals, approvals.c.id == outbox.c.approval_id)
        .where(approvals.c.waiting, outbox.c.error.is_not(None), outbox.c.status != "sent")
        .group_by(outbox.c.adapter)
    )
    fix = "Test it under Settings → Where things go. The requests still wait under Approvals."
    found = [
        Check(
            "deliveries",
            "failed",
            f"Requests for approval are not getting through by {adapter}. {error}",
            fix,
            ("settings", "notices"),
        )
        for adapter, error in conn.execute(stuck)
    ]
    for bot in bots.every(conn):
        if bot.error:
            said = f"The {bot.app.capitalize()} bot of {bot.agent} is failing. {bot.error}"
            fix = "Check it under Settings → Chat apps."
            found.append(Check("deliveries", "failed", said, fix, ("settings", "chat-apps")))
    if retried := conn.scalar(select(func.count()).where(dispatches.c.attempts > 0)):
        said = f"Answers or alerts that have not got through yet: {retried:,}."
        fix = "They are tried again for about a day. Check the mail server and the addresses."
        found.append(Check("deliveries", "warning", said, fix, ("activity",)))
    return found
