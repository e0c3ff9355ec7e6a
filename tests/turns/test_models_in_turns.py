import pytest

from heddled.record.calls import Usage
from tests.support.clock import FakeClock
from tests.support.heddled import Heddled
from tests.support.kit import MODEL, look, shop, texts
from tests.support.model_server import Cut, Fail, Gate, ModelServer, Say, Use


@pytest.fixture
def heddled(tmp_path, model):
    with Heddled(tmp_path, {"SCRIPTED_BASE_URL": model.url}, FakeClock()) as running:
        yield running


def test_a_failing_model_is_retried_and_then_the_fallback_answers(heddled, model):
    heddled.agent(model=MODEL, fallback_models=["scripted/spare"])
    model.script(Fail(429, {"Retry-After": "1"}), Fail(500))
    model.respond(
        lambda body: Cut("half an answer here") if body["model"] == "one" else Say("Whole.")
    )

    answer = heddled.api.ask("Hello")

    assert answer["reply"] == "Whole."
    assert [body["model"] for body in model.requests][:3] == ["one"] * 3
    assert heddled.clock.slept[0] >= 1
    assert [p["model"] for p in heddled.api.payloads(answer["session_id"], "model.failed")] == [
        MODEL
    ]


def test_words_from_a_broken_stream_are_taken_back(heddled, model):
    heddled.agent(model=MODEL)
    gate = Gate()
    model.script(Cut("wrong words that stop", gate=gate), Say("The right words."))
    sent = heddled.api.send_message("Hello")
    gate.wait_reached()

    assert heddled.api.words_shown(sent["session_id"], on_first=gate.open) == "The right words."


def test_when_every_model_fails_the_turn_says_why_and_the_next_one_works(heddled, model):
    heddled.set("scripted_api_key", "sk-very-secret")
    heddled.agent(model=MODEL)
    model.script(Fail(401, body="Incorrect key sk-very-secret"), Say("Back."))

    answer = heddled.api.ask("Hello")

    assert answer["status"] == "error"
    assert "under Settings → Models" in answer["error"]
    assert "sk-very-secret" not in str(heddled.api.events(answer["session_id"]))
    assert heddled.api.ask("Again", session_id=answer["session_id"])["reply"] == "Back."
    assert texts(model.requests[1], "user") == ["Hello", "Again"]


@pytest.mark.parametrize("service", ["deepseek", "gemini", "anthropic"])
def test_reasoning_goes_back_unchanged_after_a_restart(tmp_path, far, service):
    with ModelServer(plays=service) as model:
        environ = {f"{service.upper()}_BASE_URL": model.url, f"{service.upper()}_API_KEY": "k" * 9}
        with Heddled(tmp_path, environ) as heddled:
            shop(heddled, far, model=f"{service}/thinker")
            far.hold()
            model.script(Use(look(), thinking="private thoughts"), Say("Found it."))
            sent = heddled.api.send_message("Look")
            far.wait_for(1)

            heddled.restart()
            far.release()

            assert heddled.api.finished(sent)["reply"] == "Found it."
        assert not model.rejected
        kept = "thought_signature" if service == "gemini" else "private thoughts"
        assert kept in str(model.requests[1])


def test_usage_and_an_actions_cost_add_up_in_euros(heddled, model):
    heddled.set(f"price.{MODEL}", "input=2 cache_read=0.20 cache_write=2.50 output=8")
    heddled.tool("check", type="fixed", config={"value": 1}, cost_eur=0.25)
    heddled.agent(model=MODEL, tools=["check"])
    usage = Usage(input=2000, cache_read=8000, output=500)
    model.script(Use(("check", {}), usage=usage), Say("Fine.", usage))

    session = heddled.api.ask("Check")["session_id"]

    assert heddled.api.payloads(session, "model.responded")[0]["reply"]["cost_eur"] == 0.0096
    summary = heddled.api.get(f"/api/sessions/{session}").json()
    assert (summary["cost_eur"], summary["tokens"]) == (0.2692, 21_000)


def test_the_system_prompt_stays_the_same_as_days_pass(heddled, model):
    heddled.agent(model=MODEL)
    model.respond(lambda _: Say("ok"))
    session = heddled.api.ask("  one, as written \n")["session_id"]
    heddled.clock.advance(3 * 86400)
    heddled.api.ask("two", session_id=session)

    first, second = (body["messages"] for body in model.requests)
    assert "2027-01-08" in first[0]["content"]
    assert first[1]["content"] == "  one, as written \n"
    assert second[: len(first)] == first


@pytest.mark.parametrize(
    ("said", "status", "told"),
    [
        (Say("Half a sen", finish="length"), "completed", "cut off"),
        (Say("", finish="length"), "error", "length limit"),
        (Say("", finish="refusal"), "error", "declined"),
    ],
)
def test_an_answer_that_is_not_whole_says_so(heddled, model, said, status, told):
    heddled.agent(model=MODEL)
    model.script(said)

    answer = heddled.api.ask("Hello")

    assert answer["status"] == status
    assert told in (answer["reply"] or answer["error"])
