import json
import re

import pytest

from heddled.record.redaction import MARKER
from tests.support.far_end import Answer, FarEnd
from tests.support.kit import MODEL, look, order, pay, payments, ruled, texts
from tests.support.model_server import Fail, Gate, Say, Use

HIDE = {"tool": "*", "redact": ["iban", "creditcard"]}
ASK = {"requires_approval": True}
CARD, IBAN = "4111 1111 1111 1111", "NL91ABNA0417164300"
DAY = 86_400


def record_of(client, session):
    return json.dumps([client.events(session), client.get(f"/api/sessions/{session}").json()])


@pytest.mark.parametrize(
    "value",
    [CARD, *(CARD.replace(" ", gap) for gap in ("-", ".", "\xa0", "")), "nl91 abna 0417 1643 00"],
)
def test_a_value_is_hidden_however_it_is_written_and_the_work_is_done_with_it(heddled, far, value):
    ruled(heddled, far, HIDE)

    answer = heddled.api.ask(f'/tool pay {{"invoice": "{value}", "amount_eur": 5}}')

    assert payments(far)[0]["invoice"] == value
    assert value[:4] in answer["reply"]
    assert value[:9] not in record_of(heddled.api, answer["session_id"]).replace("\\u00a0", "\xa0")
    assert not heddled.files_holding(value)


def test_what_only_looks_sensitive_is_left_alone(heddled, far):
    ruled(heddled, far, HIDE)
    text = "Order 4111111111111112 was placed at 1799398800123."

    heddled.api.ask(text)

    assert heddled.api.get("/api/sessions").json()[0]["title"] == text


def test_values_planted_everywhere_are_nowhere_at_rest(command, model, far):
    planted = {
        "question": "4111111111111111",
        "arguments": "5555555555554444",
        "number": "4012888888881881",
        "result": "DE89370400440532013000",
        "key": "FR1420041010050500013M02606",
        "error": "378282246310005",
        "log": "6011111111111117",
        "reasoning": "four-two-four-two",
        "model error": "5105105105105100",
        "note": "GB82WEST12345698765432",
        "correction": "BE68539007547034",
        "step in": IBAN,
        "reply": "4242424242424242",
    }
    code = "def handle(args, ctx):\n    print('{log}')\n    raise ValueError('no card {error}')"
    command.tool("fail", code.format(**planted), input={"card": "integer"}, read_only=True)
    ruled(command, far, HIDE, ASK, model=MODEL, tools=["pay", "look", "fail"])
    far.answer(json={"account": planted["result"], planted["key"]: True})
    reading = (look(planted["arguments"]), ("fail", {"card": int(planted["number"])}))
    model.script(
        Use(
            *reading,
            pay(5, planted["arguments"]),
            extra={"reasoning_content": planted["reasoning"]},
        ),
        Say(f"Your new card is {' '.join(re.findall('....', planted['reply']))}."),
        Fail(400, body=f"Bad card {planted['model error']}"),
    )
    admin, key = command.add_admin(), command("key", "add", "shop").stdout.strip()
    with FarEnd() as hook:
        command.environ["APPROVAL_WEBHOOK_URL"] = hook.url
        server, shop = command.serve(key)
        answer = shop.ask(f"My card is {planted['question']}")
        session, notice = answer["session_id"], hook.wait_for(1)[0].body.decode()
        server.kill()
        server.wait()
        _, api = command.serve(admin)
        api.post(f"/api/sessions/{session}/inject", json={"text": planted["step in"]})
        [request] = api.approvals()
        api.decide(request, note=planted["note"], arguments=pay(5, planted["correction"])[1])
        api.finished(answer)
        shop = type(api)(api.base_url, key)
        assert planted["model error"] in shop.ask("More", session_id=session)["error"]

    assert request["arguments"]["invoice"] == planted["arguments"]
    assert payments(far)[0]["invoice"] == planted["correction"]
    heard = json.dumps(model.requests[1])
    assert [name for name, value in planted.items() if value not in heard] == [
        "log",
        "model error",
        "reply",
    ]
    assert "4242 4242 4242 4242" in shop.get(f"/api/sessions/{session}?reveal=true").text
    assert api.get(f"/api/sessions/{session}?reveal=true").status_code == 403
    contexts = [
        api.get(f"/api/sessions/{session}/events/{event['seq']}/context").raise_for_status().text
        for event in api.events(session, "context.built")
    ]
    shown = "".join([record_of(api, session), notice, *contexts, command("trace", session).stdout])
    for value in (*planted.values(), "4242 4242"):
        assert value not in shown
        assert not command.files_holding(value), value
    assert command.files_holding("My card is")


