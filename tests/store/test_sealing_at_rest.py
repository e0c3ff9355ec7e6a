import stat
from contextlib import suppress

import pytest

from heddled.record.errors import Unavailable
from tests.support.heddled import Heddled
from tests.support.kit import MODEL, payments, shop
from tests.support.model_server import Say, Use


def test_keys_secrets_and_pinned_files_are_not_readable_at_rest(heddled):
    heddled.set("openai_api_key", "sk-model-key")
    heddled.secret("billing", "billing-password")
    heddled.tool("list", type="fixed", config={"value": "a line of a private list"})
    heddled.agent(tools=["list"])
    key = heddled.run(heddled.services.accounts.add_key("shop"))
    heddled.client(key).ask("Hello there")

    assert heddled.files_holding("Hello there")
    for value in ("sk-model-key", "billing-password", "a line of a private list", key):
        assert not heddled.files_holding(value)
    assert {stat.S_IMODE(file.stat().st_mode) for file in heddled.root.glob("data/*")} == {0o600}


@pytest.mark.sqlite_only  # PostgreSQL refuses to open under another key
def test_without_its_key_a_secret_is_asked_for_again_and_never_sent_blank(tmp_path, far, caplog):
    config = {"url": far.url, "headers": {"Authorization": "Bearer {{secret.billing}}"}}
    with Heddled(tmp_path) as heddled:
        heddled.secret("billing", "billing-password")
        heddled.tool("fetch", type="http", config=config)

    with Heddled(tmp_path, {"HEDDLED_KEY": "another key, of at least 32 characters"}) as heddled:
        report = heddled.api.post("/api/tools/fetch/test").json()

    assert "Enter it again" in report["error"]
    assert "another key" in caplog.text
    assert not far.requests


@pytest.mark.sqlite_only
def test_an_outcome_waits_out_a_full_disk_and_is_not_lost(heddled, model, far):
    write = heddled.services.store.write

    def pages(limit):
        statement = f"PRAGMA max_page_count={limit}"
        for _ in range(20):
            with suppress(Unavailable):  # it shared a commit with a write that found no room
                return heddled.run(write(lambda conn: conn.exec_driver_sql(statement).close()))
        pytest.fail("The database took no write at all.")

    shop(heddled, far, model=MODEL)
    far.answer(json={"receipt": "x" * 50_000})
    far.hold()
    model.script(Use(("pay", {"invoice": "F-1", "amount_eur": 5})), Say("Paid."))
    sent = heddled.api.send_message("Pay")
    far.wait_for(1)
    pages(1)
    far.release()

    refused = heddled.api.post("/api/agents/helper/webhook", json={"text": "x" * 50_000})
    assert refused.status_code == 503
    assert "disk is full" in refused.json()["error"]
    pages(1_000_000)

    assert heddled.api.finished(sent)["reply"] == "Paid."
    assert heddled.api.outcomes(sent["session_id"])[0]["status"] == "ok"
    assert len(payments(far)) == 1
