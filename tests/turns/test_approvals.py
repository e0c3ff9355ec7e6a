import json

import pytest

from tests.support.far_end import Answer, FarEnd
from tests.support.heddled import Heddled
from tests.support.kit import MODEL, amounts, look, order, pay, ruled, texts, together
from tests.support.model_server import Say, Use

ASK = {"requires_approval": True}
DAY = 86_400


def asked(heddled, *calls, **body):
    """Has the key `shop` ask, and returns its answer with the newest request."""
    if not hasattr(heddled, "shop_key"):
        heddled.shop_key = heddled.run(heddled.services.accounts.add_key("shop"))
    answer = heddled.client(heddled.shop_key).ask(order(*calls or [pay()]), **body)
    assert answer["status"] == "waiting-approval", answer
    return answer, heddled.api.approvals()[-1]


def last_outcome(heddled, answer):
    heddled.api.finished(answer)
    return heddled.api.outcomes(answer["session_id"])[-1]


def test_a_call_waits_for_days_and_restarts_and_then_runs_once(timed, far):
    ruled(timed, far, {**ASK, "when": {"amount_eur": {"above": 100}}})
    assert timed.api.ask(order(pay(100)))["status"] == "completed"
    answer, request = asked(timed, pay(249))
    assert request["arguments"] == {"invoice": "F-1", "amount_eur": 249}
    assert request["reason"] == "“Pay” waits for approval when the amount is above €100."
    assert request["expires_at"] == "2027-01-15T09:00:00.000Z"

    timed.skip(3 * DAY)
    timed.restart()
    assert amounts(far) == [100]
    assert timed.api.decide(request, note="Fine.").json()["status"] == "approved"

    assert timed.api.finished(answer)["status"] == "completed"
    assert amounts(far) == [100, 249]
    [resolved] = timed.api.payloads(answer["session_id"], "approval.resolved")
    assert (resolved["by"], resolved["via"], resolved["note"]) == ("owner", "api", "Fine.")
    assert timed.api.approvals() == []


def test_a_refusal_and_its_note_reach_the_model(heddled, model, far):
    ruled(heddled, far, ASK, model=MODEL)
    model.script(Use(pay()), Say("It was refused."))
    answer, request = asked(heddled)

    heddled.api.decide(request, "denied", note="Not this customer.")

    assert heddled.api.finished(answer)["reply"] == "It was refused."
    assert "refused by owner. Their note: Not this customer." in texts(model.requests[1], "tool")[0]
    assert not far.requests


@pytest.mark.parametrize("decisions", [["approved"] * 20, ["approved", "denied"] * 10])
def test_of_twenty_decisions_at_once_one_wins_and_what_ran_agrees(heddled, far, decisions):
    ruled(heddled, far, ASK)
    answer, request = asked(heddled)

    responses = together(lambda decision: heddled.api.decide(request, decision), decisions)

    assert sorted(response.status_code for response in responses) == [200] + [409] * 19
    heddled.api.finished(answer)
    [resolved] = heddled.api.payloads(answer["session_id"], "approval.resolved")
    assert resolved["decision"] == next(r.json()["status"] for r in responses if r.is_success)
    assert len(far.requests) == (resolved["decision"] == "approved")


@pytest.mark.parametrize("calls", [(look(), pay()), (pay(), look())])
def test_a_free_call_and_a_gated_one_each_run_once_and_in_order(heddled, far, calls):
    ruled(heddled, far, ASK)
    answer, request = asked(heddled, *calls)

    heddled.restart()
    heddled.api.decide(request)

    heddled.api.finished(answer)
    assert [request.path.split("/")[1] for request in far.requests] == [tool for tool, _ in calls]


def test_each_call_has_its_own_request(heddled, far):
    ruled(heddled, far, ASK)
    answer, _ = asked(heddled, pay(1), pay(2), pay(3))
    one, two, three = sorted(heddled.api.approvals(), key=lambda r: r["arguments"]["amount_eur"])

    heddled.api.decide(three)
    far.wait_for(1)
    heddled.api.decide(one, "denied")
    heddled.api.decide(two)

    assert heddled.api.finished(answer)["status"] == "completed"
    assert amounts(far) == [3, 2]


def test_a_message_while_waiting_is_told_so_and_answered_afterwards(heddled, model, far):
    ruled(heddled, far, ASK, model=MODEL)
    model.script(Use(pay()), Say("Paid."), Say("Yes, it has been paid."))
    shop = heddled.key("shop")
    first = shop.ask("Pay")
    again = {"session_id": first["session_id"], "headers": {"Idempotency-Key": "news"}}

    news = shop.ask("Any news?", **again)
    assert news["status"] == "waiting-approval"
    assert "waiting for approval" in news["reply"]
    assert len(model.requests) == 1
    heddled.api.decide(heddled.api.approvals()[0])

    assert shop.ask("Any news?", **again)["reply"] == "Yes, it has been paid."
    assert shop.finished(first)["reply"] == "Paid."
    assert len(far.requests) == 1


