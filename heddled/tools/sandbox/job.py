"""What a sandboxed process is told. Heddled's source is not there, so its part is sent along."""

import json
from dataclasses import asdict, dataclass, field
from functools import cache
from pathlib import Path

from heddled.record.calls import Json

# Each after those that it imports.
_MODULES = (
    *("worker.wire", "worker.plain", "worker.pinned", "worker.main"),
    *("sandbox.inside.kernel", "sandbox.inside.landlock", "sandbox.inside.seccomp"),
    *("sandbox.inside.confining", "sandbox.inside.main"),
)
_START = """\
import json, sys
job = json.loads(sys.stdin.buffer.read())
for name, source in job.pop("runtime"):
    module = sys.modules[name] = type(sys)(name)
    exec(compile(source, name, "exec"), vars(module))
module.main(job)
"""
# -I: nothing from the environment or the folder. -u: output outlives a kill. -B: no caches.
ARGUMENTS = ("-I", "-u", "-B", "-X", "utf8", "-c", _START)


@dataclass(frozen=True)
class Limits:
    memory_mb: int = 500
    cpu_s: int = 30
    time_s: float = 300  # whatever the action's own `timeout_s`
    file_mb: int = 50
    disk_mb: int = 1000
    at_once: int = 4


@dataclass(frozen=True)
class Job:
    files: list[tuple[str, str]]  # the path and text of each, the handler's first
    args: Json
    ctx: dict[str, str | None]
    limits: Limits


@dataclass(frozen=True)
class Place:
    """Paths as the process will see them."""

    folder: str | None  # None: it works in `scratch`
    scratch: str | None  # None: it makes one and removes it
    strict: bool  # whether it must refuse to run without its filter of system calls
    libraries: dict[str, str] = field(default_factory=dict)
    paths: dict[str, list[str]] | None = None  # for Landlock


def message(job: Job, place: Place) -> bytes:
    told = {**vars(job), **vars(place), "limits": asdict(job.limits), "runtime": _runtime()}
    return json.dumps(told).encode()


@cache
def _runtime() -> tuple[tuple[str, str], ...]:
    tools = Path(__file__).parents[1]
    return tuple(
        (f"heddled.tools.{name}", (tools / f"{name.replace('.', '/')}.py").read_text("utf-8"))
        for name in _MODULES
    )
