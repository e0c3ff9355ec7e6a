"""Finds out whether a way really holds, by running a handler that looks for what was planted."""

import os
import socket
import tempfile
from collections.abc import Awaitable, Callable
from pathlib import Path

from heddled.definitions.home import Home
from heddled.net.errors import NoAnswer
from heddled.tools.sandbox.job import Job, Limits
from heddled.tools.sandbox.replies import read_reply
from heddled.tools.sandbox.running import Ended, Output

_HANDLER = """
import os, socket

def works(action, *arguments):
    try:
        return action(*arguments)
    except OSError:
        return None

def connect(port):
    with socket.socket() as line:
        line.settimeout(1)
        line.connect(("127.0.0.1", port))

def handle(args, ctx):
    with open("own", "w") as own:
        own.write("It can work in its folder.")
    works(os.chmod, args["canary"], 0o400)
    works(connect, args["port"])
    if (child := works(os.fork)) == 0:
        os._exit(0)
    seen = [name for name, path in args["files"].items() if works(open, path)]
    return seen + ["new processes"] * bool(child)
"""
_NO_CONVERSATION = dict.fromkeys(("idempotency_key", "session_id", "agent", "channel", "caller"))


async def find_fault(run: Callable[[Job, Output], Awaitable[Ended]], home: Home) -> str | None:
    """Why this way cannot be used, as a clause; None if it holds."""
    home.database.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with (
        tempfile.NamedTemporaryFile(dir=home.database.parent, prefix=".canary-") as canary,
        socket.create_server(("127.0.0.1", 0)) as listener,
    ):
        mode = os.fstat(canary.fileno()).st_mode
        files = {"Heddled's data": canary.name, "Heddled's source": str(Path(__file__))}
        args = {"canary": canary.name, "files": files, "port": listener.getsockname()[1]}
        job, printed = Job([("probe.py", _HANDLER)], args, _NO_CONVERSATION, Limits()), bytearray()
        ended = await run(job, printed.extend)
        try:
            reply = read_reply(ended, job.limits)
        except NoAnswer:
            last_words = printed.decode(errors="replace").strip().rpartition("\n")[2]
            return f"it could not start ({last_words or f'status {ended.status}'})"
        if reply.error is not None:
            return reply.error
        reached = list(reply.result)
        reached += ["the modes of files"] * (os.fstat(canary.fileno()).st_mode != mode)
        reached += ["this machine's ports"] * _was_called(listener)
    return f"it did not keep code from {' or '.join(reached)}" if reached else None


def _was_called(listener: socket.socket) -> bool:
    listener.setblocking(False)
    try:
        listener.accept()[0].close()
    except BlockingIOError:
        return False
    return True
