"""A server under measurement, in a process of its own. The readings need Linux."""

import os
import resource
import sqlite3
import tempfile
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from subprocess import Popen

from benchmarks.load import Caller
from benchmarks.model import HOURS, Steady, model_service
from tests.support.heddled import ColdCommand


@dataclass
class Running:
    process: Popen
    caller: Caller
    database: Path | None = None
    command: ColdCommand | None = None

    def memory_mb(self, peak=False):
        lines = Path(f"/proc/{self.process.pid}/status").read_text().splitlines()
        line = next(at for at in lines if at.startswith("VmHWM" if peak else "VmRSS"))
        return int(line.split()[1]) * 1024 / 10**6

    def processor_s(self):
        fields = Path(f"/proc/{self.process.pid}/stat").read_text().rpartition(")")[2].split()
        return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")

    def stored_bytes(self):
        """The pages in use, indexes included."""
        if self.database is None:
            return 0
        with closing(sqlite3.connect(self.database)) as db:
            size, count, free = (
                db.execute(f"PRAGMA {name}").fetchone()[0]
                for name in ("page_size", "page_count", "freelist_count")
            )
        return size * (count - free)


@dataclass
class Target:
    name: str
    figure: float
    at_least: float = float("-inf")
    at_most: float = float("inf")

    @property
    def met(self):
        return self.at_least <= self.figure <= self.at_most


def report(targets):
    """Prints each as it comes, and returns the exit status."""
    missed = 0
    for each in targets:
        bound = (
            f"at most {each.at_most:g}"
            if each.at_most < float("inf")
            else f"at least {each.at_least:g}"
        )
        verdict = "met   " if each.met else "MISSED"
        print(f"{verdict} {each.name}: {round(each.figure, 2):g} ({bound})", flush=True)
        missed += not each.met
    return 1 if missed else 0


def allow_many_connections():
    _, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (min(hard, 20_000), hard))


@contextmanager
def home(model_url, **agent):
    """With the assistant `helper`, whose turn is two model calls and one action."""
    with (
        tempfile.TemporaryDirectory() as folder,
        closing(ColdCommand(Path(folder), SCRIPTED_BASE_URL=model_url)) as command,
    ):
        command.tool("hours", type="fixed", config={"value": HOURS})
        command.agent(model="scripted/one", tools=["hours"], **agent)
        yield command


def start(command, token):
    process, api = command.serve(token)
    api.close()
    return Running(
        process, Caller(api.base_url.port, token), command.root / "data/heddled.db", command
    )


@contextmanager
def heddled(model_url, **agent):
    """`heddled serve` on default settings, called with a key."""
    with home(model_url, **agent) as command:
        yield start(command, command("key", "add", "benchmark").stdout.strip())


@contextmanager
def heddled_with_model(delay, **agent):
    with model_service(Steady(delay)) as url, heddled(url, **agent) as running:
        yield running.caller
