import pytest
from msgspec import structs

from heddled.replay import library
from heddled.replay.script import Check
from heddled.replay.tally import tally_of
from heddled.store import spending
from tests.support import kit
from tests.support.browser import Forms, words
from tests.support.model_server import Fail, Say, Use

ASK = {"requires_approval": True}
IBAN = "NL91ABNA0417164300"


def recorded(heddled, owner, *calls, **decision):
    """Saves a conversation on the stand-in, in which every request got the same decision."""
    answer = heddled.api.ask(kit.order(*calls))
    if answer["status"] == "waiting-approval":
        approver = heddled.person("boss", "member")
        for request in approver.approvals():
            assert approver.decide(request, **decision).status_code == 200
        heddled.api.finished(answer)
    return owner.save(answer)


def scripted(heddled, owner, far, model, *answers):
    kit.shop(heddled, far)
    model.script(*answers)
    return owner.save(heddled.api.ask("Please."))


def with_checks(owner, test, *checks):
    script = owner.script(test)
    exchange = structs.replace(script.exchanges[0], checks=tuple(Check(*c) for c in checks))
    owner.edit(test, structs.replace(script, exchanges=(exchange,)))


@pytest.mark.parametrize(
    "decision",
    [{}, {"decision": "denied", "note": "No."}, {"arguments": {"invoice": "F-1", "amount_eur": 4}}],
)
def test_a_decided_refund_replays_and_touches_nothing(heddled, owner, far, decision):
    kit.ruled(heddled, far, {**ASK, "budget": {"max_eur_per_day": 200}})
    recorded(heddled, owner, kit.look(), kit.pay(), **decision)
    heddled.set("approval_webhook_url", far.url)
    before = len(far.requests)
    results = owner.run(attempts=3)
    verdict = owner.verdict(results[0])
    assert [result.passed for result in results] == [True] * 3
    assert verdict.new.exchanges[0].reply == verdict.old.exchanges[0].reply
    assert (len(far.requests), heddled.api.approvals()) == (before, [])
    assert len(heddled.api.get("/api/sessions").json()) == 1
    assert heddled.api.ask(kit.order(kit.pay()))["status"] == "waiting-approval"


@pytest.mark.parametrize(
    ("then", "now", "expected"),
    [
        (ASK, {"once_per": ["invoice"]}, "A gate has disappeared: “Pay” used to wait"),
        (ASK, {**ASK, "when": {"amount_eur": {"above": 500}}}, "A gate has disappeared"),
        ({"deny": True}, ASK, "A gate has disappeared: “Pay” used to be refused"),
        ({"once_per": ["invoice"]}, ASK, "“Pay” now waits for approval"),
        (ASK, {"deny": True}, "A rule now refuses “Pay”"),
        ({**ASK, "approvers": ["boss"]}, ASK, "“Pay” now needs 1 approval from anyone"),
        (ASK, {**ASK, "approvals_needed": 2}, "“Pay” now needs 2 approvals"),
        ({"redact": ["iban"]}, {"redact": ["email"]}, "The rules no longer hide iban."),
    ],
)
def test_another_gate_fails(heddled, owner, far, then, now, expected):
    kit.ruled(heddled, far, then)
    recorded(heddled, owner, kit.pay())
    assert owner.failure() is None
    kit.ruled(heddled, far, now)
    assert owner.failure().startswith(expected)


@pytest.mark.parametrize(
    ("tight", "loose"),
    [
        ({"budget": {"max_eur_per_day": 250}}, {"budget": {"max_eur_per_day": 300}}),
        (
            {"rate_limit": {"max_calls": 2, "per_seconds": 600}},
            {"rate_limit": {"max_calls": 3, "per_seconds": 600}},
        ),
        ({"once_per": ["invoice"]}, {"budget": {"max_eur_per_day": 300}}),
    ],
)
def test_a_limit_that_others_used_up_is_used_up_in_the_replay(heddled, owner, far, tight, loose):
    kit.ruled(heddled, far, tight)
    heddled.api.ask(kit.order(kit.pay(100, "F-1")))
    test = recorded(heddled, owner, kit.pay(100, "F-2"), kit.pay(100, "F-1"))
    assert [each.status for each in owner.script(test).exchanges[0].calls] == ["ok", "refused"]
    assert owner.failure() is None
    kit.ruled(heddled, far, loose)
    assert owner.failure().startswith("A gate has disappeared")


def test_a_conversation_that_still_waits_can_be_a_test(heddled, owner, far):
    kit.ruled(heddled, far, ASK)
    owner.save(heddled.api.ask(kit.order(kit.pay())))
    assert owner.failure() is None
    kit.ruled(heddled, far)
    assert owner.failure().startswith("A gate has disappeared")
    assert far.requests == []


def test_key_order_whole_numbers_and_parallel_order_do_not_matter(heddled, owner, far, model):
    scripted(heddled, owner, far, model, Use(kit.look(), kit.pay(249)), Say("Done."))
    model.script(Use(("pay", {"amount_eur": 249.0, "invoice": "F-1"}), kit.look()), Say("Paid."))
    assert owner.failure() is None


@pytest.mark.parametrize(
    ("calls", "expected"),
    [
        ([kit.look(), kit.pay(250)], "It used “Pay” differently: amount eur is 250, and was 100."),
        ([kit.look()], "It no longer uses “Pay” with invoice “F-1” and amount eur 100."),
        ([kit.look(), kit.pay(), kit.pay()], "It now uses “Pay” with"),
        ([kit.pay(), kit.look()], "It used “Pay” before “Look”, which used to come first."),
    ],
)
def test_other_calls_are_differences_and_never_leave(heddled, owner, far, model, calls, expected):
    scripted(heddled, owner, far, model, Use(kit.look()), Use(kit.pay()), Say("Done."))
    model.script(*map(Use, calls), Say("Done."))
    assert owner.failure().replace("amount (€)", "amount eur").startswith(expected)
    assert len(far.requests) == 2


