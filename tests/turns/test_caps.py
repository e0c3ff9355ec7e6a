import pytest

from heddled.record.calls import Usage
from tests.support.far_end import Answer
from tests.support.kit import MODEL, amounts, order, pay, ruled, texts, together
from tests.support.model_server import Cut, Fail, Gate, Say, Use

CAP = {"budget": {"max_eur_per_day": 500}}


def outcome(heddled, *call, **body):
    answer = heddled.api.ask(order(call), **body)
    assert answer["status"] == "completed"
    return heddled.api.outcomes(answer["session_id"])[-1]


def statuses(heddled, *calls):
    return [outcome(heddled, *call)["status"] for call in calls]


def test_forty_refunds_at_once_pay_exactly_the_cap(heddled, far):
    ruled(heddled, far, CAP)

    together(lambda number: heddled.api.ask(order(pay(100, f"F-{number}"))), range(40))

    assert amounts(far) == [100] * 5


def test_forty_approved_refunds_at_once_pay_exactly_the_cap(heddled, far):
    ruled(heddled, far, CAP, {"requires_approval": True})
    shop_key = heddled.key("shop")
    sent = together(lambda number: shop_key.ask(order(pay(100, f"F-{number}"))), range(40))
    waiting = heddled.api.approvals()
    assert len(waiting) == 40

    assert {r.status_code for r in together(heddled.api.decide, waiting)} == {200}

    assert {heddled.api.finished(each)["status"] for each in sent} == {"completed"}
    assert amounts(far) == [100] * 5


def test_a_refusal_gives_its_figures_to_the_model_and_the_turn_carries_on(heddled, model, far):
    ruled(heddled, far, CAP, model=MODEL)
    model.script(Use(pay(300, "a"), pay(300, "b"), pay(200, "c"), pay(0.01, "d")), Say("Partly."))

    assert heddled.api.ask("Pay them all")["reply"] == "Partly."

    _, over, _, exhausted = texts(model.requests[1], "tool")
    assert "€300.00 of €500.00 is used, and this needs €300.00" in over
    assert "Daily budget exhausted: €500.00 of €500.00" in exhausted
    assert amounts(far) == [300, 200]


def test_of_several_caps_on_one_total_the_lowest_holds_wherever_it_stands(heddled, far):
    ruled(heddled, far, *({"budget": {"max_eur_per_day": cap}} for cap in (900, 500, 700)))

    assert statuses(heddled, pay(501), pay(500)) == ["refused", "ok"]


def test_cents_add_up_exactly(heddled, far):
    ruled(heddled, far, {"budget": {"max_eur_per_day": 0.3}})

    assert statuses(heddled, pay(0.1), pay(0.2), pay(1e-9)) == ["ok", "ok", "refused"]


@pytest.mark.parametrize("amount", ["-100", "NaN", "1e400", "1e300", '"100"', "null", "true"])
def test_an_amount_that_cannot_be_counted_is_refused_and_changes_no_total(heddled, far, amount):
    ruled(heddled, far, {**CAP, "when": {"amount_eur": {"above": 0}}})

    answer = heddled.api.ask(f'/tool pay {{"invoice": "F-1", "amount_eur": {amount}}}')

    assert heddled.api.outcomes(answer["session_id"])[0]["status"] == "refused"
    assert statuses(heddled, pay(501), pay(500)) == ["refused", "ok"]


def test_a_day_ends_at_midnight_in_the_time_zone_setting(timed, far):
    ruled(timed, far, CAP)
    timed.skip(13 * 3600 + 3599)  # 23:59:59 in Amsterdam
    assert statuses(timed, pay(500), pay(1)) == ["ok", "refused"]

    timed.skip(1)

    assert statuses(timed, pay(500)) == ["ok"]


def test_a_cap_knows_what_was_paid_before_it_was_set_and_in_other_environments(heddled, far):
    ruled(heddled, far)
    outcome(heddled, *pay(400), env="dev")

    ruled(heddled, far, CAP)
    heddled.restart()

    assert statuses(heddled, pay(101), pay(100)) == ["refused", "ok"]


def test_a_total_is_kept_for_each_value_however_it_is_spelt(heddled, far):
    ruled(heddled, far, CAP, {"budget": {"max_eur_per_day": 100, "per": "invoice"}})

    calls = pay(80, "Acme"), pay(80, " ACME\u200b"), pay(80, "Other"), pay(1, " ")

    assert statuses(heddled, *calls) == ["ok", "refused", "ok", "refused"]
    assert statuses(heddled, *(pay(85, name) for name in "abcd")) == ["ok"] * 4


def test_a_cap_for_each_conversation_starts_afresh_in_the_next(heddled, far):
    ruled(heddled, far, {"budget": {"max_eur_per_session": 100}})
    session = heddled.api.ask(order(pay(60)))["session_id"]

    assert outcome(heddled, *pay(60), session_id=session)["status"] == "refused"
    assert statuses(heddled, pay(60)) == ["ok"]


def test_once_means_once_across_conversations_and_at_the_same_moment(heddled, far):
    ruled(heddled, far, {"once_per": ["invoice"]})

    together(lambda name: heddled.api.ask(order(pay(5, name))), ["F-1", "f-1", " F -1"] * 4)

    assert amounts(far) == [5]
    assert "only once for each invoice" in outcome(heddled, *pay(6, "F-1"))["error"]
    assert statuses(heddled, pay(5, "F-2")) == ["ok"]


