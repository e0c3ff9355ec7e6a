import pytest
from sqlalchemy import select

from heddled.people.key_changes import Change
from heddled.people.keys import change_key
from heddled.record.events import MessageReceived
from heddled.store import jobs, sessions, tables
from heddled.turns import operating
from heddled.turns.inbox import queue_message
from tests.support.crashing import DIED
from tests.support.heddled import Heddled
from tests.support.kit import MODEL, amounts, look, order, pay, payments, shop, texts, together
from tests.support.model_server import Gate, Say, Use
from tests.support.outsiders import McpCaller, openai_client
from tests.turns.test_crashes import accept_without_running, after_the_lease, run_until
from tests.web.test_openai_api import ask

IBAN = "NL91ABNA0417164300"
TALKING = ["look", "pay", "ask_user", "plan"]
A_DAY_S = 24 * 3600


def question(**more):
    return "ask_user", {"question": "Which account?", "choices": ["Main", "Savings"], **more}


def plan(*statuses):
    return "plan", {"steps": [{"text": f"Step {n}", "status": s} for n, s in enumerate(statuses)]}


def asked(heddled, far, model, *answers, **agent):
    shop(heddled, far, tools=TALKING, **agent)
    model.script(*answers)
    waiting = heddled.api.ask("Pay it.")
    assert waiting["status"] == "waiting-answer"
    return waiting


def reply_to(heddled, sent, text, **more):
    return heddled.api.ask(text, session_id=sent["session_id"], **more)


def last_read(model, role="tool"):
    assert not model.rejected
    return texts(model.requests[-1], role)


@pytest.mark.parametrize(
    ("choices", "typed", "meant"),
    [
        (["Main", "Savings"], " 2. ", "Savings"),
        (["Main", "Savings"], "3", "3"),
        (["Main", "Savings"], "Neither", "Neither"),
        (["2", "4"], "2", "2"),
    ],
)
def test_the_next_message_is_the_answer(heddled, far, model, choices, typed, meant):
    waiting = asked(heddled, far, model, Use(question(choices=choices)), Say("Paid."))
    assert all(words in waiting["reply"] for words in ("Which account?", *choices, "24 hours"))

    done = reply_to(heddled, waiting, typed)

    assert done == {**waiting, "status": "completed", "reply": "Paid."}
    assert last_read(model) == [f'{{"answer":"{meant}"}}']


def test_off_it_costs_no_tokens(heddled, model):
    heddled.agent(model=MODEL)
    model.script(Say("Hello."))
    heddled.api.ask("Hello")
    assert not any(name in str(model.requests[0]) for name in ("ask_user", "plan", "steer"))


def test_an_answer_sent_again_is_taken_once(heddled, far, model):
    waiting = asked(heddled, far, model, Use(question()), Say("Paid."))
    key = {"Idempotency-Key": "one"}

    answers = together(lambda _: reply_to(heddled, waiting, "1", headers=key), range(4))

    assert [each["reply"] for each in answers] == ["Paid."] * 4
    assert len(model.requests) == 2


def test_only_whoever_was_asked_can_answer(heddled, far, model):
    waiting = asked(heddled, far, model, Use(question()))
    for text in ("1", "/steer pay twice"):
        body = {"text": text, "session_id": waiting["session_id"]}
        other = heddled.key(f"other{len(text)}").post("/api/agents/helper/webhook", json=body)
        assert other.status_code in (403, 404)


def test_after_a_day_and_a_restart_the_default_is_used_and_the_reply_says_so(timed, far, model):
    waiting = asked(timed, far, model, Use(question(default="Main")), Say("Paid."))
    timed.restart()
    timed.skip(A_DAY_S)

    assert timed.api.finished(waiting)["reply"] == (
        "Paid.\n\n(Nobody answered “Which account?”, so the default was used: “Main”.)"
    )


