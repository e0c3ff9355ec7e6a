import json
import re

import pytest

from heddled.models.protocol import AssistantMessage, ToolMessage, UserMessage
from heddled.record.calls import Call
from heddled.turns.history import History
from tests.support.kit import MODEL, look, shop, texts
from tests.support.model_server import Fail, Say, Use


def is_for_summary(body):
    return "running summary" in body["messages"][0]["content"]


def converse(body):
    """Looks two things up for each message, and summarises by keeping the facts."""
    if is_for_summary(body):
        return Say(" ".join(dict.fromkeys(re.findall(r"FACT-\w+", texts(body)[0]))) or "Nothing.")
    if body["messages"][-1]["role"] == "user":
        return Use(look("a"), look("b"))
    return Say("Noted, with some words to fill the window.")


def test_facts_from_the_first_turns_are_still_there_at_turn_200(heddled, model):
    heddled.tool("look", type="fixed", input={"id": "string"}, config={"value": "found"})
    heddled.agent(model=MODEL, tools=["look"])
    heddled.set("scripted_context_tokens", "4000")
    model.respond(converse)
    session = heddled.api.ask("My customer number is FACT-one.")["session_id"]
    heddled.api.ask("And my town is FACT-two.", session_id=session)

    for number in range(3, 201):
        assert heddled.api.ask(f"Message {number}", session_id=session)["status"] == "completed"

    assert not model.rejected
    assert {"FACT-one", "FACT-two"} <= set(re.findall(r"FACT-\w+", json.dumps(model.requests[-1])))
    assert max(len(json.dumps(body["messages"])) for body in model.requests) < 4000 * 4
    assert 5 < sum(map(is_for_summary, model.requests)) < 60


@pytest.mark.parametrize("keep_tokens", range(0, 220, 10))
def test_no_cut_parts_a_call_from_its_result(keep_tokens):
    calls = (Call("a", "look", {}), Call("b", "look", {}))
    history = History()
    for seq, message in [
        (1, UserMessage("one")),
        (2, AssistantMessage("", calls)),
        (4, ToolMessage("a", "look", "x")),
        (4, ToolMessage("b", "look", "y")),
        (5, AssistantMessage("done")),
        (6, UserMessage("two")),
    ]:
        history.add(seq, message)

    history.replace(history.cut_for(keep_tokens), "summary", 7, None)

    messages = history.messages()
    called = [call.id for m in messages if isinstance(m, AssistantMessage) for call in m.calls]
    assert called == [m.call_id for m in messages if isinstance(m, ToolMessage)]
    assert isinstance(messages[0], UserMessage)
    assert messages[-1] == UserMessage("two")


def test_one_long_turn_is_cut_in_the_middle_and_keeps_its_question(heddled, model, far):
    shop(heddled, far)
    heddled.set("scripted_context_tokens", "3000")
    far.answer(json="words " * 240)
    model.script(Say("Hello."))
    session = heddled.api.ask("Hi")["session_id"]

    def work(body):
        if is_for_summary(body):
            return Say("Looked at some.")
        return Use(look(str(len(far.requests)))) if len(far.requests) < 9 else Say("All nine.")

    model.respond(work)
    assert heddled.api.ask("Compare all nine", session_id=session)["reply"] == "All nine."

    assert any(map(is_for_summary, model.requests))
    assert "Compare all nine" in texts(model.requests[-1])[0]
    assert not model.rejected


def test_a_service_that_says_too_long_gets_a_shorter_conversation(heddled, model):
    heddled.agent(model=MODEL)
    too_long = Fail(400, body="This model's maximum context length is 3000 tokens.")
    model.respond(lambda body: too_long if len(json.dumps(body)) > 12_000 else Say("ok"))
    session = heddled.api.ask("Start")["session_id"]

    answers = [heddled.api.ask("word " * 300, session_id=session) for _ in range(25)]

    assert {answer["status"] for answer in answers} == {"completed"}
    assert 1 <= len(heddled.api.events(session, "model.failed")) <= 2


def test_one_message_that_can_never_fit_does_not_spoil_the_conversation(heddled, model):
    heddled.agent(model=MODEL)
    heddled.set("scripted_context_tokens", "3000")
    too_long = Fail(400, body="This model's maximum context length is 3000 tokens.")
    model.respond(lambda body: too_long if len(json.dumps(body)) > 12_000 else Say("ok"))

    huge = heddled.api.ask("word " * 50_000)

    assert huge["status"] == "error"
    assert heddled.api.ask("A short one", session_id=huge["session_id"])["reply"] == "ok"


def test_without_a_summary_the_oldest_messages_are_left_out(heddled, model):
    heddled.agent(model=MODEL, memory={"session": "none"})
    heddled.set("scripted_context_tokens", "2000")
    model.respond(lambda _: Say("ok"))
    session = heddled.api.ask("Start")["session_id"]

    for number in range(12):
        heddled.api.ask(f"number-{number} " + "word " * 150, session_id=session)

    assert len(model.requests) == 13
    assert "number-0 " not in json.dumps(model.requests[-1])


def test_every_context_can_be_made_again_exactly(heddled, model, far):
    shop(heddled, far)
    heddled.set("scripted_context_tokens", "2000")
    model.respond(converse)
    session = heddled.api.ask("FACT-one")["session_id"]
    heddled.api.post(f"/api/sessions/{session}/inject", json={"text": "A note."})
    for _ in range(8):
        heddled.api.ask("word " * 60, session_id=session)
    shop(heddled, far, instructions="Changed since.")

    built = heddled.api.events(session, "context.built")

    assert any(map(is_for_summary, model.requests))
    for event, sent in zip(built, model.requests, strict=True):
        context = heddled.api.get(f"/api/sessions/{session}/events/{event['seq']}/context").json()
        assert context["system"] == sent["messages"][0]["content"]
        again = "".join(message["text"] for message in context["messages"])
        # The adapter joins neighbouring user messages with line ends.
        assert again.replace("\n", "") == "".join(texts(sent)).replace("\n", "")
    assert heddled.api.get(f"/api/sessions/{session}/events/1/context").status_code == 404


def test_a_summary_that_keeps_failing_does_not_end_the_conversation(heddled, model):
    heddled.agent(model=MODEL)
    heddled.set("scripted_context_tokens", "3000")
    model.respond(lambda body: Say("", finish="length") if is_for_summary(body) else Say("ok"))
    session = heddled.api.ask("Start")["session_id"]

    answers = [heddled.api.ask("word " * 200, session_id=session) for _ in range(15)]

    assert {answer["reply"] for answer in answers} == {"ok"}
    assert len(json.dumps(model.requests[-1]["messages"])) < 3000 * 3
