"""Every console page with 100,000 conversations on record. Each must answer within 150 ms.

scripts/benchmark pages

A month of real conversations is run first, and its rows are then copied until there are enough.
"""

import sqlite3
import statistics
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path

from heddled.record.clock import SystemClock
from heddled.store.search import SEQ_BITS
from tests.support.browser import Forms
from tests.support.clock import FakeClock
from tests.support.company import run_a_month
from tests.support.far_end import FarEnd
from tests.support.heddled import Heddled
from tests.support.model_server import ModelServer
from tests.support.pages import every_page

CONVERSATIONS = 100_000
LONG_TURNS = 200
WAITING = 60
TARGET_MS = 150
MONTH_MS = 30 * 86_400_000

SEARCHES = ("F-2231", "F-77777", "pay", "pay+example+paper", "nowhere")
FILTERS = ("status=error", "agent=billing_support", "channel=cli", "unsure=yes", "period=30")
# A viewer's lists leave out other people's chats.
NARROWED = ("/", "/activity", "/activity?q=pay", "/approvals")


def multiply(database, now):
    """Copies one finished payment, each time with an invoice number of its own to search for."""
    with closing(sqlite3.connect(database)) as db, db:
        model, first = db.execute(
            "SELECT id, (SELECT max(number) + 1 FROM sessions) FROM sessions "
            "WHERE agent = 'payables' AND status = 'completed' AND unsure = 0"
        ).fetchone()
        db.execute("CREATE TEMP TABLE copies (n INTEGER PRIMARY KEY, id, turn, at)")
        db.executemany(
            "INSERT INTO copies VALUES (?, ?, ?, ?)",
            (
                (n, f"s_{n:020}", f"t_{n:020}", now - MONTH_MS + n * MONTH_MS // CONVERSATIONS)
                for n in range(first, CONVERSATIONS)
            ),
        )
        changed = {
            "sessions": {"id": "c.id", "number": "c.n", "created_at": "c.at", "updated_at": "c.at"},
            "turns": {"id": "c.turn", "session_id": "c.id"},
            "events": {"session_id": "c.id", "turn_id": "c.turn", "ts": "c.at"},
        }
        for table, new in changed.items():
            names = [row[1] for row in db.execute(f"PRAGMA table_info({table})")]
            values = ", ".join(new.get(name, f'o."{name}"') for name in names)
            key = "id" if table == "sessions" else "session_id"
            copy = f"INSERT INTO {table} SELECT {values} FROM copies c CROSS JOIN {table} o"
            db.execute(f"{copy} WHERE o.{key} = ?", [model])
        texts = ("pay example paper", "pay_supplier example paper f-' || n || '", "that is done")
        db.execute(
            "INSERT INTO search (rowid, text) SELECT * FROM ("
            + " UNION ALL ".join(
                f"SELECT n << {SEQ_BITS} | {seq}, '{text}' FROM copies"
                for seq, text in enumerate(texts, 1)
            )
            + ") ORDER BY 1"
        )


def time_page(browser, path):
    """Medians in ms: on the clock, and of CPU in server and client, which a busy machine spares."""
    times, cpu = [], []
    for _ in range(5):
        began, spent = time.perf_counter(), time.process_time()
        response = browser.get(path).raise_for_status()
        times.append((time.perf_counter() - began) * 1000)
        cpu.append((time.process_time() - spent) * 1000)
    return statistics.median(times), statistics.median(cpu), len(response.content) // 1000


def main():
    clock = FakeClock(SystemClock().now() - MONTH_MS)
    with (
        tempfile.TemporaryDirectory() as home,
        ModelServer() as model,
        FarEnd() as far,
        Heddled(Path(home), {"SCRIPTED_BASE_URL": model.url}, clock) as heddled,
    ):
        run_a_month(heddled, model, far)
        heddled.skip(86_400)  # past today's cap
        long = heddled.api.ask("Is invoice F-2231 paid?", "billing_support")["session_id"]
        for _ in range(LONG_TURNS - 1):
            heddled.api.ask("Is invoice F-2230 paid?", "billing_support", session_id=long)
        for _ in range(WAITING):
            heddled.api.ask("Pay Example Paper €401", "payables")
        heddled.__exit__()
        multiply(Path(home) / "data/heddled.db", clock.now())
        heddled.__enter__()
        browser = Forms(heddled).sign_in()
        paths = [
            *every_page(browser),
            *(f"/activity?{query}" for query in (*FILTERS, *(f"q={q}" for q in SEARCHES))),
            *(f"/activity/{long}", f"/activity/{long}/steps", "/spending?days=90"),
        ]
        results = [(*time_page(browser, path), path) for path in dict.fromkeys(paths)]
        heddled.person("vera", "viewer")
        viewer = Forms(heddled).sign_in("vera")
        results += [(*time_page(viewer, path), f"{path} as a viewer") for path in NARROWED]
    results.sort()
    for ms, cpu, size, path in results:
        print(f"{ms:7.1f} ms {cpu:7.1f} ms of CPU {size:5} kB  {path}")
    print(f"{len(results)} pages, median {statistics.median(row[0] for row in results):.0f} ms")
    return results[-1][0] < TARGET_MS


if __name__ == "__main__":
    sys.exit(0 if main() else 1)