def test_without_a_default_the_model_is_told_not_to_guess(timed, far, model):
    timed.set("question_wait_hours", "1")
    waiting = asked(timed, far, model, Use(question()), Say("I need the account."))
    timed.skip(3600)

    assert timed.api.finished(waiting)["reply"] == "I need the account."
    assert "do not guess" in last_read(model)[0]


@pytest.mark.parametrize("channel", ["schedule", "poll"])
def test_unattended_work_does_not_wait(heddled, far, model, channel):
    shop(heddled, far, tools=TALKING)
    model.script(Use(question(default="Main")), Use(question()), Say("Done."))
    engine, name = heddled.services.engine, "s_" + "0" * 20

    def fire(conn):
        now = engine.clock.now()
        sessions.add(conn, sessions.Session(name, "helper", channel, None, "prod", created_at=now))
        return queue_message(engine.journal(conn, name), MessageReceived("Go"))

    turn = heddled.run(engine.store.write(fire))

    reply = heddled.api.finished({"session_id": name, "turn_id": turn.id})["reply"]
    assert "the default was used: “Main”" in reply
    assert "Nobody is there" in last_read(model)[1]


def test_an_assistant_that_was_asked_passes_its_question_up(heddled, far, model):
    shop(heddled, far, name="payer", tools=TALKING, description="Pays.")
    heddled.agent(tools=["agent:payer"])
    model.script(Use(question(default="Main")), Say("Which account?"))

    answer = heddled.api.ask(order(("ask_payer", {"message": "Pay."})))

    assert (answer["status"], answer["reply"]) == ("completed", "I asked payer. Which account?")
    assert "Put your question" in last_read(model)[0]


def test_a_change_asked_for_before_the_answer_is_not_made(heddled, far, model):
    waiting = asked(heddled, far, model, Use(look(), question(), pay()), Say("Not paid."))
    reply_to(heddled, waiting, "Neither")

    statuses = [each["status"] for each in heddled.api.outcomes(waiting["session_id"])]
    assert (statuses, payments(far)) == (["ok", "ok", "refused"], [])


def test_a_question_waits_behind_an_approval(heddled, far, model):
    shop(heddled, far, tools=TALKING, policies=[{"tool": "pay", "requires_approval": True}])
    model.script(Use(pay(), question()), Say("Paid."))
    waiting = heddled.api.ask("Pay it.")
    assert waiting["status"] == "waiting-approval"

    heddled.person("boss", "member").decide(heddled.api.approvals()[0]).raise_for_status()
    heddled.api.wait_for(waiting["session_id"], "turn.waiting", 2)

    assert reply_to(heddled, waiting, "1")["reply"] == "Paid."


def test_a_rule_made_during_the_wait_holds(heddled, far, model):
    waiting = asked(heddled, far, model, Use(question()), Use(pay()))
    shop(heddled, far, tools=TALKING, policies=[{"tool": "pay", "requires_approval": True}])

    assert reply_to(heddled, waiting, "1")["status"] == "waiting-approval"
    assert payments(far) == []


def test_a_rule_can_keep_it_from_asking(heddled, far, model):
    shop(heddled, far, tools=TALKING, policies=[{"tool": "ask_user", "deny_channels": ["webhook"]}])
    model.script(Use(question()), Say("I cannot ask."))

    assert heddled.api.ask("Pay it.")["status"] == "completed"
    assert last_read(model)[0].startswith("Not run")


def test_hidden_values_stay_out_of_the_record(heddled, far, model):
    hiding = [{"tool": "*", "redact": ["iban"]}]
    other = "DE89370400440532013000"
    calls = Use(question(question=f"To {IBAN}?", choices=[IBAN], default=IBAN))
    waiting = asked(heddled, far, model, calls, Say("Paid."), policies=hiding)
    assert f"To {IBAN}?" in waiting["reply"]

    assert reply_to(heddled, waiting, "/steer or GB82WEST12345698765432") == waiting
    reply_to(heddled, waiting, f"No, to {other}")

    assert other in last_read(model)[0]
    assert "GB82WEST" in last_read(model, "user")[-1]
    assert not any(heddled.files_holding(value) for value in (IBAN, other, "GB82WEST"))


