import pytest

from heddled.record.errors import Conflict
from heddled.store import renaming, sessions, spending
from heddled.turns import branching, operating
from heddled.turns.answers import wait_for_answer
from heddled.turns.inbox import Incoming
from tests.support.kit import MODEL, amounts, look, order, pay, ruled, texts
from tests.support.model_server import Fail, Gate, Say, Use

CAP = {"budget": {"max_eur_per_day": 500}}
IBAN = "NL91ABNA0417164300"


def operate(heddled, verb, *arguments, **options):
    services = heddled.services
    return heddled.run(services.store.write(verb, services.engine, *arguments, **options))


def try_it(heddled, text, session=None, practice=False):
    incoming = Incoming("helper", text, "webchat", "owner", "dev", session, practice=practice)
    turn = heddled.run(heddled.services.inbox.accept(incoming))
    return heddled.run(wait_for_answer(heddled.services.engine, turn))


def moved(heddled):
    return sum(row.moved for row in heddled.run(heddled.services.store.read(spending.since, "")))


def test_practice_reads_for_real_and_only_pretends_to_change(heddled, far):
    ruled(heddled, far, CAP)

    answer = try_it(heddled, order(look(), pay(400), pay(200)), practice=True)

    statuses = [outcome["status"] for outcome in heddled.api.outcomes(answer.session_id)]
    assert statuses == ["ok", "ok", "refused"]
    assert [request.method for request in far.requests] == ["GET"]
    assert moved(heddled) == 0
    heddled.api.ask(order(pay(500)))
    assert (amounts(far), moved(heddled)) == ([500], 500_000_000)


def test_practice_troubles_no_approver_and_opens_no_gate(heddled, far):
    ruled(heddled, far, {"tool": "look", "requires_approval": True, "approvers": ["cfo"]})
    heddled.set("approval_webhook_url", far.url)

    answer = try_it(heddled, order(look()), practice=True)

    assert (answer.status, heddled.api.approvals()) == ("waiting-approval", [])
    [asked] = heddled.api.payloads(answer.session_id, "approval.requested")
    heddled.person("bo", "member").decide({"id": asked["approval_id"]}).raise_for_status()
    heddled.api.wait_for(answer.session_id, "turn.completed")
    assert heddled.api.outcomes(answer.session_id)[0]["status"] == "ok"
    assert not far.requests


def test_a_pause_stops_what_runs_and_keeps_what_waits(heddled, model, far):
    ruled(heddled, far, {"requires_approval": True}, model=MODEL)
    shop, gate = heddled.key("shop"), Gate()
    model.script(Use(pay()), Say("never ends", gate=gate), Say("Paid."))
    waiting, running = shop.ask("Pay"), shop.send_message("Talk")
    gate.wait_reached()

    operate(heddled, operating.pause, "helper", "owner")

    assert shop.finished(running)["error"] == "Stopped by owner."
    assert "paused" in shop.post("/api/agents/helper/webhook", json={"text": "Hi"}).json()["error"]
    [request] = heddled.api.approvals()
    assert heddled.api.decide(request).status_code == 409
    operate(heddled, operating.resume, "helper", "owner")
    heddled.api.decide(request).raise_for_status()
    assert shop.finished(waiting)["reply"] == "Paid."


def test_a_failed_message_is_tried_again_once_under_its_own_caller(heddled, model):
    heddled.agent(model=MODEL, policies=[{"tool": "*", "redact": ["iban"]}])
    model.script(Fail(401), Say("There."))
    failed = heddled.key("shop").ask(f"Hello {IBAN}")
    which = (failed["session_id"], failed["turn_id"], "owner")

    turn = operate(heddled, operating.retry, *which)

    assert heddled.api.finished({**failed, "turn_id": turn.id})["reply"] == "There."
    assert texts(model.requests[1])[-1] == f"Hello {IBAN}"
    with pytest.raises(Conflict):
        operate(heddled, operating.retry, *which)


def test_a_branch_remembers_the_past_runs_none_of_it_and_shows_no_hidden_value(heddled, model, far):
    ruled(heddled, far, {"tool": "*", "redact": ["iban"]}, model=MODEL)
    model.script(Use(pay(5, IBAN)), Say("Paid."), Say("Second."), Say("Otherwise."))
    shop = heddled.key("shop")
    session = shop.ask("Pay me")["session_id"]
    second = shop.ask("And then?", session_id=session)

    branched = operate(
        heddled, branching.branch, session, second["turn_id"], "owner", practice=True
    )

    assert try_it(heddled, "Instead?", branched.id).reply == "Otherwise."
    assert texts(model.requests[-1], "user") == ["Pay me", "Instead?"]
    assert IBAN not in str(model.requests[-1])
    assert (len(far.requests), model.rejected) == (1, [])


@pytest.mark.parametrize(("happened", "then"), [(False, "completed"), (True, "waiting-approval")])
def test_a_person_settles_an_unknown_outcome(heddled, far, happened, then):
    ruled(heddled, far, {"budget": {"max_eur_per_day": 1000}})
    far.answer(504)
    session = heddled.api.ask(order(pay(500)))["session_id"]
    far.answer(200)
    unsure = sessions.Search(unsure=True)
    assert heddled.run(heddled.services.store.read(sessions.count, unsure)) == 1
    call = heddled.api.payloads(session, "tool.result")[0]["call_id"]

    operate(heddled, operating.settle, session, call, "owner", happened=happened)

    assert moved(heddled) == 500_000_000 * happened
    assert heddled.run(heddled.services.store.read(sessions.count, unsure)) == 0
    with pytest.raises(Conflict, match="already settled"):
        operate(heddled, operating.settle, session, call, "owner", happened=False)
    assert heddled.api.ask(order(pay(500)), session_id=session)["status"] == then
    heddled.api.ask(order(pay(500, "another")))
    assert amounts(far) == [500, 500] + [500] * (not happened)


def test_a_new_name_resets_no_cap_and_keeps_the_conversations(heddled, far):
    ruled(heddled, far, CAP)
    session = heddled.api.ask(order(pay(500)))["session_id"]

    heddled.run(heddled.services.store.write(renaming.rename_agent, "helper", "clerk"))
    ruled(heddled, far, CAP, name="clerk")

    assert "budget" in heddled.api.ask(order(pay(1)), "clerk", session_id=session)["reply"]


def test_search_finds_arguments_results_beginnings_and_unspaced_scripts(heddled, far):
    ruled(heddled, far)
    far.answer(json={"customer": "Zürich Logistics", "note": "請求書は未払いです"})
    heddled.api.ask(order(look("F-2231")))
    heddled.api.ask("About 2231 F")

    def found(words):
        return len(heddled.api.get("/api/sessions", params={"q": words}).json())

    searches = ("f-2231", "F-22", "zurich F-2231", "未払い", "2231", "F-2232", 'NEAR( " *')
    assert [found(words) for words in searches] == [1, 1, 1, 1, 2, 0, 0]