def test_a_json_number_comes_back_as_a_number_after_a_restart(heddled, far):
    config = {"method": "POST", "url": far.url}
    heddled.tool("charge", type="http", input={"card": "integer"}, config=config)
    heddled.agent(tools=["charge"], policies=[HIDE, {"tool": "charge", **ASK}])
    answer = heddled.key("shop").ask(order(("charge", {"card": 4111111111111111})))

    heddled.restart()
    heddled.api.decide(heddled.api.approvals()[0])

    heddled.api.finished(answer)
    assert far.requests[0].json == {"card": 4111111111111111}


def test_one_value_has_one_marker_in_a_conversation_and_another_in_the_next(heddled, far):
    ruled(heddled, far, HIDE)
    first = heddled.api.ask(order(pay(1, IBAN)))["session_id"]
    heddled.api.ask(f"Again {IBAN}", session_id=first)
    second = heddled.api.ask(f"Also {IBAN}")["session_id"]

    markers = [set(MARKER.findall(record_of(heddled.api, each))) for each in (first, second)]

    assert [len(each) for each in markers] == [1, 1]
    assert markers[0] != markers[1]


def test_words_being_written_are_not_streamed_to_those_who_get_markers(heddled, model):
    heddled.agent(model=MODEL, policies=[HIDE])
    gate = Gate()
    model.script(Say(f"{CARD} is the one.", gate=gate))
    sent = heddled.api.send_message("Which card?")
    gate.wait_reached()

    seen = []
    for frame in heddled.api.frames(sent["session_id"]):
        seen.append(frame["data"])
        if frame["event"] == "model.invoked":
            gate.open()
        if frame["event"] == "turn.completed":
            break

    assert "is the one" in "".join(seen)
    assert "4111" not in "".join(seen)


def test_a_field_is_hidden_by_name_and_then_wherever_its_value_comes_up(heddled, model, far):
    rules = [{"tool": "look", "redact_fields": ["id", "Salary", "address"]}]
    ruled(heddled, far, *rules, model=MODEL)
    person = {
        "name": "Jo",
        "salary": 51234,
        "address": {"street": 'Quay "7"\nEast', "town": "Ghent"},
    }
    far.answer(json={"people": [person]})
    model.script(
        Use(look("P-77123"), text="Looking up p-77123."),
        Say("Jo earns 51234 in GHENT."),
        Say("Ok."),
    )
    answer = heddled.api.ask("What does Jo earn?")
    heddled.restart()
    heddled.api.ask("So 51234, in Ghent?", session_id=answer["session_id"])

    assert answer["reply"] == "Jo earns 51234 in GHENT."
    assert json.loads(texts(model.requests[2], "tool")[0]) == {"people": [person]}
    assert heddled.api.outcomes(answer["session_id"])[0]["result"]["people"][0]["name"] == "Jo"
    for value in ("77123", "51234", "Ghent", "GHENT", "Quay"):
        assert not heddled.files_holding(value), value


def test_an_own_pattern_is_hidden_and_stays_hidden_when_the_rule_is_removed(heddled, far):
    ruled(heddled, far, {"tool": "*", "redact": [{"pattern": r"EMP-\d{6}"}]})
    session = heddled.api.ask("I am EMP-123456")["session_id"]
    ruled(heddled, far)

    heddled.api.ask("And she is EMP-654321", session_id=session)

    assert not heddled.files_holding("EMP-123456") + heddled.files_holding("EMP-654321")


def test_reading_a_long_result_in_parts_records_no_half_of_a_value(heddled, model, far):
    ruled(heddled, far, HIDE, model=MODEL)
    far.answer(json="x " * 15_000 + IBAN)

    def read_the_last_nine(body):
        call_id = body["messages"][-1]["tool_call_id"]
        return Use(("read_result", {"call_id": call_id, "offset": 30_009}))

    model.script(Use(look()))
    model.respond(lambda body: read_the_last_nine(body) if len(model.requests) == 2 else Say("Ok."))
    heddled.api.ask("Read")

    assert texts(model.requests[2], "tool")[1] == IBAN[9:]
    assert not heddled.files_holding(IBAN[9:])


def test_totals_by_a_hidden_value_hold_and_do_not_show_it(heddled, far):
    ruled(heddled, far, HIDE, {"once_per": ["invoice"]})

    for spelling in (IBAN, "nl91 abna 0417 1643 00"):
        heddled.api.ask(order(pay(5, spelling)))

    assert len(far.requests) == 1
    assert not heddled.files_holding(IBAN.lower())