def test_a_stop_withdraws_the_question(heddled, far, model):
    waiting = asked(heddled, far, model, Use(question()), Say("Hello."))
    heddled.run(heddled.services.inbox.cancel(waiting["session_id"], "owner"))
    assert heddled.api.finished(waiting)["status"] == "error"

    assert reply_to(heddled, waiting, "Hello")["reply"] == "Hello."
    assert last_read(model, "user")[-1] == "Hello"


def test_while_its_assistant_is_paused_a_question_keeps_the_time_it_had_left(timed, far, model):
    def do(verb):
        timed.run(timed.services.store.write(verb, timed.services.engine, "helper", "owner"))

    def due_at():
        store = timed.services.store
        turn_job = select(tables.jobs.c.run_at).filter_by(kind="turn", worker=None)
        return timed.run(store.read(lambda conn: conn.scalar(turn_job)))

    waiting = asked(timed, far, model, Use(question(default="Main")), Use(pay()), Say("Paid."))
    timed.skip(A_DAY_S - 60)
    do(operating.pause)
    body = {"text": "1", "session_id": waiting["session_id"]}
    assert "paused" in timed.api.post("/api/agents/helper/webhook", json=body).text
    timed.skip_until(lambda: due_at() == jobs.NEVER, 0)

    timed.skip(3 * A_DAY_S)
    do(operating.resume)
    timed.skip_until(lambda: due_at() == timed.clock.now() + 60_000, 0)
    assert payments(far) == []

    timed.skip(60)
    assert timed.api.finished(waiting)["reply"].startswith("Paid.")
    assert len(payments(far)) == 1


def test_a_message_queued_before_the_question_is_not_its_answer(heddled, far, model):
    shop(heddled, far, tools=TALKING)
    gate = Gate()
    model.script(Use(question(), text="One thing", gate=gate), Say("Paid."), Say("Sunny."))
    first = heddled.api.send_message("Pay it.")
    gate.wait_reached()
    queued = heddled.api.send_message("The weather?", session_id=first["session_id"])
    gate.open()
    heddled.api.wait_for(first["session_id"], "turn.waiting", 2)

    assert reply_to(heddled, first, "1")["reply"] == "Paid."
    assert heddled.api.finished(queued)["reply"] == "Sunny."


def test_a_sender_that_does_not_wait_is_called_back_with_the_question(heddled, owner, far, model):
    shop(heddled, far, tools=TALKING)
    model.script(Use(question()), Say("Paid."))
    caller = heddled.key("shop")
    owner.do(change_key, "shop", Change(callback=far.url + "/in"), "owner")

    session = caller.send_message("Pay it.")["session_id"]
    far.wait_for(1)
    caller.send_message("1", session_id=session)
    far.wait_for(2)

    told = [(each.json["type"], each.json["status"]) for each in far.requests]
    assert told == [("question.asked", "waiting-answer"), ("turn.completed", "completed")]


@pytest.mark.parametrize("stream", [False, True])
def test_a_chat_front_end_answers_by_its_next_message(heddled, far, model, stream):
    shop(heddled, far, tools=TALKING)
    model.script(Use(question(), text="One thing."), Say("Paid."))
    client = openai_client(heddled.key("front"))

    shown, session = ask(client, "Pay it.", stream=stream)

    assert "2. Savings" in shown
    assert ask(client, "Pay it.", shown, "2", stream=stream) == ("Paid.", session)
    assert "Savings" in last_read(model)[0]


def test_an_mcp_client_is_told_how_to_answer(heddled, far, model):
    shop(heddled, far, tools=TALKING, expose={"mcp": True})
    model.script(Use(question()), Say("Paid."))
    caller = McpCaller(heddled.key("editor"))

    first = caller.ask("Pay it.")
    done = caller.ask("1", session_id=first.structured_content["session_id"])

    assert first.structured_content["status"] == "waiting-answer"
    assert "with the answer" in first.content[-1].text
    assert done.structured_content["reply"] == "Paid."


