import json

from tests.support.far_end import Answer
from tests.support.kit import MODEL, look, pay, payments, shop, texts, together
from tests.support.model_server import Gate, Say, Use


def test_a_turn_with_an_action_is_recorded_step_by_step(heddled, model, far):
    shop(heddled, far)
    far.answer(json={"status": "unpaid"})
    model.script(Use(look("F-2231")), Say("It is unpaid."))

    answer = heddled.api.ask("Is F-2231 paid?")

    assert (answer["status"], answer["reply"], answer["error"]) == (
        "completed",
        "It is unpaid.",
        None,
    )
    events = heddled.api.events(answer["session_id"])
    asking = ["context.built", "model.invoked", "model.responded"]
    assert [event["type"] for event in events] == [
        *["message.received", "turn.started", *asking, "tool.called", "tool.result"],
        *[*asking, "message.sent", "turn.completed"],
    ]
    assert [event["seq"] for event in events] == list(range(1, 13))
    assert len({(event["agent"], event["agent_version"]) for event in events}) == 1
    assert texts(model.requests[1]) == ["Is F-2231 paid?", "", '{"status":"unpaid"}']


def test_two_messages_at_once_are_two_whole_turns_in_order(heddled, model, far):
    shop(heddled, far)
    model.respond(lambda body: Use(look()) if body["messages"][-1]["role"] == "user" else Say("ok"))
    session = heddled.api.ask("first")["session_id"]

    answers = together(lambda text: heddled.api.ask(text, session_id=session), ["a", "b"])

    assert [answer["status"] for answer in answers] == ["completed", "completed"]
    events = heddled.api.events(session)
    received = [event["turn_id"] for event in events if event["type"] == "message.received"]
    worked = [event["turn_id"] for event in events if event["type"] != "message.received"]
    assert worked == sorted(worked, key=received.index)
    assert not model.rejected


def test_a_message_that_arrives_mid_turn_waits_for_its_own(heddled, model):
    heddled.agent(model=MODEL)
    gate = Gate()
    model.script(Say("one two", gate=gate), Say("three"))
    first = heddled.api.send_message("first")
    gate.wait_reached()

    second = heddled.api.send_message("second", session_id=first["session_id"])
    assert second["status"] == "queued"
    gate.open()

    assert heddled.api.finished(second)["reply"] == "three"
    assert texts(model.requests[1]) == ["first", "one two", "second"]


def test_a_note_joins_after_the_result_and_never_before_it(heddled, model, far):
    shop(heddled, far)
    far.hold()
    model.script(Use(pay()), Say("Paid."))
    sent = heddled.api.send_message("Pay it")
    far.wait_for(1)

    heddled.api.post(f"/api/sessions/{sent['session_id']}/inject", json={"text": "Be brief."})
    far.release()

    assert heddled.api.finished(sent)["reply"] == "Paid."
    last_two = model.requests[1]["messages"][-2:]
    assert [message["role"] for message in last_two] == ["tool", "user"]
    assert "Be brief." in last_two[1]["content"]
    assert heddled.api.payloads(sent["session_id"], "operator.injected")[0]["by"] == "owner"


def test_cancel_breaks_off_a_model_call_and_the_next_message_still_runs(heddled, model):
    heddled.agent(model=MODEL)
    gate = Gate()
    model.script(Say("never finished", gate=gate), Say("Hello."))
    first = heddled.api.send_message("Write an essay")
    gate.wait_reached()
    second = heddled.api.send_message("Hi", session_id=first["session_id"])

    heddled.api.post(f"/api/sessions/{first['session_id']}/cancel").raise_for_status()

    assert heddled.api.finished(first)["error"] == "Stopped by owner."
    assert heddled.api.finished(second)["reply"] == "Hello."
    assert model.abandoned.wait(10)
    assert "Stopped by owner." in texts(model.requests[1], "assistant")[0]
    assert heddled.api.post(f"/api/sessions/{first['session_id']}/cancel").status_code == 409


