"""The process that does one piece of work on a file: a call comes in, and its outcome goes out."""

import os
import pickle
import sys
from contextlib import suppress

from heddled.record.errors import BadInput, TooLarge


def _limit_self(seconds: int, memory_bytes: int | None) -> None:
    if sys.platform == "win32":
        return
    import resource

    os.nice(5)  # Conversations come first.
    # The limit on processor time ends a child whose server was killed.
    limits = {resource.RLIMIT_CPU: seconds * 2, resource.RLIMIT_CORE: 0}
    limits |= {resource.RLIMIT_AS: memory_bytes} if memory_bytes else {}
    for kind, most in limits.items():
        with suppress(ValueError, OSError):  # It is lower already, or this system has none.
            resource.setrlimit(kind, (most, most))


def main() -> None:
    limits, call = pickle.load(sys.stdin.buffer)
    _limit_self(*limits)
    try:
        outcome = call()
    except (BadInput, TooLarge) as refusal:
        outcome = refusal
    pickle.dump(outcome, sys.stdout.buffer)


if __name__ == "__main__":
    main()
