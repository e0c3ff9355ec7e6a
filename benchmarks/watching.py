"""Checking a folder of 20,000 known files, and what that does to a chat going on meanwhile.

scripts/benchmark watching
"""

import asyncio
import statistics
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.rig import heddled_with_model
from tests.support.clock import FakeClock
from tests.support.heddled import Heddled
from tests.support.unattended import Unattended

FILES = 20_000
TARGET_S = 1
CHAT_FOR_S = 8


def watcher(folder):
    return {"poll": "folder", "every": "1s", "on_new": "Read.", "config": {"path": folder}}


def checks(folder):
    with tempfile.TemporaryDirectory() as home, Heddled(Path(home), clock=FakeClock()) as heddled:
        night = Unattended(heddled)
        night.give(watcher(folder))
        for _ in range(5):
            began = time.perf_counter()
            night.later(1)
            yield time.perf_counter() - began
        assert night.rows()[0].checked_at == heddled.clock.now() and not night.runs()


def turns(**agent):
    with heddled_with_model(delay=0, **agent) as caller:
        time.sleep(3)  # the first check reads every file
        asyncio.run(caller.turn())
        end = time.perf_counter() + CHAT_FOR_S
        while (began := time.perf_counter()) < end:
            asyncio.run(caller.turn())
            yield (time.perf_counter() - began) * 1000


def main():
    with tempfile.TemporaryDirectory() as folder:
        for number in range(FILES):
            Path(folder, f"invoice-{number}.txt").write_text(f"Invoice {number}")
        check_s = statistics.median(checks(folder))
        print(f"A check of {FILES:,} known files: median {check_s:.2f} s")
        for name, agent in (("alone", {}), ("checked every 1 s", {"triggers": [watcher(folder)]})):
            times = list(turns(**agent))
            print(
                f"A turn, {name}: median {statistics.median(times):.0f} ms, most {max(times):.0f}"
            )
    return check_s < TARGET_S


if __name__ == "__main__":
    sys.exit(0 if main() else 1)