def test_cancel_lets_a_payment_under_way_finish_and_starts_no_other(heddled, model, far):
    shop(heddled, far)
    far.hold()
    model.script(Use(pay(1), pay(2)))
    sent = heddled.api.send_message("Pay both")
    far.wait_for(1)

    heddled.api.post(f"/api/sessions/{sent['session_id']}/cancel").raise_for_status()
    far.release()

    assert heddled.api.finished(sent)["status"] == "error"
    assert [o["status"] for o in heddled.api.outcomes(sent["session_id"])] == ["ok", "refused"]
    assert len(payments(far)) == 1


def test_reads_run_side_by_side_and_a_change_waits_for_them(heddled, model, far):
    shop(heddled, far)
    far.answer(lambda request: Answer(json=request.path))
    far.hold()
    model.script(Use(look("a"), look("b"), look("c"), pay(), look("d")), Say("Done."))
    sent = heddled.api.send_message("Go")

    assert {request.path for request in far.wait_for(3)} == {"/look/a", "/look/b", "/look/c"}
    assert len(heddled.api.events(sent["session_id"], "tool.called")) == 3
    far.release()

    heddled.api.finished(sent)
    assert [request.path for request in far.requests[3:]] == ["/pay", "/look/d"]
    assert texts(model.requests[1], "tool") == ["/look/a", "/look/b", "/look/c", "/pay", "/look/d"]


def test_the_step_limit_ends_a_turn_in_plain_words(heddled, model, far):
    shop(heddled, far, max_steps=3)
    model.respond(lambda body: Use(look(str(len(body["messages"])))))

    answer = heddled.api.ask("Go on for ever")

    assert answer["status"] == "error"
    assert "limit of 3 steps" in answer["error"]
    assert len(model.requests) == 3
    model.script(Say("Carrying on."))
    assert heddled.api.ask("Carry on", session_id=answer["session_id"])["reply"] == "Carrying on."


def test_repeating_one_call_ends_the_turn(heddled, model, far):
    shop(heddled, far)
    model.respond(lambda _: Use(look()))

    answer = heddled.api.ask("Go")

    assert "kept repeating the same call to look" in answer["error"]
    assert len(far.requests) == 3


def test_a_read_that_brings_news_each_time_is_not_a_repeat(heddled, model, far):
    shop(heddled, far)
    far.answer(lambda _: Answer(json={"done": len(far.requests)}))
    model.script(*[Use(look())] * 6, Say("Finished."))

    assert heddled.api.ask("Wait for it")["reply"] == "Finished."


def test_empty_arguments_run_and_cut_off_ones_do_not(heddled, model, far):
    shop(heddled, far, tools=["pay", "hours"])
    heddled.tool("hours", type="fixed", config={"value": "9 to 5"})
    cut_off = Use(("pay", '{"amount_eur": 12'), finish="length")
    model.script(Use(("hours", "")), cut_off, Say("Sorry."))

    answer = heddled.api.ask("Go")

    assert [o["status"] for o in heddled.api.outcomes(answer["session_id"])] == ["ok", "refused"]
    assert "cut off" in texts(model.requests[2], "tool")[1]
    assert not far.requests
    assert not model.rejected


def test_a_wrong_name_or_wrong_arguments_are_told_to_the_model(heddled, model, far):
    shop(heddled, far)
    model.script(Use(("pai", {}), ("pay", {"invoice": "F-1", "amount_eur": "lots"})), Say("Hm."))

    assert heddled.api.ask("Go")["status"] == "completed"

    wrong_name, wrong_type = texts(model.requests[1], "tool")
    assert "Did you mean pay?" in wrong_name
    assert "amount_eur" in wrong_type
    assert not far.requests


def test_a_long_result_is_shortened_and_can_be_read_in_parts(heddled, model, far):
    shop(heddled, far)
    whole = "".join(f"line {number}\n" for number in range(5000))
    far.answer(json=whole)

    def read_on(body):
        _, marker, hint = body["messages"][-1]["content"].rpartition("call read_result with ")
        return Use(("read_result", json.loads(hint[:-2]))) if marker else Say("Read it all.")

    model.script(Use(look()))
    model.respond(read_on)
    answer = heddled.api.ask("Read it")

    parts = [text.partition("\n[Shortened")[0] for text in texts(model.requests[-1], "tool")]
    assert len(parts) > 2
    assert "".join(parts) == whole
    assert heddled.api.outcomes(answer["session_id"])[0]["result"] == whole
    offered = [[tool["function"]["name"] for tool in body["tools"]] for body in model.requests]
    assert offered[:2] == [["look", "pay"], ["look", "pay", "read_result"]]


