import subprocess
import sys

import pytest


@pytest.mark.sqlite_only
def test_the_ledger_is_right_after_kills_and_a_failing_model(pytestconfig):
    turns, kills, seed = "120", "2", "1"
    run = subprocess.run(
        [sys.executable, "-m", "benchmarks.torture", turns, kills, seed],
        cwd=pytestconfig.rootpath,
        capture_output=True,
        text=True,
    )
    assert run.returncode == 0, run.stdout + run.stderr
    assert "invoices paid twice: 0" in run.stdout