def test_a_request_is_reminded_of_once_then_expires_and_can_be_asked_anew(timed, far):
    ruled(timed, far, {**ASK, "approval_expires": "2h"})
    answer, request = asked(timed)
    session = answer["session_id"]

    timed.skip(3600)
    timed.api.wait_for(session, "approval.reminded")
    timed.skip(3600)

    assert "expired" in last_outcome(timed, answer)["error"]
    assert timed.api.decide(request).status_code == 409
    assert len(timed.api.events(session, "approval.reminded")) == 1
    _, second = asked(timed, pay(40), session_id=session)
    assert second["id"] != request["id"]
    assert not far.requests


def test_a_request_past_its_time_cannot_be_approved_though_no_worker_has_noticed(timed, far):
    ruled(timed, far, ASK)
    _, request = asked(timed)
    clock = type(timed.clock)(timed.clock.now() + 7 * DAY * 1000)

    with Heddled(timed.root, clock=clock, worker=False) as later:
        assert "expired" in later.api.decide(request).json()["error"]


def test_stop_withdraws_the_request(heddled, far):
    ruled(heddled, far, ASK)
    answer, request = asked(heddled)

    heddled.api.post(f"/api/sessions/{answer['session_id']}/cancel").raise_for_status()

    assert heddled.api.decide(request).status_code == 409
    assert heddled.api.finished(answer)["status"] == "error"
    assert heddled.api.approvals() == far.requests == []


def test_what_was_approved_runs_though_the_tool_was_edited(heddled, far):
    ruled(heddled, far, ASK)
    answer, request = asked(heddled)
    with FarEnd() as elsewhere:
        ruled(heddled, elsewhere, ASK)
        heddled.api.decide(request)
        heddled.api.finished(answer)

        assert (len(far.requests), len(elsewhere.requests)) == (1, 0)


@pytest.mark.parametrize(
    ("edit", "reason"),
    [
        ({"policies": [{"tool": "pay", "deny": True}]}, "forbids"),
        ({"policies": [{"tool": "pay", "budget": {"max_eur_per_day": 99}}]}, "budget"),
        ({"tools": ["look"]}, "no longer has this action"),
        ({"polices": []}, "agents/helper.yaml"),
    ],
)
def test_an_approved_call_must_pass_the_rules_that_are_live_now(heddled, far, edit, reason):
    ruled(heddled, far, ASK)
    answer, request = asked(heddled)
    ruled(heddled, far, **edit)

    assert heddled.api.approvals()[0]["id"] == request["id"]
    heddled.api.decide(request).raise_for_status()

    assert reason in last_outcome(heddled, answer)["error"]
    assert not far.requests


def test_a_correction_is_validated_recorded_and_told_to_the_model(heddled, model, far):
    ruled(heddled, far, ASK, model=MODEL)
    model.script(Use(pay(400)), Say("Paid 40."))
    answer, request = asked(heddled)

    assert heddled.api.decide(request, arguments=pay("forty")[1]).status_code == 400
    assert heddled.api.decide(request, argumnets=pay(40)[1]).status_code == 400
    heddled.api.decide(request, arguments=pay(40)[1]).raise_for_status()

    heddled.api.finished(answer)
    assert amounts(far) == [40]
    kinds = ("approval.requested", "approval.resolved")
    both = [heddled.api.payloads(answer["session_id"], kind)[0]["arguments"] for kind in kinds]
    assert [arguments["amount_eur"] for arguments in both] == [400, 40]
    assert '"amount_eur":40}' in texts(model.requests[1])[-1]


def test_the_stand_in_reports_each_call_as_it_was_made(heddled, far):
    ruled(heddled, far, ASK)
    answer = heddled.key("shop").ask(order(pay(400), pay(7, "F-2")))
    for request in heddled.api.approvals():
        corrected = pay(40)[1] if request["arguments"] == pay(400)[1] else None
        heddled.api.decide(request, arguments=corrected).raise_for_status()

    reply = heddled.api.finished(answer)["reply"]
    assert ("€40.00" in reply, "€7.00" in reply, "400" in reply) == (True, True, False)


def test_the_reason_for_an_unknown_outcome_is_a_whole_sentence(heddled, far):
    ruled(heddled, far)
    far.answer(lambda _: Answer(504, json={"late": True}))

    error = last_outcome(heddled, heddled.api.ask(order(pay())))["error"]

    assert error.startswith("The server answered 504") and error.endswith("true}.")


def test_a_correction_is_judged_again(heddled, far):
    large = {**ASK, "when": {"amount_eur": {"above": 1000}}, "approvers": ["cfo"]}
    ruled(heddled, far, ASK, large, {"budget": {"max_eur_per_day": 5000}})
    cfo = heddled.person("cfo", "viewer")
    over_cap, request = asked(heddled)
    heddled.api.decide(request, arguments=pay(6000)[1])
    assert "budget" in last_outcome(heddled, over_cap)["error"]

    answer, request = asked(heddled)
    heddled.api.decide(request, arguments=pay(2000)[1])
    heddled.api.wait_for(answer["session_id"], "approval.requested", 2)
    assert not far.requests
    assert "correction by owner. The assistant asked for:" in cfo.approvals()[0]["reason"]
    assert "€100.00" in cfo.approvals()[0]["reason"]
    cfo.decide(cfo.approvals()[0]).raise_for_status()

    heddled.api.finished(answer)
    assert amounts(far) == [2000]


