"""Two ways to run a module as `python -m` does, in a process of its own."""

import multiprocessing
import os
import runpy
import subprocess
import sys
import tempfile
from pathlib import Path

_FORKS = multiprocessing.get_context("forkserver")
_FORKS.set_forkserver_preload(
    [
        *(__name__, "heddled.cli", "heddled.app", "heddled.web.site", "heddled.web.server"),
        *("heddled.web.api", "heddled.web.console", "heddled.net.connections"),
        *("aiohttp", "alembic.command", "jsonschema", "sqlalchemy.dialects.sqlite"),
    ]
)


class Cold(subprocess.Popen):
    """In a new interpreter. Standard output is a pipe, and the other two are files."""

    def __init__(self, module, arguments, environ, stderr, stdin=os.devnull):
        with Path(stdin).open("rb") as typed, Path(stderr).open("ab") as errors:
            streams = {"stdin": typed, "stdout": subprocess.PIPE, "stderr": errors}
            line = [sys.executable, "-m", module, *map(str, arguments)]
            super().__init__(line, env=environ, encoding="utf-8", **streams)

    def __exit__(self, *failure):
        self.kill()
        super().__exit__(*failure)


class Forked:
    """The same with Heddled already imported, which takes ten times as long as most commands."""

    def __init__(self, module, arguments, environ, stderr, stdin=os.devnull):
        self.args = [module, *map(str, arguments)]
        reading, writing = _FORKS.Pipe(duplex=False)
        with reading, writing:
            given = (self.args, environ, stdin, writing, stderr)
            self._process = _FORKS.Process(target=_become, args=given)
            self._process.start()
            self.stdout = os.fdopen(os.dup(reading.fileno()), encoding="utf-8")
        self.pid = self._process.pid

    @property
    def returncode(self):
        return self._process.exitcode

    def poll(self):
        return self.returncode

    def wait(self, timeout=None):
        self._process.join(timeout)
        if self.returncode is None:
            raise subprocess.TimeoutExpired(self.args, timeout)
        return self.returncode

    def send_signal(self, number):
        if self.returncode is None:
            os.kill(self.pid, number)

    def terminate(self):
        self._process.terminate()

    def kill(self):
        self._process.kill()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.kill()
        self.wait()
        self.stdout.close()


def run_module(module, arguments, environ, stdin="", launch=Forked):
    with tempfile.TemporaryDirectory() as folder:
        typed, errors = Path(folder, "in"), Path(folder, "errors")
        typed.write_bytes(stdin.encode())
        with launch(module, arguments, environ, errors, typed) as process:
            output, code = process.stdout.read(), process.wait()
        return subprocess.CompletedProcess(process.args, code, output, errors.read_text("utf-8"))


def _become(line, environ, stdin, stdout, stderr):
    os.environ.clear()
    os.environ.update(environ)
    with Path(stdin).open("rb") as typed, stdout, Path(stderr).open("ab") as errors:
        for number, stream in enumerate((typed, stdout, errors)):
            os.dup2(stream.fileno(), number)
    # Buffered as they are on a pipe, so that a line that is not flushed does not arrive.
    sys.stdin = os.fdopen(0, encoding="utf-8", closefd=False)
    sys.stdout = os.fdopen(1, "w", encoding="utf-8", closefd=False)
    sys.stderr = os.fdopen(2, "w", buffering=1, encoding="utf-8", closefd=False)
    sys.argv = line
    runpy.run_module(line[0], run_name="__main__", alter_sys=True)
