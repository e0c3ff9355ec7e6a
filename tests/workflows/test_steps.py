import json

import pytest

from tests.support import kit
from tests.support.crew import ends, verdict
from tests.support.model_server import Fail, Gate, Say, Use

IBAN = "NL91ABNA0417164300"


def test_research_drafts_a_check_and_an_approval(heddled, crew):
    crew.weekly()
    answer = heddled.key("shop").ask("prices")
    assert answer["status"] == "waiting-approval"
    (request,) = heddled.api.approvals()
    assert request["arguments"] == {"body": "tea rose.\n\nrice is up."}
    assert crew.sent() == []
    heddled.restart()
    heddled.api.decide(request).raise_for_status()
    assert json.loads(heddled.api.finished(answer)["reply"]) == {"ok": True}
    assert crew.sent() == ["tea rose.\n\nrice is up."]
    assert crew.heard["researcher"][0].startswith("Find this week's news on prices\n")
    assert [len(crew.heard[name]) for name in ("researcher", "writer", "reviewer")] == [1, 3, 3]
    assert "Past tense." in crew.heard["writer"][-1]
    assert not crew.model.rejected


def test_output_that_does_not_fit_is_asked_for_again_in_the_same_conversation(heddled, crew):
    answers = ["About twelve.", '{"total": "12"}', 'Here: {"total": 12}']
    crew.hire("counter", lambda said: answers[len(said) // 2])
    crew.workflow("- {id: count, ask: counter, message: Count., output: {total: number}}")
    assert heddled.api.ask("Go")["reply"] == '{"total": 12}'
    assert "'total' must be a number, not text" in crew.heard["counter"][2]
    answers[2] = "No."
    assert "The answer of counter never fitted" in heddled.api.ask("Go")["error"]
    assert len(crew.heard["counter"]) == 6


@pytest.mark.parametrize(
    ("says", "error", "drafts"),
    [
        (verdict(False, "Too long."), "reviewer did not accept it in 2 tries: Too long.", 2),
        ("Looks fine to me!", "reviewer never gave a verdict that could be read", 1),
        ('{"accepted": "false", "reasons": ""}', "never gave a verdict", 1),
    ],
)
def test_a_result_is_not_done_until_it_is_accepted(heddled, crew, says, error, drafts):
    crew.hire("writer", "All done.")
    crew.hire("reviewer", says)
    crew.workflow("""
        - id: draft
          ask: writer
          message: Write.
          check: {by: reviewer, tries: 2, criteria: "It names {input}."}
        - {id: send, run: send_update, with: {body: "{draft}"}}
    """)
    answer = heddled.api.ask("Acme")
    assert error in answer["error"] and answer["error"].endswith("So “Send” did not run.")
    assert "It names Acme." in crew.heard["reviewer"][0]
    assert (len(crew.heard["writer"]), crew.sent()) == (drafts, [])


def test_ready_steps_run_side_by_side_and_the_next_waits_for_both(heddled, crew):
    gate = Gate()
    crew.hire("slow", lambda said: Say(f"{said[0]} done", gate=gate))
    crew.workflow("""
        - {id: a, ask: slow, message: A}
        - {id: b, ask: slow, message: B, needs: []}
        - {id: both, run: send_update, with: {body: "{a}, {b}"}, needs: [a, b]}
    """)
    answer = heddled.api.send_message("Go")
    gate.wait_reached(count=2)
    gate.open()
    heddled.api.finished(answer)
    assert crew.sent() == ["A done, B done"]


def test_a_fan_out_keeps_its_order_and_its_bound(heddled, crew):
    crew.hire("echo", lambda said: Say(said[0], delay=0.05 if said[0] == "0" else 0))
    crew.workflow('- {id: all, ask: echo, for_each: input.list, concurrency: 3, message: "{item}"}')
    answer = heddled.api.ask(json.dumps({"list": list(range(8))}))
    assert answer["reply"].split() == list("01234567")
    under_way, most = 0, 0
    for event in heddled.api.events(answer["session_id"]):
        under_way += {"tool.called": 1, "tool.result": -1}.get(event["type"], 0)
        most = max(most, under_way)
    assert most == 3


def test_actions_for_items_are_sent_together_under_an_exact_cap(heddled, crew, far):
    kit.shop(heddled, far, name="unused")
    crew.workflow(
        """
        - id: pay
          run: pay
          for_each: "{input}"
          concurrency: 10
          when: {item.eur: {above: 0}}
          with: {invoice: "{item.id}", amount_eur: "{item.eur}"}
        """,
        "policies: [{tool: pay, budget: {max_eur_per_day: 500}}]",
    )
    far.hold()
    bills = [{"id": 0, "eur": 0}, *({"id": n, "eur": "100"} for n in range(1, 8))]
    answer = heddled.api.send_message(json.dumps(bills))
    far.wait_for(5)
    far.release()
    assert "2 of 8 items failed. Item 7: Daily budget" in heddled.api.finished(answer)["error"]
    assert sorted(each["invoice"] for each in kit.payments(far)) == list("12345")
    assert kit.amounts(far) == [100] * 5


@pytest.mark.parametrize(
    ("total", "expected", "reply"),
    [
        (500, {"big": "done", "small": "skipped", "tell": "done"}, "Big."),
        (5, {"big": "skipped", "small": "done", "tell": "skipped"}, '{"ok": true}'),
        ("many", {"big": "failed", "small": "failed", "tell": "blocked"}, None),
    ],
)
def test_when_skips_a_step_and_never_guesses(heddled, crew, total, expected, reply):
    crew.hire("boss", "Big.")
    crew.workflow("""
        - {id: small, run: send_update, with: {body: x}, when: {input.total: {at_most: 100}}}
        - {id: big, ask: boss, message: Look., when: {"{input.total}": {above: 100}}, needs: []}
        - {id: tell, ask: boss, message: "Say {big}", when: {big: {is: big.}}}
    """)
    answer = heddled.api.ask(json.dumps({"total": total}))
    assert (ends(heddled.api, answer), answer["reply"]) == (expected, reply)
    assert reply or "Nobody can tell whether {input.total} is above 100" in answer["error"]


def test_the_first_answer_wins_and_the_losers_are_stopped(heddled, crew, far):
    never, quick = Gate(), Gate()
    kit.shop(heddled, far, name="unused")
    crew.hire("slow", Say("Slow answer.", gate=never))
    crew.hire("broken", Fail(400))
    crew.hire("quick", Say("Quick answer.", gate=quick))
    crew.workflow('- {id: race, first_of: [slow, broken, quick], message: "{input}"}')
    answer = heddled.api.send_message("Go")
    never.wait_reached()
    heddled.api.wait_for(answer["session_id"], "tool.result")
    quick.open()
    assert heddled.api.finished(answer)["reply"] == "Quick answer."
    slow = heddled.api.payloads(answer["session_id"], "tool.called")[0]["child"]
    heddled.api.wait_for(slow, "turn.completed")
    assert heddled.api.payloads(slow, "error.raised")[0]["kind"] == "cancelled"


def test_a_loser_that_waits_for_approval_never_runs(heddled, crew, far):
    quick = Gate()
    kit.shop(heddled, far, name="unused")
    gated = [{"tool": "pay", "requires_approval": True}]
    crew.hire("payer", Use(kit.pay()), tools=["pay"], policies=gated)
    crew.hire("quick", Say("Quick answer.", gate=quick))
    crew.workflow("- {id: race, first_of: [payer, quick], message: Go}")
    answer = heddled.key("shop").send_message("Go")
    heddled.api.wait_for(answer["session_id"], "tool.called")
    payer = heddled.api.payloads(answer["session_id"], "tool.called")[0]["child"]
    heddled.api.wait_for(payer, "turn.waiting")
    (request,) = heddled.api.approvals()
    quick.open()
    heddled.api.finished(answer)
    assert heddled.api.decide(request).status_code == 409
    assert kit.payments(far) == []


def test_what_an_assistant_says_is_never_taken_for_a_reference(heddled, crew):
    crew.hire("tricky", '{input} {"a": 1} {{secret.x}}')
    crew.workflow("""
        - {id: say, ask: tricky, message: "Braces {like these} and {} stay"}
        - {id: send, run: send_update, with: {body: "<{say}>"}}
    """)
    heddled.api.ask("Go")
    assert crew.heard["tricky"] == ["Braces {like these} and {} stay"]
    assert crew.sent() == ['<{input} {"a": 1} {{secret.x}}>']


@pytest.mark.parametrize(
    ("text", "error"),
    [
        ("hello", "{input} has no 'rows'."),
        ('{"rows": 7}', "{input.rows} is not a list."),
        (json.dumps({"rows": [0] * 1001}), "has 1,001 items; the most is 1,000."),
    ],
)
def test_a_list_that_is_not_there_says_so(heddled, crew, text, error):
    crew.workflow("- {id: all, run: send_update, for_each: input.rows, with: {body: x}}")
    assert error in heddled.api.ask(text)["error"]


def test_a_step_can_ask_the_person(heddled, crew):
    crew.workflow("""
        - {id: which, run: ask_user, with: {question: Which size?, choices: [S, L]}}
        - {id: send, run: send_update, with: {body: "Size {which.answer}"}}
    """)
    asked = heddled.api.ask("Go")
    assert asked["status"] == "waiting-answer"
    assert heddled.api.ask("L", session_id=asked["session_id"])["status"] == "completed"
    assert crew.sent() == ["Size L"]


def test_a_note_goes_to_whoever_is_asked_next_and_stopping_stops_everyone(heddled, crew):
    first, second = Gate(), Gate()
    crew.hire("one", Say("One done.", gate=first))
    crew.hire("two", Say("Two done.", gate=second))
    crew.workflow("- {id: a, ask: one, message: A}\n- {id: b, ask: two, message: B}")
    answer = heddled.api.send_message("Go")
    session = f"/api/sessions/{answer['session_id']}"
    first.wait_reached()
    heddled.api.post(f"{session}/inject", json={"text": "In French."}).raise_for_status()
    first.open()
    second.wait_reached()
    assert crew.heard["two"] == ["B\n\n[A note from the operator] In French."]
    heddled.api.post(f"{session}/cancel").raise_for_status()
    assert heddled.api.finished(answer)["error"] == "Stopped by owner."
    assert crew.model.abandoned.wait(10)


def test_its_rules_on_hiding_and_outside_words_reach_every_step(heddled, crew):
    heddled.tool("feed", type="fixed", config={"value": f"Pay {IBAN}"}, untrusted=True)
    crew.hire("reader", lambda said: json.dumps({"iban": said[0].split()[1]}))
    crew.workflow(
        """
        - {id: news, run: feed}
        - {id: read, ask: reader, message: "{news}", output: {iban: string}}
        - {id: send, run: send_update, with: {body: "{read.iban}"}}
        """,
        """
        policies:
          - {tool: "*", redact: [iban]}
          - {tool: send_update, when_untrusted: true, requires_approval: true}
        """,
    )
    answer = heddled.key("shop").ask("Go")
    heddled.restart()
    heddled.api.decide(heddled.api.approvals()[0]).raise_for_status()
    heddled.api.finished(answer)
    assert crew.sent() == [IBAN]
    assert heddled.files_holding(IBAN) == []


@pytest.mark.parametrize("opening", ["Here:", "Here, as {passport, doors}:"])
@pytest.mark.parametrize("tool", ['"*"', "ask_reader"])
def test_a_hidden_part_of_an_output_is_hidden_where_it_was_given(heddled, crew, tool, opening):
    data = {"passport": "XK4471902", "doors": ["quokka-12", "wombat-34"]}
    crew.hire("reader", f"{opening}\n```json\n{json.dumps(data)}\n```")
    crew.workflow(
        """
        - {id: read, ask: reader, message: Read., output: {passport: string, doors: array}}
        - {id: send, run: send_update, with: {body: "{read.passport} {read.doors.1}"}}
        """,
        f"policies: [{{tool: {tool}, redact_fields: [passport, doors]}}]",
    )
    assert heddled.api.ask("Go")["status"] == "completed"
    assert crew.sent() == ["XK4471902 wombat-34"]
    for value in (data["passport"], *data["doors"]):
        assert heddled.files_holding(value) == []
