"""Step in, Stop, Try again, Branch from here, and settling an unknown outcome."""

import re

import pytest

from tests.support.browser import Forms, words
from tests.support.kit import MODEL, look, order, pay, ruled, shop, texts
from tests.support.model_server import Fail, Gate, Say, Use


@pytest.fixture
def forms(heddled):
    return Forms(heddled).sign_in()


def press(forms, answer, verb, **fields):
    page = f"/activity/{answer['session_id']}"
    return forms.submit(page, f"{page}/{verb}", **fields)


def test_a_note_reaches_the_assistant_and_an_empty_one_is_refused(heddled, forms, model):
    heddled.agent(model=MODEL)
    model.respond(lambda _: Say("Fine."))
    answer = heddled.api.ask("Hello")

    assert "The note is empty" in words(press(forms, answer, "note", text=" "))
    assert "owner stepped in" in words(press(forms, answer, "note", text="Offer no discount."))

    heddled.api.ask("And?", session_id=answer["session_id"])
    assert "Offer no discount." in str(texts(model.requests[-1]))


def test_stop_ends_the_turn_that_was_on_screen_and_no_other(heddled, forms, model):
    heddled.agent(model=MODEL)
    gate = Gate()
    model.script(Say("Never.", gate=gate), Say("Second.", gate=gate))
    first = heddled.api.send_message("One")
    gate.wait_reached()
    second = heddled.api.send_message("Two", session_id=first["session_id"])
    shown = forms.get(f"/activity/{first['session_id']}").text
    turn_id = re.search(r'/stop".*?name="turn_id" value="(\w+)"', shown, re.DOTALL)[1]

    press(forms, first, "stop", turn_id=turn_id)
    assert heddled.api.finished(first)["error"] == "Stopped by owner."
    assert "nothing to stop" in words(press(forms, first, "stop", turn_id=turn_id))

    gate.open()
    assert heddled.api.finished(second)["reply"] == "Second."


def test_try_again_names_what_had_already_changed_in_every_try(heddled, forms, far, model):
    shop(heddled, far)
    model.script(Use(look("L-9"), pay(40, "F-7")), Fail(401), Fail(401), Say("Paid."))
    failed = heddled.api.ask("Pay it")
    session = failed["session_id"]

    for turns in (2, 3):
        warning = words(forms.get(f"/activity/{session}")).partition("Try again")[0]
        assert "ask for them again: Pay F-7, €40.00" in warning
        assert "L-9" not in warning
        last = heddled.api.events(session)[-1]["turn_id"]
        press(forms, failed, "retry", turn_id=last).raise_for_status()
        heddled.api.wait_for(session, "turn.completed", turns)

    assert "Try again" not in words(forms.get(f"/activity/{session}"))
    assert press(forms, failed, "retry", turn_id=failed["turn_id"]).status_code == 409


def test_an_unknown_outcome_says_what_to_look_for_and_is_settled_once(heddled, forms, far):
    ruled(heddled, far)
    far.answer(500)
    answer = heddled.api.ask(order(pay(40, "F-7")))
    far.answer(504)
    heddled.api.ask(order(pay(40, "F-7")), session_id=answer["session_id"])

    asking = words(forms.get(f"/activity/{answer['session_id']}/steps"))
    key = far.requests[-1].headers["idempotency-key"]
    assert f"Invoice F-7 Amount €40.00 Idempotency key {key} " in asking
    call_id = forms.hidden(f"/activity/{answer['session_id']}")["call_id"]
    assert press(forms, answer, "settle").status_code == 400

    settled = words(press(forms, answer, "settle", happened="no", note="Not at the bank."))
    assert "owner checked: “Pay” did not happen." in settled
    assert "Did “Pay” happen?" not in settled
    late = words(press(forms, answer, "settle", call_id=call_id, happened="yes", note="Found it."))
    assert re.search("owner has already settled this.*Found it.", late)


def test_a_branch_opens_in_try_it_and_knows_what_was_settled(heddled, forms, far):
    ruled(heddled, far)
    far.answer(504)
    sender = heddled.key("shop")
    first = sender.ask(order(pay()))
    press(forms, first, "settle", happened="no")
    second = sender.ask("Now & then?", session_id=first["session_id"])

    opened = press(forms, first, "branch", turn_id=second["turn_id"], practice="yes")

    copy = re.fullmatch(r"/agents/helper/try/(\w+)", opened.raise_for_status().url.path)[1]
    assert opened.url.params["text"] == "Now & then?"
    session = heddled.api.get(f"/api/sessions/{copy}").json()
    assert (session["caller"], session["practice"], len(far.requests)) == ("owner", True, 1)
    assert re.search("did not happen.*Open the original", words(forms.get(f"/activity/{copy}")))


def test_a_branch_from_the_start_is_a_new_conversation_with_what_fits(heddled, forms):
    heddled.agent()
    answer = heddled.api.ask("請" * 5000)

    opened = press(forms, answer, "branch", practice="yes")

    assert (opened.url.path, opened.url.params["practice"]) == ("/agents/helper/try", "yes")
    assert opened.url.params["text"].startswith("請" * 250)
    assert len(opened.url.query) < 3100
    assert "only its start" in words(opened)


def test_a_viewer_is_offered_nothing_and_can_do_nothing(heddled, far, model):
    shop(heddled, far)
    far.answer(504)
    model.script(Use(pay()), Fail(401))
    answer = heddled.api.ask("Pay it")
    heddled.person("vera", "viewer")
    forms = Forms(heddled).sign_in("vera")

    shown = forms.get(f"/activity/{answer['session_id']}")

    assert "Did “Pay” happen?" in words(shown)
    assert re.findall(r'method="post" action="([^"]*)"', shown.text) == ["/logout"]
    for verb in ("note", "stop", "retry", "settle", "branch"):
        assert press(forms, answer, verb).status_code == 403
