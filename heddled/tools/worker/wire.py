"""The worker's end of its pipes: a line of JSON for each message, and all output on the side."""

import json
import os
import signal
import sys
import threading
from _queue import SimpleQueue
from contextlib import suppress
from typing import Any

# One byte, so that no read can split it, and one that UTF-8 never uses.
END_OF_OUTPUT = b"\xff"
# Well over what is kept of a result, since Heddled scrubs it before it makes the final cut.
MAX_RESULT_CHARACTERS = 2_000_000
MAX_MESSAGE_BYTES = 16 * MAX_RESULT_CHARACTERS


class Wire:
    def __init__(self) -> None:
        """Moves the pipes out of the handler's way: its input is empty, and its output is logs."""
        self._in = os.fdopen(os.dup(0), "rb")
        self._out = os.fdopen(os.dup(1), "wb")
        self._output = os.fdopen(os.dup(2), "wb")
        with open(os.devnull, "rb") as nothing:  # noqa: PTH123 - pathlib is slow to import
            os.dup2(nothing.fileno(), 0)
        os.dup2(2, 1)
        self._inbox: SimpleQueue[Any] = SimpleQueue()
        self._turn = threading.Lock()
        threading.Thread(target=self._listen, daemon=True).start()

    def receive(self) -> Any:
        return self._inbox.get()

    def ask(self, message: Any) -> Any:
        with self._turn:
            self._send(message)
            return self.receive()

    def reply(self, message: Any) -> None:
        with self._turn:
            self._output.write(END_OF_OUTPUT)
            self._output.flush()
            self._send(message)

    def log(self, text: str) -> None:
        self._output.write(f"\n{text}\n".encode(errors="replace"))
        self._output.flush()

    def _send(self, message: Any) -> None:
        self._out.write(json.dumps(message).encode() + b"\n")
        self._out.flush()

    def _listen(self) -> None:
        try:
            for line in self._in:
                self._inbox.put(json.loads(line))
        finally:  # Heddled has gone.
            if sys.platform != "win32":
                os.killpg(0, signal.SIGKILL)
            os._exit(1)


def die_with_heddled(lifeline: int) -> None:
    """Has Linux kill this family when the lifeline closes.

    Elsewhere the listening thread does that, but it cannot while one long call into C, such as a
    regular expression, holds the interpreter.
    """
    if sys.platform == "linux":
        import fcntl

        with suppress(OSError):
            fcntl.fcntl(lifeline, fcntl.F_SETOWN, -os.getpgrp())
            fcntl.fcntl(lifeline, fcntl.F_SETSIG, signal.SIGKILL)
            fcntl.fcntl(lifeline, fcntl.F_SETFL, os.O_ASYNC)
