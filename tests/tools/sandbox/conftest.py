import os
import textwrap

import pytest

from heddled.definitions.home import Home
from heddled.definitions.settings import Settings
from heddled.definitions.values import Python
from heddled.net.outbound import Outbound
from heddled.tools.sandbox import Sandbox
from heddled.tools.sandbox.job import Limits
from heddled.tools.toolbox import Toolbox


@pytest.fixture(params=["bubblewrap", "landlock"])
def way(request):
    return request.param


@pytest.fixture
def limits():
    return Limits()


@pytest.fixture
def home(tmp_path):
    home = Home(tmp_path / "home")
    home.make_folders()
    home.workbench.mkdir()
    return home


@pytest.fixture
def bench(home):
    return home.workbench


@pytest.fixture(scope="session")
def probed():
    return {}


@pytest.fixture
async def sandbox(home, way, limits, probed):
    sandbox = Sandbox(home, limits, [way])
    sandbox.faults = probed  # so that each way is probed once, not for every test
    if (await sandbox.protection(Settings())).kind != way:
        stop = pytest.fail if os.environ.get("HEDDLED_TEST_NO_SKIPS") else pytest.skip
        stop(f"{way} cannot be used here: {sandbox.faults.get(way)}")
    return sandbox


@pytest.fixture
async def toolbox(home, sandbox, bench):
    outbound = Outbound()
    toolbox = Toolbox(home, outbound, sandbox=sandbox, bench=bench)
    yield toolbox
    await toolbox.aclose()
    await outbound.aclose()


@pytest.fixture
def code(run, pin):
    """Runs a handler as one that came from Jarvis."""

    async def code(source, arguments=None, modules=None, **fields):
        beside = tuple(pin(f"tools/t/{name}.py", text) for name, text in (modules or {}).items())
        config = Python(pin("tools/t/handler.py", textwrap.dedent(source)), beside)
        return await run(config, arguments, from_jarvis=True, **fields)

    return code


@pytest.fixture
def succeeding(code):
    """Tries each statement in one process, and gives those that the system let through."""

    async def succeeding(statements, **names):
        source = """
            import fcntl, mmap, os, resource, signal, socket, sqlite3, subprocess, threading
            def handle(args, ctx):
                passed = []
                for statement in args["statements"]:
                    try:
                        exec(statement, {**globals(), **args["names"]})
                        passed.append(statement)
                    except (OSError, ValueError, RuntimeError, sqlite3.OperationalError):
                        pass
                return passed
        """
        names = {name: str(v) if isinstance(v, os.PathLike) else v for name, v in names.items()}
        outcome = await code(source, {"statements": statements, "names": names})
        assert outcome.status == "ok", outcome
        return outcome.result

    return succeeding
