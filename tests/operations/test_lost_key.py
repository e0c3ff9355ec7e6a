"""A database restored without its key."""

import pytest

from heddled.operations.backups.keeper import Keeper, is_under_way
from heddled.operations.backups.standing import standing
from tests.support.browser import Forms, words
from tests.support.far_end import FarEnd
from tests.support.heddled import Heddled
from tests.support.kit import order, pay, payments, ruled
from tests.support.unattended import Unattended

pytestmark = pytest.mark.sqlite_only  # PostgreSQL refuses to open under another key
IBAN = "NL91ABNA0417164300"
HEALTH = "/settings/health"


def lose_key(heddled):
    """Returns what puts it back."""
    file = heddled.root / "data/heddled.key"
    old = file.read_text()
    file.unlink()
    heddled.restart()

    def put_back():
        file.write_text(old)
        heddled.restart()

    return put_back


def outcome(heddled, *call):
    return heddled.api.outcomes(heddled.api.ask(order(call), env="dev")["session_id"])[0]


def test_the_console_lists_what_to_enter_again_and_the_old_key_heals_it(heddled, far, owner):
    headers = {"Authorization": "Bearer {{secret.billing}}"}
    heddled.tool("fetch", type="http", config={"url": far.url, "headers": headers})
    heddled.agent(tools=["fetch"])
    heddled.secret("billing", "billing-password")
    heddled.set("scripted_api_key", "sk-model-key")
    tokens = {"mailbox “sales”/refresh 1": "a refresh token"}
    heddled.run(
        heddled.services.store.write(
            heddled.services.engine.vault.replace_tokens, "mailbox “sales”", tokens
        )
    )
    owner.publish()

    put_back = lose_key(heddled)

    admin = Forms(heddled).sign_in()
    assert "made with another key" in words(admin.get("/"))
    listed = words(admin.get(HEALTH))
    for lost in ("secret billing", "scripted_api_key", "mailbox “sales”", "helper runs in prod"):
        assert f"{lost} was sealed under another key" in listed
    # This also stores the published files afresh, under the key that stands in.
    assert "Enter it again" in outcome(heddled, "fetch", {})["error"]
    assert not far.requests

    put_back()

    assert "Heddled is working" in words(Forms(heddled).sign_in().get(HEALTH))
    heddled.key("shop").ask(order(("fetch", {})))
    assert [sent.headers["authorization"] for sent in far.requests] == ["Bearer billing-password"]


def test_an_approved_call_waits_for_the_key_and_then_runs_with_its_hidden_value(timed, far):
    ruled(timed, far, {"requires_approval": True, "redact": ["iban"]})
    answer = timed.key("shop").ask(order(pay(5, IBAN)))
    put_back = lose_key(timed)

    [request] = timed.api.approvals()
    decided = timed.api.decide(request)
    assert decided.status_code == 200, decided.text
    timed.api.ask("A later turn has had its go.", env="dev")
    assert not far.requests

    put_back()
    timed.skip(11)

    assert timed.api.finished(answer)["status"] == "completed"
    assert payments(far) == [{"invoice": IBAN, "amount_eur": 5}]


@pytest.mark.parametrize(
    "rule", [{"once_per": ["invoice"]}, {"budget": {"max_eur_per_day": 5, "per": "invoice"}}]
)
def test_nothing_is_paid_twice_until_an_admin_gives_the_key_up(heddled, far, rule):
    ruled(heddled, far, rule)
    assert outcome(heddled, *pay(5))["status"] == "ok"
    lose_key(heddled)

    assert "made with another key" in outcome(heddled, *pay(5))["error"]
    assert len(payments(far)) == 1

    page = Forms(heddled).sign_in().submit(HEALTH, f"{HEALTH}/key")
    assert "Heddled is working" in words(page)
    assert outcome(heddled, *pay(5, "F-2"))["status"] == "ok"


def test_a_watcher_does_not_take_old_files_for_new_ones(timed):
    night = Unattended(timed)
    night.give({"poll": "folder", "every": "1s", "on_new": "Read.", "config": {"path": "work/in"}})

    def drop(name):
        timed.write(f"work/in/{name}", name)
        for _ in range(3):
            night.later(6)
        return len(night.sessions())

    assert drop("first.txt") == 1
    put_back = lose_key(timed)
    assert drop("second.txt") == 1
    put_back()
    assert drop("third.txt") == 3
    lose_key(timed)
    Forms(timed).sign_in().submit(HEALTH, f"{HEALTH}/key")
    night.notice()
    night.later(20)
    assert drop("fourth.txt") == 4


def test_an_answer_on_its_way_out_is_kept_for_the_old_key(timed):
    with FarEnd() as hook:
        hook.answer(503)
        night = Unattended(timed)
        night.give(
            {"schedule": "* * * * *", "message": "Hi", "deliver_to": [{"webhook": hook.url}]}
        )
        night.later(60)
        hook.wait_for(1)
        timed.agent()
        put_back = lose_key(timed)
        timed.skip(3600)
        timed.api.ask("A later job has had its go.")
        hook.answer(200)

        put_back()
        timed.skip(3600)

        hook.wait_for(2)
        assert hook.requests[0].json == hook.requests[-1].json


def test_no_scheduled_backup_pushes_out_one_with_the_old_key(timed):
    put_back = lose_key(timed)
    timed.set("backup_schedule", "hourly")

    timed.run(Keeper(timed.services.engine, timed.services.home).keep_schedule())

    assert not timed.run(timed.services.store.read(is_under_way))
    assert timed.run(timed.services.store.read(standing)).scheduled_at is None
    put_back()
    timed.skip_until(lambda: timed.run(timed.services.store.read(standing)).scheduled_at, 1)


def test_a_key_is_never_replaced_in_silence(command):
    file = command.root / "data/heddled.key"
    with Heddled(command.root) as heddled:
        heddled.secret("billing", "billing-password")
    file.unlink()

    assert "heddled secret set billing" in command("doctor", fails=True).stdout
    assert not file.exists()

    file.symlink_to(command.root / "a drive that is away")
    assert str(file) in command("sessions", fails=True).stderr
    file.unlink()
    assert "was missing, so a new one was made" in command("sessions").stderr

    command("secret", "set", "billing", stdin="billing-password")
    assert "another key" in command("doctor", fails=True).stdout
    assert "No problems" in command("doctor", "--accept-key").stdout
