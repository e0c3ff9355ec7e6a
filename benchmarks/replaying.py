"""200 saved tests on the stand-in, by `heddled test run`, start-up included.

Each is two messages: a lookup, then a refund that waits for approval.

scripts/benchmark replaying
"""

import json
import os
import statistics
import sys
import tempfile
import time
from pathlib import Path

from tests.support.heddled import ColdCommand

TESTS = 200
RUNS = 3
TARGET_S = 10


def test(number):
    invoice = {"invoice_number": f"F-{number + 1000}"}
    lookup = {"tool": "lookup_invoice", "arguments": invoice, "result": {"status": "unpaid"}}
    refund = {"tool": "issue_refund", "arguments": {**invoice, "amount_eur": 25}}
    turns = [
        {
            "message": f"Look up invoice F-{number + 1000}.",
            "calls": [lookup],
            "checks": [{"contains": "unpaid"}],
        },
        {
            "message": f"Refund €25 on invoice F-{number + 1000}.",
            "calls": [{**refund, "approval": "approved", "result": "Refunded."}],
        },
    ]
    return {"name": f"Refund {number}", "agent": "billing_support", "turns": turns}


def prepare(command):
    command("init")
    file = command.root / "tests.yaml"
    file.write_text(json.dumps({"tests": [test(number) for number in range(TESTS)]}))
    command("test", "import", str(file))


def timed(command):
    """By the clock, and in processor time, which other work on the machine hardly moves."""
    began, used = time.perf_counter(), sum(os.times()[2:4])
    said, _ = command.spawn("test", "run", "--json").communicate()
    (run,) = json.loads(said)["runs"]
    if run["passed"] != TESTS:
        raise SystemExit(f"Only {run['passed']} tests passed.")
    return time.perf_counter() - began, sum(os.times()[2:4]) - used


def main():
    with tempfile.TemporaryDirectory() as home:
        command = ColdCommand(Path(home))
        prepare(command)
        clock, processor = zip(*(timed(command) for _ in range(RUNS)), strict=True)
    for name, times in (("by the clock", clock), ("processor time", processor)):
        each = ", ".join(f"{seconds:.2f}" for seconds in times)
        print(f"{TESTS} tests, {name}: median {statistics.median(times):.2f} s ({each})")
    return statistics.median(clock) < TARGET_S


if __name__ == "__main__":
    sys.exit(0 if main() else 1)
