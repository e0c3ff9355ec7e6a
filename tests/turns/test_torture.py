import subprocess
import sys
from collections import Counter
from types import SimpleNamespace

import pytest

from benchmarks.torture import CUSTOMER_CAP_A_TURN, DAY_CAP_A_TURN, Record, judge

TURNS = 10
PAID = ("tool.result", {"tool": "pay", "outcome": {"status": "ok", "error": None}})
ASKED = ("message.received", {"text": '{"invoice": "F-1"}'})
ENDED = ("turn.completed", {})
WHOLE = (ASKED, PAID, ENDED)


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


def missed(conversations=(WHOLE,), amounts=(5,)):
    """What the judge holds against one accepted order, which went to the first conversation."""
    run = SimpleNamespace(accepted={"F-1": {("0", "t")}}, approved=set(), wins=Counter())
    record = Record()
    for number, events in enumerate(conversations):
        rows = [{"type": kind, "payload": payload, "turn_id": "t"} for kind, payload in events]
        record.read({"id": str(number), "parent": None}, rows)
    ledger = [{"invoice": "F-1", "customer": "C0", "amount_eur": each} for each in amounts]
    return [target.name for target in judge(run, record, ledger, TURNS) if not target.met]


@pytest.mark.parametrize(
    ("fault", "named"),
    [
        ({"conversations": [], "amounts": []}, "turns without exactly one ending"),
        ({"conversations": [(ASKED, PAID)]}, "turns without exactly one ending"),
        ({"conversations": [(ASKED, ENDED)], "amounts": []}, "orders never tried"),
        ({"conversations": [WHOLE, (ASKED, ENDED)]}, "messages that became two turns"),
        (
            {"conversations": [(ASKED, PAID, ("error.raised", {"kind": "definition"}), ENDED)]},
            "orders ended by an error",
        ),
        ({"amounts": []}, "recorded as paid, and not in the ledger"),
        ({"amounts": [5, 5]}, "invoices paid twice"),
        ({"amounts": [101]}, "large payments without approval"),
        ({"amounts": [CUSTOMER_CAP_A_TURN * TURNS + 1]}, "euros paid to one customer"),
        ({"amounts": [DAY_CAP_A_TURN * TURNS + 1]}, "euros paid in all"),
    ],
)
def test_the_judge_notices(fault, named):
    assert not any(name.startswith(named) for name in missed())
    assert any(name.startswith(named) for name in missed(**fault))
