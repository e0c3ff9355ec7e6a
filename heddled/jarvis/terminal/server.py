"""The command server behind the terminal. It runs where Heddled is not, so it stands alone.

One connection is one command: a line of JSON comes in, and lines of JSON go out until one holds
`status`. Hanging up stops the command. The server remembers nothing between commands.

    python3 -I server.py FOLDER SOCKET    (a path, or the number of a socket that listens already)
"""

import base64
import ctypes
import json
import os
import resource
import select
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
import traceback
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path
from typing import IO, Any

MAX_REQUEST_BYTES = 16_000_000
AT_ONCE = 16
TICK_S = 0.05
_SET_DUMPABLE, _SET_CHILD_SUBREAPER = 4, 36
# The shell says where it ended up on a descriptor of its own, which no output can be taken for.
_SHELL = 'trap "pwd 2>/dev/null >&$2" EXIT; __typed=$1; set --; eval "$__typed"'

Request = dict[str, Any]


def descendants(spare: Collection[int] = ()) -> dict[int, int]:
    """Each process below this one, with the bytes of memory that it holds."""
    children: dict[int, list[tuple[int, int]]] = {}
    for stat in Path("/proc").glob("[0-9]*"):
        with suppress(OSError, IndexError):  # It has ended meanwhile.
            fields = (stat / "stat").read_bytes().rpartition(b")")[2].split()
            held = int(fields[21]) * resource.getpagesize()
            children.setdefault(int(fields[1]), []).append((int(stat.name), held))
    found, parents = {}, [os.getpid()]
    while parents:
        for pid, held in children.pop(parents.pop(), ()):
            if pid not in spare:
                found[pid] = held
                parents.append(pid)
    return found


def end_descendants(spare: Collection[int] = ()) -> None:
    while found := descendants(spare):
        # All are frozen before any dies, so that none can fork into the room that this makes.
        for number in (signal.SIGSTOP, signal.SIGKILL):
            for pid in found:
                with suppress(ProcessLookupError):
                    os.kill(pid, number)
        for pid in found:
            with suppress(ChildProcessError):
                os.waitpid(pid, os.WNOHANG)
        time.sleep(0.005)


def adopt_orphans() -> None:
    """What detaches itself then stays below this process, where it can be found."""
    ctypes.CDLL(None).prctl(_SET_CHILD_SUBREAPER, 1, 0, 0, 0)


class Command:
    """Lives in a process of its own, above everything that the command starts."""

    def __init__(self, peer: socket.socket, request: Request, folder: str) -> None:
        self._peer, self._request, self._folder = peer, request, folder
        self._streams: dict[IO[bytes], str] = {}
        self._printed = 0

    def run(self) -> Request:
        adopt_orphans()
        with tempfile.TemporaryFile() as stdin:
            stdin.write(base64.b64decode(self._request.get("stdin", "")))
            stdin.seek(0)
            where, tell = os.pipe()
            child = self._start(stdin, os.dup2(tell, 200))
        try:
            passed = self._watch(child)
            status = child.poll() or 0
        finally:
            end_descendants()
        while not passed and self._streams:
            passed = self._relay(list(self._streams))
        cwd = os.read(where, 4096) if select.select([where], [], [], 0)[0] else b""
        return {
            "status": 128 - status if status < 0 else status,
            "cwd": cwd.decode(errors="replace").removesuffix("\n"),
            "passed": passed,
        }

    def _start(self, stdin: IO[bytes], tell: int) -> "subprocess.Popen[bytes]":
        argv, cwd = self._request.get("argv"), self._request.get("cwd") or self._folder
        if not (Path(cwd).is_dir() and os.access(cwd, os.X_OK)):
            raise FileNotFoundError(cwd)
        shell = shutil.which("bash") or "sh"
        child = subprocess.Popen(
            argv or [shell, "-c", _SHELL, Path(shell).name, self._request["command"], str(tell)],
            stdin=stdin,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE if argv else subprocess.STDOUT,
            cwd=cwd,
            env={
                "PATH": os.environ.get("PATH", "/usr/local/bin:/usr/bin:/bin"),
                "PYTHONPATH": os.environ.get("PYTHONPATH", ""),
                "HOME": self._folder,
                "PWD": cwd,
                "LANG": "C.UTF-8",
                "TERM": "dumb",
                "PYTHONUNBUFFERED": "1",
            },
            pass_fds=[tell],
            start_new_session=True,
            preexec_fn=self._limit,
        )
        pipes = ((child.stdout, "out"), (child.stderr, "err"))
        self._streams = {pipe: name for pipe, name in pipes if pipe}
        return child

    def _limit(self) -> None:
        os.nice(10)  # Conversations come first.
        limits = self._request["limits"]
        for kind, most in (
            (resource.RLIMIT_DATA, limits["memory_bytes"]),
            (resource.RLIMIT_FSIZE, limits["file_bytes"]),
            # The kernel counts threads and other commands too, so its limit is the looser one.
            (resource.RLIMIT_NPROC, limits["processes"] * 4),
            (resource.RLIMIT_CORE, 0),
        ):
            with suppress(ValueError):  # It is lower already.
                resource.setrlimit(kind, (most, most))

    def _watch(self, child: "subprocess.Popen[bytes]") -> str:
        """Until the command ends. Names the limit that it passed, if it did."""
        limits, look_at = self._request["limits"], 0.0
        deadline = time.monotonic() + self._request["seconds"]
        while child.poll() is None:
            time.sleep(0.01)  # Many small writes then travel as one message.
            wait = TICK_S if self._streams else 0
            watched: list[Any] = [self._peer, *self._streams]
            ready = select.select(watched, [], [], wait)[0]
            if self._peer in ready:
                return "stop"
            if passed := self._relay(ready):
                return passed
            if (now := time.monotonic()) > deadline:
                return "time"
            if now > look_at:
                look_at, found = now + TICK_S, descendants()
                if len(found) > limits["processes"]:
                    return "processes"
                if sum(found.values()) > limits["memory_bytes"]:
                    return "memory"
        return ""

    def _relay(self, ready: list[Any]) -> str:
        for pipe in ready:
            if chunk := os.read(pipe.fileno(), 32_768):
                self._printed += len(chunk)
                if self._printed > self._request["limits"]["output_bytes"]:
                    return "output"
                say(self._peer, {self._streams[pipe]: base64.b64encode(chunk).decode()})
            else:
                del self._streams[pipe]
        return ""


