"""Reading a conversation: both tabs, one step, the exports and the live stream."""

import re

import pytest

from tests.support.browser import Forms, words
from tests.support.kit import MODEL, look, pay, ruled, shop
from tests.support.long_record import lengthen
from tests.support.model_server import Gate, Say, Use

IBAN = "NL91ABNA0417164300"


@pytest.fixture
def forms(heddled):
    heddled.person("vera", "viewer")
    return Forms(heddled).sign_in("vera")


def begun(heddled, text="Hello"):
    session = heddled.api.ask(text)["session_id"]
    return session, f"/activity/{session}"


def step(heddled, session, kind, index=0):
    return f"/activity/{session}/steps/{heddled.api.events(session, kind)[index]['seq']}"


def test_the_account_holds_every_word_and_keeps_it_text(heddled, forms, far, model):
    shop(heddled, far)
    question = "<script>alert(1)</script> " + "Is it paid? " * 100 + "Thanks."
    model.script(Use(look("F-2231"), text="Let me check."), Say("It is **paid**. " + "Yes. " * 200))
    _, page = begun(heddled, question)

    response = forms.get(page)

    said = words(response)
    assert re.search("owner asked.*Let me check.*used “Look”.*F-2231.*replied", said)
    assert question in said
    assert said.count("Yes.") == 200
    assert "<strong>paid</strong>" in response.text
    assert "<script>alert" not in response.text
    assert "Asked by owner Came in by the webhook" in said


def test_each_step_opens_to_something_readable_with_its_json_beyond(heddled, forms, model):
    handler = "def handle(args, ctx):\n    ctx.log('asked the bank')\n    return {'due_eur': 249}"
    heddled.tool("look", handler, input={"id": "string"}, cost_eur=0.05)
    heddled.agent(model=MODEL, tools=["look"], instructions="Be brief.")
    usage = {"prompt_tokens": 1200, "completion_tokens": 34}
    model.script(Use(look("F-2231"), usage=usage), Say("Unpaid."))
    session, page = begun(heddled)

    rows = forms.get(f"{page}/steps")

    assert rows.text.count("<details>") == len(heddled.api.events(session))
    assert re.search(r"Asks for Look [\d.]+ m?s 1,234 tokens", words(rows))
    assert "€0.05" in words(rows)
    assert "Be brief." not in rows.text
    assert "ID F-2231" in words(forms.get(step(heddled, session, "tool.called")))
    result = words(forms.get(step(heddled, session, "tool.result") + "/inside"))
    assert "Due €249.00 What it logged asked the bank" in result
    context = step(heddled, session, "context.built", 1)
    assert re.search("Be brief.*Does look.*Hello.*F-2231.*due_eur", words(forms.get(context)))
    assert "only the start" not in words(forms.get(context))
    sent = forms.get(f"{context}/json").json()["context"]
    assert sent["system"] == model.requests[1]["messages"][0]["content"]


def test_no_page_or_export_shows_a_hidden_value_even_to_whoever_asked(heddled, far, model):
    rules = ({"tool": "*", "redact": ["iban"]}, {"requires_approval": True})
    ruled(heddled, far, *rules, model=MODEL)
    model.script(Use(pay(5, IBAN), text=f"Paying {IBAN}."), Say(f"Paid {IBAN}."))
    far.answer(json={"account": IBAN})
    session, page = begun(heddled, f"Pay {IBAN}")
    forms, [request] = Forms(heddled).sign_in(), heddled.api.approvals()
    waiting = forms.get(page).text
    assert f'href="/approvals?request={request["id"]}"' in waiting
    heddled.person("anna", "member").decide(request).raise_for_status()
    heddled.api.wait_for(session, "turn.completed")

    steps = [f"{page}/steps/{event['seq']}" for event in heddled.api.events(session)]
    paths = ["/activity", page, f"{page}/steps", f"{page}/account.txt", f"{page}/events.json"]
    paths += [each + ending for each in steps for ending in ("", "/inside", "/json")]

    assert IBAN not in waiting
    assert [path for path in paths if IBAN in forms.get(path).raise_for_status().text] == []
    assert "Paid hidden IBAN" in words(forms.get(page))


def test_the_exports_hold_the_whole_conversation(heddled, forms):
    heddled.agent()
    session, page = begun(heddled, "Héllo\nowner approved it.")
    lengthen(heddled, session, 40)

    text, record = forms.get(f"{page}/account.txt"), forms.get(f"{page}/events.json")

    assert record.json()["events"] == heddled.api.events(session)
    assert "    Message: Héllo\n    owner approved it.\n" in text.text
    assert text.text.count("The assistant replied.") == 41
    assert text.headers["content-disposition"] == f'attachment; filename="{session}.txt"'


@pytest.mark.parametrize("reply", ["It is paid. " * 30, "A **long** answer. " * 1000])
def test_two_hundred_turns_fit_in_500_kb_on_both_tabs(heddled, reply):
    heddled.agent()
    session, page = begun(heddled)
    lengthen(heddled, session, 199, reply, calls=3)
    forms = Forms(heddled).sign_in()

    account, steps = forms.get(page), forms.get(f"{page}/steps")

    assert len(account.content) < 500_000
    assert len(steps.content) < 500_000
    assert "Messages 176 to 200 of 200" in words(account)
    assert "Question 200?" in words(steps)
    assert "Question 25?" in words(forms.get(f"{page}?start=1"))
    assert "Question 26?" in words(forms.get(f"{page}?start=26"))


def test_a_huge_message_or_turn_is_folded_with_a_way_to_the_rest(heddled, forms):
    heddled.agent()
    session, page = begun(heddled)
    huge = "word " * 1_900_000
    lengthen(heddled, session, 1, huge, calls=500)
    reply = f"{page}/steps/{heddled.api.get(f'/api/sessions/{session}').json()['last_seq'] - 1}"

    for path in (page, f"{page}/steps", reply):
        assert len(forms.get(path).raise_for_status().content) < 200_000
    assert "only the start" in words(forms.get(reply))
    assert "942 more in Every step" in words(forms.get(page))
    assert f'href="{reply}/text">Read all 9,500,000 characters' in forms.get(page).text
    assert forms.get(f"{reply}/text").text == huge


@pytest.mark.parametrize("tab", ["", "/steps"])
def test_both_tabs_are_sent_what_happens_next(heddled, forms, model, tab):
    heddled.agent(model=MODEL)
    gate = Gate()
    model.script(Say("Here it is.", gate=gate))
    page = f"/activity/{heddled.api.send_message('Hello')['session_id']}{tab}"
    gate.wait_reached()
    after = re.search(r'data-after="(\d+)"', forms.get(page).text)[1]

    with forms.http.stream("GET", f"{page}/stream?after={after}") as stream:
        gate.open()
        lines = stream.iter_lines()
        assert any("Here it is." in line for line in lines)
        assert any(">Done<" in line for line in lines)


@pytest.mark.parametrize(
    "rest", ["/steps/0", "/steps/" + "9" * 30, "/steps/2/text", "x", "x/steps"]
)
def test_what_is_not_there_is_not_found(heddled, forms, rest):
    heddled.agent()
    assert forms.get(begun(heddled)[1] + rest).status_code == 404