def test_someone_who_may_not_approve_sees_markers_in_the_pending_call(heddled, far):
    ruled(heddled, far, HIDE, {**ASK, "approvers": ["ann"]})
    ann = heddled.person("ann", "viewer")

    heddled.key("shop").ask(order(pay(5, IBAN)))

    assert ann.approvals()[0]["arguments"]["invoice"] == IBAN
    assert MARKER.fullmatch(heddled.api.approvals()[0]["arguments"]["invoice"])


def test_originals_outlive_a_long_wait_but_not_an_idle_week(timed, model, far):
    ruled(timed, far, HIDE, {**ASK, "approval_expires": "30d"}, model=MODEL)
    far.answer(lambda _: Answer(json="done"))
    model.script(Say(f"Noted {IBAN}."), Use(pay(5, IBAN)), Say("Paid."))
    shop = timed.key("shop")
    session = shop.ask(f"I am {IBAN}")["session_id"]
    waiting = shop.ask("Pay me", session_id=session)

    def revealed():
        return IBAN in shop.get(f"/api/sessions/{session}?reveal=true").text

    timed.skip(20 * DAY)
    timed.api.wait_for(session, "approval.reminded")
    timed.api.decide(timed.api.approvals()[0])
    shop.finished(waiting)
    assert payments(far)[0]["invoice"] == IBAN
    timed.skip(7 * DAY - 1)
    assert revealed()
    timed.skip_until(lambda: not revealed(), step=1)

    model.respond(
        lambda body: (
            Use(pay(5, MARKER.search(texts(body)[0])[0]))
            if len(model.requests) == 4
            else Say("No.")
        )
    )
    shop.ask("Pay me again", session_id=session)
    assert "erased" in timed.api.outcomes(session)[-1]["error"]
    assert IBAN not in json.dumps(model.requests[-1])
    seq = timed.api.events(session, "context.built")[0]["seq"]
    assert timed.api.get(f"/api/sessions/{session}/events/{seq}/context").status_code == 200


def test_a_number_known_only_by_its_surroundings_stays_hidden_without_them(heddled, model, far):
    ruled(heddled, far, {"tool": "*", "redact": ["ssn", "phone"]}, model=MODEL)
    far.answer(json={"phone_number": "4155550123", "order": 536221299})
    model.script(Use(look("536221234")), Say("Ring 4155550123."))

    heddled.api.ask("My SSN is 536221234")

    assert not heddled.files_holding("536221234") + heddled.files_holding("4155550123")
    assert heddled.files_holding("536221299")


def test_a_correction_cannot_be_used_to_unseal_a_value(heddled, far):
    ruled(heddled, far, HIDE, {**ASK, "approvers": ["ann"]})
    ann, bo = heddled.person("ann", "viewer"), heddled.person("bo", "viewer")
    session = heddled.key("shop").ask(f"My card is {CARD}\n{order(pay())}")["session_id"]
    [request], marker = ann.approvals(), MARKER.search(record_of(bo, session))[0]

    fishing = [{**pay()[1], marker: 1}, pay(5, marker)[1]]
    answers = [person.decide(request, arguments=each) for person in (bo, ann) for each in fishing]

    assert [answer.status_code for answer in answers] == [403, 403, 400, 400]
    assert "4111" not in "".join(answer.text for answer in answers)


def test_a_hidden_word_that_is_also_a_tools_name_breaks_nothing(heddled, far):
    ruled(heddled, far, {**ASK, "redact_fields": ["invoice"]})
    answer = heddled.key("shop").ask(order(pay(5, "Pay")))

    [request] = heddled.api.approvals()
    heddled.api.decide(request).raise_for_status()

    heddled.api.finished(answer)
    assert (request["tool"], payments(far)) == ("pay", [pay(5, "Pay")[1]])


def test_a_field_is_hidden_in_an_error_and_in_a_call_to_a_misspelt_tool(heddled, model, far):
    ruled(heddled, far, {"tool": "look", "redact_fields": ["passport"]}, model=MODEL)
    far.answer(409, json={"passport": "XQ7654321"})
    model.script(Use(look(), ("lok", {"passport": "ZZ1234567"})), Say("Sorry."))

    heddled.api.ask("Check it")

    assert "XQ7654321" in texts(model.requests[1], "tool")[0]
    assert not heddled.files_holding("XQ7654321") + heddled.files_holding("ZZ1234567")