def say(peer: socket.socket, message: Request) -> None:
    peer.sendall(json.dumps(message).encode() + b"\n")


def answer(peer: socket.socket, folder: str) -> None:
    peer.settimeout(30)
    request = json.loads(peer.makefile("rb").readline(MAX_REQUEST_BYTES))
    if "limits" not in request:  # It only asks whether anybody is here.
        routes = Path("/proc/net/route").read_text().splitlines()[1:]
        say(peer, {"status": 0, "cwd": folder, "network": bool(routes)})
        return
    try:
        say(peer, Command(peer, request, folder).run())
    except OSError as error:
        gone = error.args == (request.get("cwd"),)
        reason = base64.b64encode(b"" if gone else f"{error}\n".encode(errors="replace")).decode()
        say(peer, {"err": reason, "status": 127, "cwd": folder, "passed": "folder" * gone})


def listen(path: Path) -> socket.socket:
    """Whatever a command left in the socket's place makes way."""
    with suppress(PermissionError):
        path.parent.chmod(0o755)
    shutil.rmtree(path, ignore_errors=True)
    path.unlink(missing_ok=True)
    listener = socket.socket(socket.AF_UNIX)
    listener.bind(str(path))
    listener.listen()
    return listener


def identity(path: Path) -> tuple[int, int] | None:
    with suppress(OSError):
        return path.lstat().st_ino, path.lstat().st_ctime_ns
    return None


def fork_for(peer: socket.socket, listener: socket.socket, folder: str) -> int:
    if pid := os.fork():
        return pid
    try:
        listener.close()
        answer(peer, folder)
    except (OSError, ValueError):
        traceback.print_exc(limit=0)
    finally:
        os._exit(0)


def reap(serving: set[int]) -> None:
    """A command can kill or freeze the process that watches it. Then it ends here."""
    for pid in list(serving):
        changed, status = os.waitpid(pid, os.WNOHANG | os.WUNTRACED)
        if changed:
            serving.remove(pid)
            if status:
                end_descendants(spare=serving)


def close_inherited(but: int) -> None:
    """No sandbox takes back a file or socket that came open, and uvloop closes none for a child."""
    os.closerange(3, but)
    os.closerange(max(3, but + 1), 1 << 20)


def main(folder: str, place: str) -> None:
    # As process 1, with no handler and not dumpable, it takes no signal or debugger from inside.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    ctypes.CDLL(None).prctl(_SET_DUMPABLE, 0, 0, 0, 0)
    adopt_orphans()
    close_inherited(but=int(place) if place.isdigit() else 0)
    path = None if place.isdigit() else Path(place)
    if path:
        os.umask(0o002)  # In a container Heddled is another user, in the files' group.
    listener = listen(path) if path else socket.socket(fileno=int(place))
    mine = path and identity(path)
    serving: set[int] = set()
    while True:
        wanted = [listener] if len(serving) < AT_ONCE else []
        if select.select(wanted, [], [], TICK_S if serving else None)[0]:
            with suppress(OSError), listener.accept()[0] as peer:
                serving.add(fork_for(peer, listener, folder))
        reap(serving)
        if path and identity(path) != mine:
            listener.close()
            listener, mine = listen(path), identity(path)


if __name__ == "__main__":
    main(*sys.argv[1:])
