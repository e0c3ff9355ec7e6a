"""What each release stored opens in this one, whole, and its work goes on."""

import hmac
import shutil

import pytest

from heddled.turns import context
from tests.releases.make_home import HOMES, IBAN, SECRET, payment
from tests.support.browser import Forms, words
from tests.support.clock import START, FakeClock
from tests.support.heddled import PASSWORD, Heddled
from tests.support.pages import every_page
from tests.support.releasing import Owner

pytestmark = pytest.mark.sqlite_only

AN_HOUR_LATER = START + 3_600_000
UNTIL_MONDAY_S = 3 * 86_400 - 3 * 3600


@pytest.fixture(params=sorted(HOMES.iterdir()), ids=lambda kept: kept.name)
def kept(request):
    return request.param


@pytest.fixture
def opened(kept, tmp_path):
    shutil.copytree(kept / "home", tmp_path, dirs_exist_ok=True)
    with Heddled(tmp_path, clock=FakeClock(AN_HOUR_LATER), claimed=False) as heddled:
        yield heddled


def approve_what_waits(heddled):
    """It can sign only with the secret and the sealed account number, so both have opened."""
    approver = heddled.client(f"approver:{PASSWORD}")
    [waiting] = approver.approvals()
    assert waiting["arguments"]["invoice"] == "F-2"
    approver.decide(waiting).raise_for_status()
    heddled.api.wait_for(waiting["session_id"], "turn.completed")
    [result] = heddled.api.payloads(waiting["session_id"], "tool.result")
    signature = hmac.digest(SECRET.encode(), IBAN.encode(), "sha256").hex()[:16]
    assert result["outcome"]["result"] == {"signed": signature}


def test_the_waiting_payment_resumes_and_earlier_ones_still_count(opened, kept):
    shop = opened.client((kept / "shop.key").read_text())

    approve_what_waits(opened)

    assert "€480.00 of €500" in shop.ask(payment("F-3", 21), "payables")["reply"]
    assert "only once" in shop.ask(payment("F-1", 1), "payables")["reply"]
    assert "signed" in shop.ask(payment("F-4", 20), "payables")["reply"]
    assert opened.files_holding(IBAN) == opened.files_holding(SECRET) == []


def test_the_published_version_still_runs_and_keeps_its_schedule(opened):
    [earlier, *_] = opened.api.get("/api/sessions").json()
    published = opened.api.events(earlier["id"])[0]["agent_version"]
    assert published != opened.services.catalogue.version("payables").id

    def scheduled():
        return opened.api.get("/api/sessions?channel=schedule").json()

    opened.skip(UNTIL_MONDAY_S)
    opened.skip_until(scheduled, 1)

    [fired] = scheduled()
    assert opened.api.events(fired["id"])[0]["agent_version"] == published


def test_the_saved_test_passes_and_every_page_opens(opened):
    assert Owner(opened).failure("payables") is None

    forms = Forms(opened).sign_in()
    assert "/agents/payables" in every_page(forms)
    assert "Finds a supplier" in words(forms.get("/tests"))


def test_what_the_model_was_sent_can_be_made_again(opened):
    """It is not stored. Whoever rewords the prompt must keep the old words for old turns."""
    prompts = [
        Owner(opened).read(context.recall, opened.services.engine, session["id"], built["seq"])
        for session in opened.api.get("/api/sessions").json()
        for built in opened.api.events(session["id"], "context.built")
    ]

    assert len(prompts) == 5
    assert all(prompt.system.startswith("You pay invoices.\n") for prompt in prompts)


def test_the_files_and_the_record_are_whole(kept, command):
    shutil.copytree(kept / "home", command.root, dirs_exist_ok=True)

    assert "1 assistant" in command("check").stdout
    assert "3 conversations" in command("verify").stdout


def test_the_backup_restores_and_resumes(kept, command):
    command("restore", kept / "backup.tar.gz")

    with Heddled(command.root, clock=FakeClock(AN_HOUR_LATER), claimed=False) as heddled:
        approve_what_waits(heddled)
    assert (command.root / "work/payables/notes.txt").read_text() == "Pay on Fridays.\n"


def test_the_exported_assistant_imports_with_its_test(kept, command):
    command("import", kept / "payables.heddled.zip")

    assert "1 passed" in command("test", "run", "payables").stdout
