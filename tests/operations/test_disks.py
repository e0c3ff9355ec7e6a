"""A data folder that is missing or someone else's, and a disk that is full."""

import shutil
import sys
import tempfile
from pathlib import Path

import pytest

from tests.support.heddled import Command
from tests.support.kit import order, pay, payments, ruled
from tests.support.processes import run_module

pytestmark = [
    pytest.mark.sqlite_only,
    pytest.mark.skipif(sys.platform != "linux", reason="it needs Linux's users and limits"),
]


@pytest.fixture
def home():
    """Not under pytest's own folder, which nobody else may enter."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder).chmod(0o755)
        yield Command(Path(folder))
        Path(folder).chmod(0o755)


def refused(home, *arguments):
    done = run_module("tests.support.as_nobody", arguments, home.environ)
    assert done.returncode == 1
    return (done.stdout + done.stderr).strip()


@pytest.mark.parametrize("shut", ["data", "data/heddled.db"])
def test_one_line_names_a_data_folder_that_is_someone_elses(home, shut):
    home("init")
    (home.root / "data").chmod(0o777)
    (home.root / shut).chmod(0)

    [line] = refused(home, "serve").splitlines()

    assert str(home.root / shut) in line
    assert "chown" in line
    assert line.partition(". ")[2] in refused(home, "doctor")


def test_a_missing_data_folder_is_made_or_named(home):
    assert "Starting a new record" in home("sessions").stderr
    shutil.rmtree(home.root / "data")
    home.root.chmod(0o555)

    [line] = refused(home, "serve").splitlines()

    assert f"{home.root / 'data'} is missing" in line
    assert "HEDDLED_ROOT" in line


def test_a_full_disk_refuses_new_work_and_loses_none(command, far):
    import resource

    def limit_files_to(size):
        resource.prlimit(server.pid, resource.RLIMIT_FSIZE, (size, resource.RLIM_INFINITY))

    ruled(command, far)
    server, api = command.serve(command.add_admin())
    far.hold()
    accepted = [api.send_message(order(pay(5)))]
    far.wait_for(1)
    limit_files_to((command.root / "data/heddled.db-wal").stat().st_size + 300_000)
    while (sent := api.post("/api/agents/helper/webhook", json={"text": "Hi"})).is_success:
        accepted.append(sent.json())
        assert len(accepted) < 200
    limit_files_to(20_000)  # room for the log alone
    far.release()

    assert sent.status_code == 503
    assert "space" in sent.json()["error"]
    assert api.get("/api/health").status_code == 503
    assert len(api.get("/api/sessions?limit=1000").json()) == len(accepted)

    limit_files_to(resource.RLIM_INFINITY)

    assert api.get("/api/health").status_code == 200
    assert {api.finished(each)["status"] for each in accepted} == {"completed"}
    assert api.outcomes(accepted[0]["session_id"])[0]["status"] == "ok"
    assert len(payments(far)) == 1
    assert api.ask("And now?")["status"] == "completed"
    assert (command.root / "stderr.log").stat().st_size < 20_000
