import html
import re

import pytest

from heddled.turns import branching, operating
from tests.support.browser import Forms, words
from tests.support.kit import look, order, pay, payments, ruled
from tests.support.long_record import lengthen

TRY_IT = "/agents/helper/try"


@pytest.fixture
def forms(heddled):
    return Forms(heddled).sign_in()


def id_of(conversation):
    return conversation.rpartition("/")[2]


def mode(response):
    return re.search(r'aria-pressed="true".*?</svg>([^<]+)', response.text)[1]


def openers(response):
    form = re.search(r'id="opener".*?</form>', response.text, re.DOTALL)[0]
    found = re.findall(r"<(a|button) .*?<span>(.*?)</span>", form, re.DOTALL)
    return {html.unescape(text): tag == "button" for tag, text in found}


def test_practice_simulates_changes_and_reads_for_real(heddled, forms, far):
    ruled(heddled, far)
    assert mode(forms.get(TRY_IT)) == "For real"
    response = forms.submit(f"{TRY_IT}?practice=yes", TRY_IT, text=order(look(), pay()))
    assert mode(response) == "Practice"
    assert "The assistant practised “Pay”." in words(response)
    forms.submit(response.url.path, text=order(pay()), practice="no")
    assert [request.method for request in far.requests] == ["GET"]

    assert mode(forms.submit(TRY_IT, text=order(pay()))) == "For real"
    assert len(payments(far)) == 1


def test_a_request_in_practice_is_answered_in_place_and_reaches_nobody(heddled, forms, far):
    ruled(heddled, far, {"requires_approval": True})
    waiting = forms.submit(TRY_IT, text=order(pay()), practice="yes")
    assert heddled.api.approvals() == []
    assert "approving runs nothing" in words(waiting)
    address = re.search(r'action="([^"]+/approvals/[^"]+)"', waiting.text)[1]
    assert "practised" in words(forms.submit(waiting.url.path, address, decision="approved"))
    assert payments(far) == []


def test_the_switch_starts_afresh_keeps_the_words_and_is_remembered(heddled, forms):
    heddled.agent()
    real = forms.submit(TRY_IT, text="Hello").url.path
    switched = forms.submit(real, TRY_IT, switch="yes", text="Half a thought")
    assert "Half a thought</textarea>" in switched.text
    assert len(heddled.api.get("/api/sessions").json()) == 1
    assert mode(switched) == mode(forms.get(TRY_IT)) == "Practice"
    assert mode(forms.get(f"{real}?practice=yes")) == "For real"

    heddled.person("ben", "member")
    forms.submit(TRY_IT, "/logout")
    assert mode(forms.sign_in("ben").get(TRY_IT)) == "For real"
    forms.submit(TRY_IT, "/logout")
    assert mode(forms.sign_in().get(TRY_IT)) == "Practice"
    assert mode(forms.submit(TRY_IT, switch="no")) == "For real"


def test_a_branch_opens_with_its_past_and_the_offered_words(heddled, forms):
    heddled.agent()
    conversation = forms.submit(TRY_IT, text="First").url.path
    turn_id = forms.submit(conversation, text="Second").url.fragment.removeprefix("turn-")
    engine = heddled.services.engine

    def branch(conn):
        return branching.branch(conn, engine, id_of(conversation), turn_id, "owner", practice=True)

    copy = heddled.run(engine.store.write(branch))
    response = forms.get(f"{TRY_IT}/{copy.id}", params={"text": "<b>Second"})
    assert re.search("You said: First .* owner branched here", words(response))
    assert "&lt;b&gt;Second</textarea>" in response.text
    assert f'href="/activity/{copy.id}"' in response.text
    assert mode(response) == "Practice"