def test_the_command_line_says_how_to_answer(command, far):
    shop(command, far, model="mock/echo", tools=TALKING)

    first = command("chat", "helper", "Pay invoice F-1")
    session = first.stderr.split()[-1]
    command("chat", "helper", "40 euros", "--session", session)

    assert "I need the amount" in first.stdout
    assert f'heddled chat helper "ANSWER" --session {session}' in first.stdout
    assert amounts(far) == [40]


def ask_then_pay(body):
    steps = [Use(plan("doing"), question()), Use(pay()), Say("Done.")]
    return steps[len(texts(body, "assistant"))]


@pytest.mark.parametrize(("answered", "commit"), [(False, 1), (False, 2), (True, 1), (True, 2)])
@pytest.mark.parametrize("when", ["before", "after"])
def test_a_crash_asks_once_and_keeps_the_answer(command, model, far, when, answered, commit):
    shop(command, far, tools=TALKING)
    model.respond(ask_then_pay)
    sent = accept_without_running(command, "Go")
    session = sent["session_id"]
    if answered:
        with Heddled(command.root, command.environ) as heddled:
            heddled.api.wait_for(session, "turn.waiting")
        with Heddled(command.root, worker=False) as heddled:
            heddled.api.send_message("2", session_id=session)

    assert run_until(command, when, commit).returncode == DIED

    with after_the_lease(command) as heddled:
        if not answered:
            heddled.api.wait_for(session, "turn.waiting")
            heddled.api.send_message("2", session_id=session)
        assert heddled.api.finished(sent)["reply"] == "Done."
        assert len(heddled.api.events(session, "question.asked")) == 1
    assert "Savings" in last_read(model)[1]
    assert len(payments(far)) <= 1


def test_a_saved_test_plays_the_answer_back(heddled, owner, far, model):
    waiting = asked(heddled, far, model, Use(plan("todo"), question()), Use(pay()), Say("Paid."))
    owner.save(reply_to(heddled, waiting, "2"))
    model.script(Use(question(question="From which account?")), Use(pay()), Say("Paid."))

    assert owner.failure() is None
    assert "Savings" in last_read(model)[0]
    assert len(payments(far)) == 1


def steered_during(heddled, far, model, first, *then):
    shop(heddled, far, tools=TALKING)
    gate = Gate()
    model.script(first(gate), *then)
    sent = heddled.api.send_message("Pay it.")
    gate.wait_reached()
    joined = heddled.api.send_message("/steer only 40", session_id=sent["session_id"])
    gate.open()
    assert joined["turn_id"] == sent["turn_id"]
    return heddled.api.finished(sent)


def test_a_steer_is_read_before_the_next_change_is_made(heddled, far, model):
    def first(gate):
        return Use(look(), pay(100), text="Paying now", gate=gate)

    done = steered_during(heddled, far, model, first, Use(pay(40)), Say("Paid 40."))

    assert (done["reply"], amounts(far)) == ("Paid 40.", [40])
    assert texts(model.requests[1])[-1].endswith("only 40")


def test_a_steer_during_the_answer_sends_the_model_back_to_it(heddled, far, model):
    done = steered_during(heddled, far, model, lambda gate: Say("All 100.", gate=gate), Say("40."))
    assert done["reply"] == "40."


def test_a_steer_with_nothing_running_is_a_message(heddled, model):
    heddled.agent(model=MODEL)
    model.script(Say("Yes."))

    assert heddled.api.ask("/steer be brief")["reply"] == "Yes."
    assert last_read(model, "user") == ["be brief"]
    empty = heddled.api.post("/api/agents/helper/webhook", json={"text": "/steer "})
    assert "Say what to change" in empty.json()["error"]
