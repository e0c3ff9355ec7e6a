"""Figures for Prometheus. They come from the database, so any process tells of them all."""

from collections.abc import Iterator
from dataclasses import dataclass

from prometheus_client import generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from sqlalchemy import Connection, func, select

from heddled.record.clock import Millis
from heddled.record.events import ENDED, UNFINISHED
from heddled.record.money import to_euros
from heddled.store import alarms, approvals, sessions
from heddled.store import tables as t
from heddled.store.sessions import Search

_SUMS = {
    "calls": ("heddled_calls", "Calls to models and actions."),
    "tokens": ("heddled_tokens", "Tokens read and written by models."),
    "cost": ("heddled_cost_euros", "Running costs."),
    "moved": ("heddled_moved_euros", "Money moved by actions."),
}


@dataclass(frozen=True)
class _Collected:
    metrics: list[Metric]

    def collect(self) -> list[Metric]:
        return self.metrics


def exposition(conn: Connection, now: Millis) -> bytes:
    return generate_latest(_Collected([*_spent(conn), *_standing(conn, now)]))


def _spent(conn: Connection) -> Iterator[Metric]:
    labels = t.spending.c["agent", "kind", "name"]
    sums = (func.sum(t.spending.c[name]).label(name) for name in _SUMS)
    rows = conn.execute(select(*labels, *sums).group_by(*labels)).mappings().all()
    for column, (name, meaning) in _SUMS.items():
        family = CounterMetricFamily(name, meaning, labels=labels.keys())
        for row in rows:
            value = to_euros(row[column]) if name.endswith("euros") else row[column]
            family.add_metric([row["agent"], row["kind"], row["name"]], value)
        yield family


def _standing(conn: Connection, now: Millis) -> Iterator[Metric]:
    by_status = GaugeMetricFamily("heddled_sessions", "Conversations.", labels=["status"])
    for status in (*UNFINISHED, *ENDED):
        by_status.add_metric([status], sessions.count(conn, Search(status=status)))
    yield by_status
    untaken = select(func.min(t.jobs.c.run_at)).where(
        t.jobs.c.run_at <= now, t.jobs.c.worker.is_(None)
    )
    figures = (
        ("approvals_waiting", "Requests for approval.", approvals.pulse(conn)[0]),
        (
            "sessions_unsure",
            "Conversations with an unknown outcome to settle.",
            sessions.count(conn, Search(unsure=True)),
        ),
        ("triggers_failing", "Failing triggers.", len({a.trigger_id for a in alarms.every(conn)})),
        (
            "queue_delay_seconds",
            "How long the oldest work has waited for a worker.",
            (now - (conn.scalar(untaken) or now)) / 1000,
        ),
    )
    for name, meaning, value in figures:
        yield GaugeMetricFamily(f"heddled_{name}", meaning, value)