def test_it_says_who_paused_it_and_points_only_admins_at_the_models(heddled, forms):
    heddled.agent()
    services = heddled.services
    heddled.run(services.store.write(operating.pause, services.engine, "helper", "ben"))
    heddled.person("ben", "member")
    assert "Paused by ben. It takes no messages. Resume" in words(forms.get(TRY_IT))
    assert "/settings/models" in forms.get(TRY_IT).text
    assert "/settings/models" not in Forms(heddled).sign_in("ben").get(TRY_IT).text


def test_the_starters_openers_come_from_its_actions(heddled, forms):
    heddled.take_starter()
    assert openers(forms.get("/agents/billing_support/try")) == {
        "Look up invoice F-2229": True,
        "Issue a refund of €40 for invoice F-2229": True,
        "What can you do?": True,
    }


@pytest.mark.parametrize(
    ("name", "inputs", "key"),
    [
        ("order_status", {"order_id": "string"}, "A-17"),
        ("find_customer", {"name": "string"}, "Example Bakery"),
        ("stock", {"product": "string"}, "blue widget"),
        ("office_location", {"person": "string"}, "Zoë"),
        ("check_ticket", {"ticket": "integer"}, "4711"),
    ],
)
def test_a_lookups_opener_finds_a_row_of_its_file(heddled, forms, name, inputs, key):
    [column] = inputs
    heddled.write(f"tools/{name}/rows.csv", f"{column},answer\n{key},forty-two\n")
    config = {"key": column, "file": "./rows.csv"}
    heddled.tool(name, description="Look it up.", input=inputs, type="lookup", config=config)
    heddled.agent(tools=[name])
    opener, _ = openers(forms.get(TRY_IT))
    assert key in opener
    assert "forty-two" in words(forms.submit(TRY_IT, text=opener))


@pytest.mark.parametrize(
    ("name", "inputs"),
    [
        ("cancel_order", {"order_id": "string", "reason": "string"}),
        ("send_email", {"email": "string", "subject": "string", "body": "string"}),
        ("book_room", {"room": "string", "guests": "integer"}),
        ("create_ticket", {"title": "string"}),
    ],
)
def test_an_order_is_understood_and_one_click_changes_nothing_real(heddled, forms, name, inputs):
    heddled.tool(name, input=inputs, type="fixed", config={"value": 1}, read_only=False)
    heddled.agent(tools=[name])
    [(opener, sends), _] = openers(forms.get(TRY_IT)).items()
    assert not sends
    assert openers(forms.get(f"{TRY_IT}?practice=yes"))[opener]
    conversation = forms.submit(TRY_IT, text=opener).url.path
    [called] = heddled.api.payloads(id_of(conversation), "tool.called")
    assert (called["tool"], called["arguments"].keys()) == (name, inputs.keys())


def test_a_steps_json_is_fetched_by_its_asker_alone(heddled, forms):
    heddled.agent()
    response = forms.submit(TRY_IT, text="<b>Hello")
    address = re.search(r'href="([^"]+/steps/1)"', response.text)[1]
    assert forms.get(address).json() == {"type": "message.received", "text": "<b>Hello"}
    assert forms.get(address).headers["content-type"].startswith("text/plain")
    assert forms.get(f"{address}000").status_code == 404
    heddled.person("ben", "member")
    assert Forms(heddled).sign_in("ben").get(address).status_code == 404


@pytest.mark.parametrize("root", [TRY_IT, "/chat/helper"])
def test_200_turns_stay_under_500_kb_and_each_is_on_one_page(heddled, forms, root):
    heddled.agent(channels=["webchat", "chat"])
    address = forms.submit(root, text="Question 1?").url.path
    lengthen(heddled, id_of(address), 199, reply="It is still **unpaid**. " * 40, calls=2)

    seen = []
    while address:
        response = forms.get(address)
        assert len(response.content) < 500_000
        seen[:0] = map(int, re.findall(r'question__words"[^<]*Question (\d+)', response.text))
        earlier = re.search(r'href="([^"]+\?before=\d+)"', response.text)
        address = earlier and earlier[1]
    assert seen == list(range(1, 201))
