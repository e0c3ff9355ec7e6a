"""The first part of a sheet of 100,000 rows by 10 columns, and a chat while the last is read.

scripts/benchmark reading
"""

import asyncio
import os
import statistics
import subprocess
import sys
import tempfile
import time
import zipfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from heddled.workspace.reading import read_parts
from heddled.workspace.reading.apart import read_apart
from heddled.workspace.tables import read_table
from tests.support.documents import office_file
from tests.support.heddled import ColdCommand
from tests.support.model_server import ModelServer, Say, Use

ROWS = 100_000
RUNS = 3
TARGET_S = 2
TARGET_MB = 200
TARGET_DELAY_S = 0.1
STYLES = '<styleSheet><cellXfs><xf/><xf numFmtId="4"/><xf numFmtId="14"/></cellXfs></styleSheet>'


def make_sheet(path):
    """As Excel saves it: 200,000 shared texts, amounts and dates. Streamed, to stay small."""
    book = '<workbook><sheets><sheet name="Orders" id="worksheet"/></sheets></workbook>'
    links = {"worksheet": "", "sharedStrings": "", "styles": STYLES}
    path.with_suffix(".zip").write_bytes(office_file("xl", book, **links))
    with (
        zipfile.ZipFile(path.with_suffix(".zip")) as frame,
        zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive,
    ):
        for name in frame.namelist():
            with archive.open(name, "w") as part:
                pieces = {"xl/worksheet.xml": cells(), "xl/sharedStrings.xml": texts()}.get(name)
                part.writelines(map(str.encode, pieces) if pieces else [frame.read(name)])


def cells():
    yield '<worksheet xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main"><sheetData>'
    for n in range(1, ROWS + 1):
        values = [("", n), (' t="s"', n * 2 - 2), (' t="s"', n * 2 - 1), (' s="1"', n / 100)]
        values += [(' s="2"', 46_000 + n % 365), *(("", n * k % 977) for k in range(2, 7))]
        placed = zip("ABCDEFGHIJ", values, strict=True)
        row = "".join(f'<c r="{at}{n}"{kind}><v>{value}</v></c>' for at, (kind, value) in placed)
        yield f'<row r="{n}">{row}</row>'
    yield "</sheetData></worksheet>"


def texts():
    yield "<sst>"
    yield from (f"<si><t>Customer {n}</t></si>" for n in range(ROWS * 2))
    yield "</sst>"


def timed(work):
    began = time.perf_counter()
    work()
    return time.perf_counter() - began


def peak_mb(path):
    """Of `heddled read`. The system counts this process's size at the start too, if larger."""
    command = [sys.executable, "-m", "heddled", "read", str(path)]
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0
    return usage.ru_maxrss / (10**6 if sys.platform == "darwin" else 10**3)


def chat_times(command, model, offset):
    """Turns of one conversation after another: alone, and while another reads the last part."""

    def answer(body):
        last = body["messages"][-1]
        if last["role"] == "user" and "sheet" in str(last["content"]):
            return Use(("read_file", {"path": "orders.xlsx", "offset": offset}))
        return Say("Read to the end." if f"| {ROWS} |" in str(last["content"]) else "Hello.")

    def turn(text="Hello"):
        return api.post("/api/agents/helper/webhook", json={"text": text, "sync": True}).text

    model.respond(answer)
    _, api = command.serve(command("key", "add", "benchmark").stdout.strip())
    alone, meanwhile = [timed(turn) for _ in range(40)][10:], []
    with ThreadPoolExecutor() as pool:
        reading = pool.submit(turn, "Read the sheet")
        while not reading.done():
            meanwhile.append(timed(turn))
            time.sleep(0.1)
    assert "Read to the end." in reading.result(), reading.result()
    return alone, meanwhile


def main():
    with tempfile.TemporaryDirectory() as home, ModelServer() as model:
        command = ColdCommand(Path(home), SCRIPTED_BASE_URL=model.url)
        command.agent(model="scripted/one", workspace=True)
        path = Path(home, "work", "helper", "orders.xlsx")
        path.parent.mkdir(parents=True)
        make_sheet(path)
        memory, content = peak_mb(path), path.read_bytes()
        first = statistics.median(
            timed(lambda: asyncio.run(read_apart(content, path.name))) for _ in range(RUNS)
        )
        print(f"First part: median {first:.2f} s, at most {memory:.0f} MB")
        began = time.process_time()
        read_table(content, path.name)
        print(f"The whole sheet as a lookup file: {time.process_time() - began:.1f} s of processor")
        offset = max(part.next_offset or 0 for part in read_parts(content, path.name))
        try:
            alone, meanwhile = chat_times(command, model, offset)
        finally:
            command.close()
    for name, times in (("alone", alone), ("while the last part is read", meanwhile)):
        middle, worst = statistics.median(times) * 1000, max(times) * 1000
        print(f"A chat turn {name}: median {middle:.0f} ms, worst {worst:.0f} ms of {len(times)}")
    delay = statistics.median(meanwhile) - statistics.median(alone)
    return first < TARGET_S and memory < TARGET_MB and delay < TARGET_DELAY_S


if __name__ == "__main__":
    sys.exit(0 if main() else 1)
