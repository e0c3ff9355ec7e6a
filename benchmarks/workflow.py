"""A fan-out: `scripts/benchmark workflow`. Each item is one model call that takes a second."""

import json
import statistics
import sys

import uvloop

from benchmarks import rig
from benchmarks.load import timed
from benchmarks.model import Steady, model_service

FAN_OUT = """
    name: fan_out
    adapters: {channels: [webhook]}
    steps:
      - {id: all, ask: writer, for_each: "{input}", concurrency: 20, message: "On {item}"}
"""


def seconds_for(items, delay):
    with model_service(Steady(delay)) as url, rig.heddled(url) as running:
        running.command.agent("writer", model="scripted/one")
        running.command.write("agents/fan_out.yaml", FAN_OUT)
        text = json.dumps(list(range(items)))
        runs = (running.caller.turn(agent="fan_out", text=text) for _ in range(3))
        return statistics.median(uvloop.run(timed(run)) for run in runs)


def targets():
    yield rig.Target("100 items of 1 s, 20 at once, s", seconds_for(100, 1), at_most=6.5)
    yield rig.Target("1,000 items on an instant model, s", seconds_for(1000, 0), at_most=30)


if __name__ == "__main__":
    sys.exit(rig.report(targets()))
