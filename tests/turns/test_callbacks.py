from concurrent.futures import ThreadPoolExecutor

import pytest
from sqlalchemy import event
from sqlalchemy.engine import Engine
from standardwebhooks import Webhook

from heddled.people.key_changes import Change
from heddled.people.keys import change_key
from heddled.store.prepared import Prepared
from tests.support.far_end import FarEnd
from tests.support.kit import MODEL, order, pay, ruled
from tests.support.model_server import Gate, Say
from tests.support.releasing import Owner

IBAN = "NL91ABNA0417164300"


@pytest.fixture
def back():
    with FarEnd() as server:
        yield server


def call_back(heddled, address):
    return Owner(heddled).do(change_key, "shop", Change(callback=address), "owner")


def shop_of(heddled, back):
    return heddled.key("shop"), call_back(heddled, back.url + "/in")


def test_only_an_answer_that_its_sender_missed_is_posted_signed(heddled, model, back):
    model.script(Say("Hello."), Say(f"Yes, {IBAN} is yours."))
    heddled.agent(model=MODEL, policies=[{"tool": "*", "redact": ["iban"]}])
    shop, secret = shop_of(heddled, back)

    waited = shop.ask("Hello")
    later = shop.send_message(f"Is {IBAN} mine?", session_id=waited["session_id"])
    shop.wait_for(later["session_id"], "message.delivered")

    [posted] = back.requests
    data = Webhook(secret).verify(posted.body, dict(posted.headers))
    assert IBAN in data["reply"]
    ended = {"status": "completed", "reply": data["reply"]}
    assert data == {**later, **ended, "type": "turn.completed", "agent": "helper"}
    assert not heddled.files_holding(IBAN)


def test_an_answer_follows_an_approval_in_a_child_once(heddled, far, back):
    ruled(heddled, far, {"requires_approval": True}, name="payer", description="Pays.")
    heddled.agent(tools=["agent:payer"])
    shop, _ = shop_of(heddled, back)

    waiting = shop.ask(order(("ask_payer", {"message": order(pay())})))
    assert (waiting["status"], back.requests) == ("waiting-approval", [])
    heddled.api.decide(heddled.api.approvals()[0])
    shop.wait_for(waiting["session_id"], "message.delivered")

    told = [(posted.json["turn_id"], posted.json["status"]) for posted in back.requests]
    assert told == [(waiting["turn_id"], "completed")]


def test_a_stopped_turn_is_posted_as_a_failure(heddled, far, back):
    ruled(heddled, far, {"requires_approval": True})
    shop, _ = shop_of(heddled, back)

    shop.post(f"/api/sessions/{shop.ask(order(pay()))['session_id']}/cancel")

    data = back.wait_for(1)[0].json
    assert (data["status"], data["reply"]) == ("error", None)
    assert data["error"]


def test_a_sender_that_a_restart_sent_away_gets_its_answer(heddled, model, back):
    heddled.agent(model=MODEL)
    gate = Gate()
    model.script(Say("Lost.", gate=gate), Say("After all."))
    shop, _ = shop_of(heddled, back)
    with ThreadPoolExecutor() as pool:
        asking = pool.submit(shop.ask, "Hello")
        gate.wait_reached()
        heddled.run(heddled._parts.aclose())
        assert asking.result()["status"] == "running"
    heddled.restart()
    gate.open()

    assert back.wait_for(1)[0].json["reply"] == "After all."


def test_a_retry_keeps_its_id_and_meets_a_corrected_address_or_a_revocation(timed, back):
    timed.agent()
    shop, _ = shop_of(timed, back)
    back.answer(503)
    session_id = shop.send_message("Hello")["session_id"]
    back.wait_for(1)

    call_back(timed, back.url + "/corrected")
    timed.skip_until(lambda: timed.api.get("/api/health") and back.requests[1:], 1)
    assert back.requests[1].path == "/corrected"
    assert len({posted.headers["webhook-id"] for posted in back.requests}) == 1

    timed.run(timed.services.accounts.suspend("shop", key=True))
    timed.skip_until(
        lambda: "revoked" in str(timed.api.payloads(session_id, "message.delivered")), 30
    )


def test_a_turn_without_a_callback_looks_for_none(heddled, monkeypatch):
    heddled.agent()
    shop, statements = heddled.key("shop"), []
    shop.ask("Hello")

    def note(_conn, _cursor, statement, *_):
        statements.append(statement)

    def note_prepared(*given, compile=Prepared._compiled):
        statements.append((compiled := compile(*given)).sql)
        return compiled

    monkeypatch.setattr(Prepared, "_compiled", note_prepared)  # these go straight to the driver
    event.listen(Engine, "before_cursor_execute", note)
    try:
        shop.ask("Hello")
    finally:
        event.remove(Engine, "before_cursor_execute", note)

    about_keys = [s for s in statements if "FROM keys" in s or "key_marks" in s or "routes" in s]
    assert len(about_keys) == 1  # its limits, as the message comes in
