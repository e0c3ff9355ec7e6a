"""Which protection is used, and what happens with none."""

import asyncio
import sys
from pathlib import Path
from subprocess import PIPE

import pytest

from heddled.definitions.settings import Settings
from heddled.record.errors import Unavailable
from heddled.tools.sandbox import Sandbox, bubblewrap, needs

pytestmark = pytest.mark.anyio

ACCEPTED = {"jarvis_bare_python": "yes"}
WRITING = "import os\ndef handle(args, ctx):\n    os.mkdir('ran')\n    return dict(os.environ)"


@pytest.fixture
def ways():
    return ["container"]


@pytest.fixture
def sandbox(home, ways):
    return Sandbox(home, ways=ways)


def stand_in_container(around):
    async def run_apart(argv, stdin, timeout_s):
        command = [*around, needs.interpreter(), *argv[1:]]
        child = await asyncio.create_subprocess_exec(*command, stdin=PIPE, stdout=PIPE, stderr=PIPE)
        out, err = await child.communicate(stdin)
        return child.returncode, out, err

    return run_apart


async def test_with_no_sandbox_it_refuses_until_an_admin_accepts(code, sandbox, bench):
    refused = await code(WRITING)
    assert refused.error == (await sandbox.protection(Settings())).sentence
    assert "has no sandbox" in refused.error and refused.surely_not_done
    assert not (bench / "ran").exists()
    assert (await code(WRITING, stored=ACCEPTED)).result == {}
    assert (bench / "ran").exists()


@pytest.mark.parametrize("ways", [["bubblewrap", "landlock"]])
async def test_a_bubblewrap_that_cannot_start_or_does_not_hold_is_passed_over(
    home, ways, tmp_path, monkeypatch
):
    monkeypatch.setenv("PATH", str(tmp_path))
    for script, fault in [
        ("echo 'No permission to make a namespace' >&2; exit 1", "No permission to make"),
        ('while [ "$1" != -- ]; do shift; done; shift; exec "$@"', "Heddled's data"),
    ]:
        (tmp_path / "bwrap").write_text(f"#!/bin/sh\ncd {tmp_path}\n{script}\n")
        (tmp_path / "bwrap").chmod(0o755)
        sandbox = Sandbox(home, ways=ways)
        assert (await sandbox.protection(Settings(stored=ACCEPTED))).kind != "bubblewrap"
        assert fault in sandbox.faults["bubblewrap"]
    assert list(home.database.parent.iterdir()) == []


async def test_a_container_is_used_while_it_runs(code, sandbox, bench):
    async def stopped(*_):
        raise Unavailable("The terminal is not running.")

    if not bubblewrap.installed():
        pytest.skip("bubblewrap stands in for the container")
    sandbox.elsewhere = stopped
    assert (await sandbox.protection(Settings())).kind == "none"
    sandbox.elsewhere = stand_in_container(bubblewrap.command(bench))
    assert (await sandbox.protection(Settings())).kind == "container"
    assert (await code(WRITING)).result == {}
    assert [path.name for path in bench.iterdir()] == ["ran"]
    sandbox.elsewhere = stopped
    assert (await code(WRITING)).error == "The terminal is not running."
    assert (await sandbox.protection(Settings())).kind == "none"


@pytest.mark.skipif(not bubblewrap.installed(), reason="bubblewrap stands in for the container")
async def test_a_containers_network_is_not_its_pythons(code, sandbox, bench, far):
    sandbox.elsewhere = stand_in_container(bubblewrap.command(bench, network=True))
    connect = f"socket.socket().connect(('127.0.0.1', {far.port}))"
    outcome = await code(f"import socket\ndef handle(args, ctx):\n    {connect}")
    assert "Operation not permitted" in outcome.error


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux has these sandboxes")
def test_a_home_among_the_systems_files_stays_hidden(tmp_path):
    for name in ("lib/a.so", "lib/app/home/data/key", "lib/app/other"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    shown = needs.without(tmp_path / "lib", [tmp_path / "lib/app/home"])
    assert sorted(shown) == [tmp_path / "lib/a.so", tmp_path / "lib/app/other"]
    # A folder of the standard library plays the home that was put under /usr.
    inner = Path(asyncio.__file__).resolve().parent
    assert f"--tmpfs {inner} " in " ".join(bubblewrap.command(None, hidden=[inner]))