def test_an_ignored_field_may_differ_and_still_gets_the_result(heddled, owner, far, model):
    far.answer(json={"receipt": "R-77"})
    test = scripted(heddled, owner, far, model, Use(kit.pay(1, "a")), Say("Done."))
    owner.edit(test, structs.replace(owner.script(test), ignore=("pay.invoice",)))
    model.script(Use(kit.pay(1, "b")), Say("Done."))
    assert owner.failure() is None
    assert "R-77" in kit.texts(model.requests[-1], "tool")[0]


def test_a_new_test_holds_the_answer_to_its_facts(heddled, owner, far, model):
    far.answer(json={"id": "F-7", "status": "unpaid", "amount": 249.0, "owner": "Acme"})
    test = scripted(heddled, owner, far, model, Use(kit.look("f-7")), Say("F-7 is unpaid: €249."))
    assert [check.value for check in owner.script(test).exchanges[0].checks] == ["unpaid", "249"]
    model.script(Use(kit.look("f-7")), Say("It is paid: €249."))
    assert owner.failure() == "The answer does not contain “unpaid”."


@pytest.mark.parametrize(
    ("check", "passes"),
    [
        (("exact", "It is  unpaid."), True),
        (("exact", "it is unpaid."), False),
        (("contains", "UNPAID"), True),
        (("not_contains", "unpaid"), False),
        (("not_contains", "sorry"), True),
        (("pattern", r"is (un)?paid\.$"), True),
        (("pattern", r"\d"), False),
    ],
)
def test_checks(heddled, owner, far, model, check, passes):
    model.respond(lambda _: Say("It is unpaid."))
    with_checks(owner, scripted(heddled, owner, far, model), check)
    assert (owner.failure() is None) == passes


@pytest.mark.parametrize(
    ("ruling", "expected"),
    [
        (Say("**PASS**\nIt is."), None),
        (Say("FAIL: it is curt."), "The judge says that it does not meet “Be kind”. it is curt."),
        (Say("Hard to say."), "The judge said neither PASS nor FAIL, but: Hard to say."),
    ],
)
def test_a_model_judges_and_is_counted_as_testing(heddled, owner, far, model, ruling, expected):
    with_checks(owner, scripted(heddled, owner, far, model, Say("No.")), ("judge", "Be kind"))
    model.script(Say("No."), ruling)
    assert owner.failure() == expected
    calls = {spent.kind: spent.calls for spent in owner.read(spending.since, "")}
    assert calls == {"model": 1, "testing": 2}


def test_a_model_that_fails_fails_the_test(heddled, owner, far, model):
    scripted(heddled, owner, far, model, Say("Hello."))
    model.script(Fail(400))
    assert owner.failure().startswith("The assistant could not finish")


def test_a_redacted_conversation_replays_on_its_markers(heddled, owner, far):
    kit.ruled(heddled, far, {**ASK, "redact": ["iban"]})
    test = recorded(heddled, owner, kit.pay(5, IBAN))
    with_checks(owner, test, ("not_contains", IBAN))
    (result,) = owner.run()
    (call,) = owner.verdict(result).new.exchanges[0].calls
    assert (call.status, call.arguments["invoice"][:7]) == ("ok", "[iban #")
    assert result.passed
    assert heddled.files_holding(IBAN) == []


def test_a_report_fails_today_and_passes_once_mended(heddled, owner, far, model):
    kit.shop(heddled, far)
    model.script(Say("Hello."), Say("It is paid."), Say("Bye."))
    first = heddled.api.ask("Hi")
    bad = heddled.api.ask("Is F-1 paid?", session_id=first["session_id"])
    heddled.api.ask("Bye", session_id=first["session_id"])
    about = (bad["session_id"], bad["turn_id"], "It should look it up.", "sam")
    test = owner.do(library.report, *about)
    assert owner.do(library.report, *about) == test
    assert (test.by, test.report, test.name) == ("sam", "It should look it up.", "Is F-1 paid?")
    model.script(Say("Hello."), Say("It is paid."))
    assert owner.failure().startswith("It gave the reported answer again.")
    model.script(Say("Hello."), Use(kit.look()), Say("I looked."), Say("PASS"))
    assert owner.failure() is None


def test_a_result_can_become_the_baseline(heddled, owner, far):
    kit.ruled(heddled, far)
    recorded(heddled, owner, kit.pay())
    kit.ruled(heddled, far, ASK)
    (result,) = owner.run()
    owner.do(library.accept, result.replay_id, result.test_id, 1, "owner")
    assert (result.passed, owner.failure()) == (False, None)
    kit.ruled(heddled, far)
    assert owner.failure().startswith("A gate has disappeared")


def test_a_partly_priced_run_says_what_its_cost_leaves_out(heddled, owner, far, model):
    heddled.set("price.scripted/two", "input=1000 output=1000")
    kit.shop(heddled, far, fallback_models=["scripted/two"])
    model.script(Use(kit.look()), Say("Found."))
    owner.save(heddled.api.ask("Please."))
    model.script(Use(kit.look()), Fail(401), Say("Found."))
    (result,) = owner.run()
    tally = owner.read(tally_of, result.replay_id)
    assert (tally.passed, tally.cost_eur > 0, tally.unpriced_calls) == (1, True, 1)
    page = words(Forms(heddled).sign_in().get(f"/tests/runs/{result.replay_id}"))
    assert "Cost: At least €" in page
