import re

import pytest

from tests.support.browser import Forms, words
from tests.support.heddled import Heddled

TRY_IT = "/agents/helper/try"


@pytest.fixture
def heddled(tmp_path):
    with Heddled(tmp_path) as heddled:
        yield heddled


@pytest.fixture
def forms(heddled):
    return Forms(heddled).sign_in()


def signed_in_as(heddled, role):
    heddled.person(role, role)
    return Forms(heddled).sign_in(role)


def test_the_example_is_one_click_and_a_second_click_changes_nothing(heddled, forms):
    assert forms.submit("/agents", "/starter").url.path == "/agents/billing_support/try"
    heddled.write("agents/billing_support.md", "My own words.")
    forms.submit("/agents", "/starter").raise_for_status()
    assert "My own words." in words(forms.get("/agents/billing_support"))
    assert "Lookup invoice Issue refund Stand-in model" in words(forms.get("/agents"))


@pytest.mark.parametrize("path", ["/agents", "/agents/helper", TRY_IT])
def test_a_broken_file_is_shown_with_its_line_and_fix(heddled, forms, path):
    heddled.write("agents/helper.yaml", "name: helper\nmodel: mock/echo\ninstrutions: Help.\n")
    said = words(forms.get(path))
    assert "agents/helper.yaml, line 3" in said
    assert "Did you mean 'instructions'?" in said


@pytest.mark.parametrize("path", ["/agents", "/agents/helper", TRY_IT, "/agents/<b>x"])
def test_what_is_in_a_file_or_an_address_stays_text(heddled, forms, path):
    heddled.tool("act", description="<b>x", type="fixed", config={"value": 1})
    heddled.agent(description="<b>x", instructions="<b>x", tools=["act"])
    response = forms.get(path)
    assert "<b>x" in words(response)
    assert "<b>" not in response.text


def test_the_webhook_address_follows_the_public_url_and_the_channels(heddled, forms):
    heddled.agent()
    heddled.agent("closed", channels=["webchat"])
    heddled.set("public_url", "https://example.com/ai/")
    assert (
        "https://example.com/ai/api/agents/helper/webhook"
        in forms.get("/agents/helper/settings").text
    )
    assert "/api/agents/" not in forms.get("/agents/closed/settings").text


def test_a_viewer_may_look_but_is_offered_nothing_to_run(heddled):
    viewer = signed_in_as(heddled, "viewer")
    assert "No assistants yet" in words(viewer.get("/agents"))
    assert viewer.submit("/agents", "/starter").status_code == 403
    heddled.agent()
    assert "Try it" not in words(viewer.get("/agents")) + words(viewer.get("/agents/helper"))
    assert viewer.get(TRY_IT).status_code == 403
    assert viewer.submit("/agents", TRY_IT, text="Hello").status_code == 403


def test_a_form_sent_twice_is_one_turn_but_new_words_are_a_new_one(heddled, forms):
    heddled.agent()
    conversation = forms.submit(TRY_IT, text="First").url.path
    form = forms.hidden(conversation)
    for text in ("Second", "Second", "Third"):
        forms.http.post(conversation, data={**form, "text": text})
    received = heddled.api.payloads(conversation.rpartition("/")[2], "message.received")
    assert [each["text"] for each in received] == ["First", "Second", "Third"]


def test_a_refused_message_comes_back_in_the_box(heddled, forms):
    heddled.agent(channels=["webhook"])
    assert "Try it is closed" in words(forms.get(TRY_IT))
    response = forms.submit(TRY_IT, text="\nKeep </textarea> this")
    assert response.status_code == 403
    assert "Add webchat to adapters.channels" in words(response)
    assert ">\n\nKeep &lt;/textarea&gt; this</textarea>" in response.text


def test_a_conversation_is_only_for_whoever_began_it_in_try_it(heddled, forms):
    heddled.agent()
    mine = forms.submit(TRY_IT, text="Hello").url.path
    member = signed_in_as(heddled, "member")
    assert member.get(mine).status_code == member.get(f"{mine}/stream").status_code == 404
    assert member.submit(TRY_IT, mine, text="Me too").status_code == 404
    assert member.submit(TRY_IT, f"{mine}/stop").status_code == 404
    assert forms.get(f"{TRY_IT}/{heddled.api.ask('Hello')['session_id']}").status_code == 404


def test_stopping_what_has_just_finished_is_no_error(heddled, forms):
    heddled.agent()
    conversation = forms.submit(TRY_IT, text="Hello").url.path
    response = forms.submit(conversation, f"{conversation}/stop")
    assert (response.status_code, response.url.path) == (200, conversation)


def test_a_stream_resumes_with_only_the_steps_that_were_missed(heddled, forms):
    heddled.agent()
    conversation = forms.submit(TRY_IT, text="Hello").url.path
    _, reply = re.findall(r'id="(step-\d+)"', forms.get(conversation).text)
    lines = []
    with forms.http.stream("GET", f"{conversation}/stream", headers={"Last-Event-ID": "1"}) as sse:
        for line in sse.iter_lines():
            if not line and any("step-" in each for each in lines):
                break
            lines.append(line)
    assert re.findall(r'id="(step-\d+)"', "".join(lines)) == [reply]


def test_only_the_current_stylesheet_may_be_kept_for_good(forms):
    address = re.search(r'rel="stylesheet" href="([^"]+)"', forms.get("/agents").text)[1]
    assert "immutable" in forms.get(address).headers["cache-control"]
    assert forms.get("/console.css?v=old").headers["cache-control"] == "no-cache"
