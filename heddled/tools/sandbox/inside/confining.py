"""What the process does to itself before it runs any of the handler's code."""

import os
import sys
from contextlib import suppress
from typing import Any

_MAX_OPEN_FILES = 64  # Each may be a pipe, whose buffer is memory that no other limit counts.


def confine(job: dict[str, Any]) -> None:
    """Raises OSError if a `strict` job cannot have all of it. Others get what there is."""
    os.environ.clear()
    for step in (_limit, _restrict):
        with suppress(*(() if job["strict"] else (OSError, ImportError))):
            step(job)


def _limit(job: dict[str, Any]) -> None:
    import resource

    os.nice(5)  # A handler that loops must not take the processor from Heddled.
    limits = job["limits"]
    for kind, soft, hard in (
        # The first second brings a signal that says why; the next, one that cannot be ignored.
        (resource.RLIMIT_CPU, limits["cpu_s"], limits["cpu_s"] + 1),
        (resource.RLIMIT_CORE, 0, 0),
        (resource.RLIMIT_NOFILE, _MAX_OPEN_FILES, _MAX_OPEN_FILES),
        (resource.RLIMIT_FSIZE, limits["file_mb"] * 10**6, limits["file_mb"] * 10**6),
        (resource.RLIMIT_AS, limits["memory_mb"] * 10**6, limits["memory_mb"] * 10**6),
    ):
        if (ceiling := resource.getrlimit(kind)[1]) != resource.RLIM_INFINITY:
            soft, hard = min(soft, ceiling), min(hard, ceiling)
        try:
            resource.setrlimit(kind, (soft, hard))
        except ValueError as error:  # macOS has no limit on memory
            raise OSError(f"a limit could not be set ({error})") from error


def _restrict(job: dict[str, Any]) -> None:
    if sys.platform != "linux":
        raise OSError("it needs Linux")
    from heddled.tools.sandbox.inside.kernel import give_up_privileges
    from heddled.tools.sandbox.inside.landlock import keep_to
    from heddled.tools.sandbox.inside.seccomp import Filter

    give_up_privileges()
    calls = Filter()
    if job["paths"]:
        keep_to(job["paths"])
    calls.enforce()