def test_a_handler_that_misbehaves_troubles_no_other_conversation(heddled, model):
    heddled.tool(
        "spin", "def handle(args, ctx):\n    while True: pass", timeout_s=2, read_only=True
    )
    heddled.tool("quit", "import sys\ndef handle(args, ctx): sys.exit(3)", read_only=True)
    heddled.tool("flood", "def handle(args, ctx): return 'x' * 20_000_000")
    heddled.tool("fine", "def handle(args, ctx): return [ctx.agent, ctx.channel, ctx.caller]")
    heddled.agent(tools=["spin", "quit", "flood", "fine"])

    answers = together(
        lambda n: heddled.api.ask(f"/tool {n} {{}}"), ["spin", "quit", "flood", "fine"]
    )

    spin, quit, flood, fine = (heddled.api.outcomes(a["session_id"])[0] for a in answers)
    assert (spin["status"], quit["status"]) == ("failed", "failed")
    assert len(json.dumps(flood)) < 1_100_000
    assert fine["result"] == ["helper", "webhook", "owner"]
    assert {answer["status"] for answer in answers} == {"completed"}


def test_a_note_that_comes_while_the_answer_is_written_is_taken_into_it(heddled, model):
    heddled.agent(model=MODEL)
    gate = Gate()
    model.script(Say("You will get a refund.", gate=gate), Say("I will look into it."))
    sent = heddled.api.send_message("Refund?")
    gate.wait_reached()

    heddled.api.post(f"/api/sessions/{sent['session_id']}/inject", json={"text": "No promises."})
    gate.open()

    assert heddled.api.finished(sent)["reply"] == "I will look into it."
    assert len(heddled.api.events(sent["session_id"], "message.sent")) == 1


def test_words_beside_a_call_that_was_refused_never_become_the_reply(heddled, model, far):
    shop(heddled, far, policies=[{"tool": "pay", "deny": True}])
    model.script(Use(pay(), text="I have paid it."), Say(""))

    assert "paid" not in heddled.api.ask("Pay")["reply"]


def test_a_proxys_timeout_is_unknown_and_the_retry_waits_for_a_person(heddled, model, far):
    shop(heddled, far)
    far.answer(504)
    model.respond(lambda _: Use(pay()))

    answer = heddled.api.ask("Pay")

    assert answer["status"] == "waiting-approval"
    assert [o["status"] for o in heddled.api.outcomes(answer["session_id"])] == ["unknown"]
    assert len(far.requests) == 1


def test_the_retry_of_a_change_that_failed_carries_the_same_idempotency_key(heddled, model, far):
    shop(heddled, far)
    far.answer(lambda _: Answer(500 if len(far.requests) == 1 else 200))
    model.script(Use(pay()), Use(pay()), Use(pay()), Say("Paid twice, as asked."))

    heddled.api.ask("Pay twice")

    failed, retry, another = (request.headers["Idempotency-Key"] for request in far.requests)
    assert failed == retry != another


def test_stopping_one_turn_twice_does_not_stop_the_next(heddled, model):
    heddled.agent(model=MODEL)
    first_gate, second_gate = Gate(), Gate()
    model.script(Say("one two", gate=first_gate), Say("three four", gate=second_gate))
    first = heddled.api.send_message("first")
    first_gate.wait_reached()
    second = heddled.api.send_message("second", session_id=first["session_id"])
    address, body = f"/api/sessions/{first['session_id']}/cancel", {"turn_id": first["turn_id"]}

    heddled.api.post(address, json=body).raise_for_status()
    second_gate.wait_reached()

    assert heddled.api.post(address, json=body).status_code == 409
    second_gate.open()
    assert heddled.api.finished(second)["reply"] == "three four"
