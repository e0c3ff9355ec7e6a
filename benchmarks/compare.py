"""Heddled beside the floor, Agno and LangGraph: `scripts/benchmark compare [NAME...]`.

A turn is two streamed model calls and one action, over HTTP. Each round starts every contender
afresh, and the figures are the medians of the rounds.
"""

import statistics
import subprocess
import sys
import tempfile
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from typing import NamedTuple

import uvloop

from benchmarks import rig
from benchmarks.load import Caller
from benchmarks.model import Steady, model_service

ROUNDS = 3
SLICES = 5
TURNS = 256
PEERS_PYTHON = Path(".venv/peers/bin/python")
_NO_TELEMETRY = {"AGNO_TELEMETRY": "false", "LANGSMITH_TRACING": "false"}


class Figures(NamedTuple):
    idle_ms: float
    per_s: float
    at_once_s: float
    peak_mb: float
    stored_kb: float


@contextmanager
def peer(module, model_url):
    with tempfile.TemporaryDirectory() as folder:
        database = Path(folder, "peer.db")
        command = [PEERS_PYTHON, "-m", f"benchmarks.peers.{module}", model_url, database]
        with subprocess.Popen(command, stdout=subprocess.PIPE, env=_NO_TELEMETRY) as process:
            try:
                yield rig.Running(process, Caller(int(process.stdout.readline())), database)
            finally:
                process.kill()


CONTENDERS = {
    "floor": partial(peer, "floor"),
    "Agno": partial(peer, "with_agno"),
    "LangGraph": partial(peer, "with_langgraph"),
    "Heddled": rig.heddled,
}


@contextmanager
def side_by_side(names, delay):
    with model_service(Steady(delay)) as url, ExitStack() as stack:
        yield [stack.enter_context(CONTENDERS[name](url)) for name in names]


def taking_turns(every, work):
    """The median for each, of short runs that alternate, because the machine's speed wanders."""
    runs = [[uvloop.run(work(each.caller)) for each in every] for _ in range(SLICES)]
    return list(map(statistics.median, zip(*runs, strict=True)))


def one_round(names):
    with side_by_side(names, delay=0) as every:
        idle_ms = taking_turns(every, lambda caller: caller.idle_turn_ms(30))
        before = [each.stored_bytes() for each in every]
        per_s = taking_turns(every, lambda caller: caller.many(TURNS))
        grown = (each.stored_bytes() - was for each, was in zip(every, before, strict=True))
        stored_kb = [size / TURNS / SLICES / 1000 for size in grown]
        busy_mb = [each.memory_mb(peak=True) for each in every]
    with side_by_side(names, delay=1) as every:
        for each in every:
            uvloop.run(each.caller.turn())
        at_once_s = [uvloop.run(each.caller.at_once(200)) for each in every]
        peak_mb = map(max, busy_mb, [each.memory_mb(peak=True) for each in every])
    return dict(
        zip(names, map(Figures, idle_ms, per_s, at_once_s, peak_mb, stored_kb), strict=True)
    )


def print_table(results):
    heads = ("idle turn", "turns/s, 32 clients", "200 at once, 1 s model", "peak memory")
    print("| |", " | ".join(heads), "| stored per turn |\n|---|---|---|---|---|---|")
    forms = ("{:.1f} ms", "{:.0f}", "{:.2f} s", "{:.0f} MB", "{:.1f} kB")
    for name, figures in results.items():
        print(f"| {name} |", " | ".join(map(str.format, forms, figures)), "|")


def targets(ours, agno, floor):
    return [
        rig.Target("idle turn, × Agno", ours.idle_ms / agno.idle_ms, at_most=0.8),
        rig.Target("turns/s, × Agno", ours.per_s / agno.per_s, at_least=2.5),
        rig.Target("200 at once, × floor", ours.at_once_s / floor.at_once_s, at_most=1.2),
        rig.Target("peak memory, × Agno", ours.peak_mb / agno.peak_mb, at_most=1),
        rig.Target("stored per turn, kB", ours.stored_kb, at_most=4),
    ]


def main(names):
    rounds = [one_round(names) for _ in range(ROUNDS)]
    results = {
        name: Figures(*map(statistics.median, zip(*(each[name] for each in rounds), strict=True)))
        for name in names
    }
    print_table(results)
    judged = [results.get(name) for name in ("Heddled", "Agno", "floor")]
    return rig.report(targets(*judged) if all(judged) else [])


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:] or list(CONTENDERS)))