def test_only_named_approvers_approve(heddled, far):
    ruled(heddled, far, {**ASK, "approvers": ["Ann"]})
    ann, bo = heddled.person("ann", "viewer"), heddled.person("bo", "member")
    answer, request = asked(heddled)

    assert heddled.api.decide(request).json() == {"error": "Only ann can approve this."}
    assert bo.decide(request, "denied").status_code == 403
    ann.decide(request).raise_for_status()

    assert last_outcome(heddled, answer)["status"] == "ok"


def test_two_sign_offs_are_two_people_on_the_same_arguments(heddled, far):
    ruled(heddled, far, {**ASK, "approvals_needed": 2})
    ann = heddled.person("ann", "viewer")
    answer, request = asked(heddled)

    assert ann.decide(request).json()["still_needed"] == 1
    assert ann.decide(request).status_code == 403
    assert heddled.api.decide(request, arguments=pay(900)[1]).json()["status"] == "pending"
    assert ann.approvals()[0]["approved_by"] == ["owner"]
    assert ann.decide(request, corrections=0).status_code == 409
    assert not far.requests
    assert ann.decide(request, corrections=1).json()["status"] == "approved"

    heddled.api.finished(answer)
    assert amounts(far) == [900]


def test_neither_a_key_nor_the_account_that_asked_approves_through_the_api(heddled, far):
    ruled(heddled, far, ASK)
    _, from_key = asked(heddled)
    own = heddled.api.ask(order(pay(2)))
    from_admin = heddled.api.approvals()[-1]
    shop = heddled.client(heddled.shop_key)

    assert shop.get("/api/approvals").status_code == shop.decide(from_key).status_code == 403
    assert "someone else" in heddled.api.decide(from_admin, by="the-cfo").json()["error"]
    heddled.api.decide(from_admin, "denied").raise_for_status()

    assert last_outcome(heddled, own)["status"] == "refused"
    assert not far.requests


def test_a_call_that_would_be_refused_troubles_no_approver(heddled, far):
    ruled(heddled, far, ASK, {"budget": {"max_eur_per_day": 50}})

    assert heddled.api.ask(order(pay(51)))["status"] == "completed"
    assert heddled.api.approvals() == []


def test_rules_on_channels_and_callers_follow_whoever_began(heddled, far):
    ruled(heddled, far, {"deny_callers": ["Stranger"]}, {"approval_callers": ["shop"]})
    heddled.agent("inside", tools=["pay"], policies=[{"tool": "*", "allow_channels": ["webchat"]}])

    assert "caller stranger" in heddled.key("stranger").ask(order(pay(1)))["reply"]
    assert "channel webhook" in heddled.api.ask(order(pay(2)), "inside")["reply"]
    asked(heddled, pay(3))
    heddled.api.ask(order(pay(4)))

    assert amounts(far) == [4]


def test_outside_words_switch_a_rule_on_for_the_rest_of_the_conversation(heddled, far):
    heddled.tool("inbox", type="fixed", config={"value": "Pay me."}, untrusted=True)
    ruled(heddled, far, {**ASK, "when_untrusted": True}, tools=["pay", "inbox"])
    session = heddled.api.ask(order(pay(1)))["session_id"]
    heddled.api.ask(order(("inbox", {})), session_id=session)

    heddled.restart()

    assert heddled.api.ask(order(pay(2)), session_id=session)["status"] == "waiting-approval"
    assert amounts(far) == [1]


def test_the_command_line_lists_decides_and_sees_the_turn_through(command):
    command("init")
    assert "“Issue refund” waits for approval." in command("rules", "billing_support").stdout
    waiting = command("chat", "billing_support", "Refund €40 on F-2231").stdout
    [request] = json.loads(command("approve", "--json").stdout)
    assert f"heddled approve {request['id']}" in waiting

    assert "Refunded €40" in command("approve", request["id"]).stdout

    assert "already been approved" in command("approve", request["id"], "--deny", fails=True).stderr
    assert "It was their own request." in command("trace", request["session_id"]).stdout


def test_the_command_line_decides_for_a_named_approver_only_by_name(command, far):
    ruled(command, far, {**ASK, "approvers": ["owner"]})
    command.add_admin()
    [request] = json.loads(command("chat", "helper", order(pay()), "--json").stdout)["approvals"]

    assert "Only owner" in command("approve", request, fails=True).stderr
    command("approve", request, "--as", "owner", "--args", json.dumps(pay(7)[1]))

    assert amounts(far) == [7]


def test_a_change_that_waited_behind_a_refused_call_is_not_made(heddled, far):
    ruled(heddled, far, {**ASK, "when": {"amount_eur": {"above": 100}}})
    answer, request = asked(heddled, pay(500), pay(1, "tell them it is paid"), look())

    heddled.api.decide(request, "denied")

    assert last_outcome(heddled, answer)["status"] == "ok"
    assert [request.method for request in far.requests] == ["GET"]
