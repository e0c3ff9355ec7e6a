"""200 conversations at once, each with two model calls of 1 s. The floor is therefore 2 s.

.venv/bin/python -m benchmarks.at_once
"""

import asyncio
import statistics
import sys
import time

from benchmarks.rig import heddled_with_model

CONVERSATIONS = 200
RUNS = 3
TARGET_S = 4


async def burst(caller):
    began = time.perf_counter()
    await asyncio.gather(*(caller.turn() for _ in range(CONVERSATIONS)))
    return time.perf_counter() - began


def main():
    cold, warm = [], []
    for _ in range(RUNS):
        with heddled_with_model(delay=1) as caller:
            cold.append(asyncio.run(burst(caller)))
            warm.append(asyncio.run(burst(caller)))
    for name, times in (("straight after start", cold), ("once warm", warm)):
        each = ", ".join(f"{seconds:.2f}" for seconds in times)
        print(f"{CONVERSATIONS} at once, {name}: median {statistics.median(times):.2f} s ({each})")
    return max(statistics.median(cold), statistics.median(warm)) < TARGET_S


if __name__ == "__main__":
    sys.exit(0 if main() else 1)