def test_a_rate_holds_in_any_window_and_under_concurrency(timed, far):
    ruled(timed, far, {"rate_limit": {"max_calls": 3, "per_seconds": 60}})
    assert statuses(timed, pay()) == ["ok"]
    timed.skip(50)

    together(lambda _: timed.api.ask(order(pay())), range(10))
    assert len(far.requests) == 3
    assert "room again in 10 s" in outcome(timed, *pay())["error"]

    timed.skip(10)
    assert statuses(timed, pay(), pay()) == ["ok", "refused"]


@pytest.mark.parametrize(("status", "second"), [(422, "ok"), (500, "refused"), (504, "refused")])
@pytest.mark.parametrize(
    "rule", [CAP, {"once_per": ["invoice"]}, {"rate_limit": {"max_calls": 1, "per_seconds": 999}}]
)
def test_only_a_call_that_surely_did_not_happen_gives_back(heddled, far, rule, status, second):
    ruled(heddled, far, rule)
    far.answer(lambda _: Answer(status if len(far.requests) == 1 else 200))
    outcome(heddled, *pay(500))

    assert statuses(heddled, pay(500)) == [second]


def test_an_actions_own_cost_counts_against_running_costs(heddled):
    heddled.tool("check", type="fixed", config={"value": 1}, cost_eur=0.4)
    heddled.agent(tools=["check"], policies=[{"tool": "check", "budget": {"max_eur_per_day": 1}}])

    answers = together(lambda _: heddled.api.ask(order(("check", {}))), range(8))

    ran = [heddled.api.outcomes(answer["session_id"])[0]["status"] for answer in answers]
    assert sorted(ran) == ["ok"] * 2 + ["refused"] * 6


def capped(heddled, **budget):
    heddled.set(f"price.{MODEL}", "input=1 output=100")
    heddled.set("scripted_max_output_tokens", "1000")
    heddled.agent(model=MODEL, policies=[{"tool": "*", "budget": budget}])


def spent(heddled):
    return round(sum(session["cost_eur"] for session in heddled.api.get("/api/sessions").json()), 6)


def test_a_capped_agent_on_a_model_without_a_price_says_which_to_set(heddled, model):
    heddled.agent(model=MODEL, policies=[{"tool": "*", "budget": {"max_eur_per_day": 5}}])

    answer = heddled.api.ask("Hello")

    assert "heddled setting set price.scripted/one" in answer["error"]
    assert not model.requests


def test_model_calls_at_once_never_pass_the_cap_even_at_their_longest(heddled, model):
    capped(heddled, max_eur_per_day=0.45)
    model.respond(lambda body: Say("Long.", Usage(input=50, output=body["max_tokens"])))

    answers = together(lambda _: heddled.api.ask("Hello"), range(20))

    assert 0.44 < spent(heddled) <= 0.45
    assert sorted(body["max_tokens"] for body in model.requests)[1:] == [1000] * 4
    assert sum("budget for running costs" in (answer["error"] or "") for answer in answers) == 15


def test_a_model_call_settles_at_what_it_cost_and_a_refused_one_at_nothing(heddled, model):
    capped(heddled, max_eur_per_day=0.11)
    model.script(*[Fail(401)] * 3)
    model.respond(lambda _: Say("Short.", Usage(input=50, output=5)))

    answers = [heddled.api.ask("Hello") for _ in range(13)]

    assert [answer["status"] for answer in answers] == ["error"] * 3 + ["completed"] * 10
    assert model.requests[-1]["max_tokens"] == 1000


def test_an_attempt_that_broke_off_stays_charged_and_the_next_needs_its_own_room(heddled, model):
    capped(heddled, max_eur_per_day=0.205)
    model.respond(lambda _: Cut("words that stop halfway"))

    assert "budget" in heddled.api.ask("Hello")["error"]
    assert len(model.requests) == 2


def test_a_model_call_cut_short_by_a_restart_stays_charged(heddled, model):
    capped(heddled, max_eur_per_session=0.105)
    gate = Gate()
    model.script(Say("lost words", gate=gate))
    sent = heddled.api.send_message("Hello")
    gate.wait_reached()

    heddled.restart()

    assert "Conversation budget" in heddled.api.finished(sent)["error"]


def test_a_free_fallback_answers_when_the_cap_is_spent(heddled, model):
    heddled.set(f"price.{MODEL}", "input=1 output=100")
    rules = [{"tool": "*", "budget": {"max_eur_per_day": 0}}]
    heddled.agent(model=MODEL, fallback_models=["mock/echo"], policies=rules)

    assert heddled.api.ask("Hello")["status"] == "completed"
    assert not model.requests


def test_a_conversation_never_passes_its_tokens(heddled, model):
    shop_rules = [{"tool": "*", "budget": {"max_tokens_per_session": 4000}}]
    heddled.agent(model=MODEL, policies=shop_rules)
    model.respond(lambda body: Say("ok", Usage(input=300, output=min(500, body["max_tokens"]))))
    session = heddled.api.ask("Hello")["session_id"]

    answers = [heddled.api.ask("More", session_id=session) for _ in range(6)]

    assert answers[0]["status"] == "completed"
    assert "Token budget" in answers[-1]["error"]
    assert 2400 <= heddled.api.get(f"/api/sessions/{session}").json()["tokens"] <= 4000
