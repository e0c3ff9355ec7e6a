import re

import pytest

from heddled.record.errors import Forbidden
from heddled.turns import operating
from heddled.turns.inbox import Incoming
from tests.support.browser import Forms, words
from tests.support.kit import MODEL, look, pay, payments, shop
from tests.support.model_server import Fail, Say, Use

CHAT = "/chat/helper"
IBAN = "NL91ABNA0417164300"
ASK_FIRST = {"tool": "pay", "requires_approval": True, "approval_reason": "Money leaves."}


def colleague(heddled, name="anna"):
    heddled.person(name, "viewer")
    return Forms(heddled).sign_in(name)


@pytest.fixture
def anna(heddled):
    heddled.agent(channels=["chat"], description="Answers questions.")
    return colleague(heddled)


def streamed(forms, conversation, until):
    """The stream's bytes, from the conversation's first event."""
    seen = ""
    with forms.http.stream("GET", f"{conversation}/stream") as response:
        for line in response.iter_lines():
            seen += f"{line}\n"
            if not line and until in seen:
                return seen
    raise AssertionError("The stream ended.")


def id_of(conversation):
    return conversation.rpartition("/")[2]


def test_a_viewer_chats_and_is_shown_nothing_of_the_console(heddled, anna):
    response = anna.submit(CHAT, text="Hello")
    assert "Helper Answers questions." in words(response)
    assert "You said: Hello The assistant said:" in words(response)
    addresses = re.findall(r'(?:href|action)="(/[^"]*)"', response.text)
    assert {each.split("/")[1].split("?")[0] for each in addresses} == {
        *("chat", "logout", "static", "console.css")
    }
    [session] = heddled.api.get("/api/sessions").json()
    assert (session["channel"], session["env"], session["caller"]) == ("chat", "prod", "anna")


def test_a_chat_says_who_reads_it_and_leads_an_admin_back(heddled, anna):
    owner = Forms(heddled).sign_in()
    assert "Members and admins of this Heddled can read" in words(anna.get(CHAT))
    for path in ("/chat", CHAT):
        assert 'href="/" title="Back to the console"' in owner.get(path).text
        assert "console" not in words(anna.get(path))


def test_the_workings_are_in_neither_the_page_nor_the_stream(heddled, anna, model, far):
    heddled.tool("stock_level", input={"sku": "string"}, type="fixed", config={"value": "shelf-9"})
    heddled.agent(model=MODEL, channels=["chat"], tools=["stock_level"])
    calls = ("stock_level", {"sku": "sku-77"}), ("missing_tool", {})
    model.script(Use(*calls), Say("We have some."), Fail(400, body="Quota of org-123 spent."))
    conversation = anna.submit(CHAT, text="Any left?").url.path
    note = {"text": "Watch this one."}
    heddled.api.post(f"/api/sessions/{id_of(conversation)}/inject", json=note).raise_for_status()
    page = anna.submit(conversation, text="And now?").text

    record = str(heddled.api.events(id_of(conversation))).lower()
    for shown in (page, streamed(anna, conversation, "could not finish")):
        assert "We have some." in shown
        assert "It could not finish this." in shown
        for secret in ("stock", "sku-77", "shelf-9", "missing", "watch", "org-123", "scripted"):
            assert secret in record
            assert secret not in shown.lower()


def test_it_waits_calmly_and_the_answer_is_in_their_list_days_later(timed, model, far):
    shop(timed, far, channels=["chat"], policies=[ASK_FIRST])
    anna = colleague(timed)
    model.script(Use(pay()), Say("Hello."), Say("It is paid."))
    waiting = anna.submit(CHAT, text="Settle it")
    conversation, [request] = waiting.url.path, timed.api.approvals()
    for shown in (waiting.text, streamed(anna, conversation, "Waiting for approval")):
        assert "Someone has to sign this off" in shown
        assert not re.search(rf"{request['id']}|Money leaves|F-1\b|Approve|decision", shown)
    assert anna.submit(CHAT, f"{conversation}/approvals/{request['id']}").status_code == 404
    assert "Settle it Waiting for approval" in words(anna.submit(CHAT, text="Something else"))

    timed.skip(3 * 24 * 3600)
    timed.api.decide(request).raise_for_status()
    timed.api.wait_for(id_of(conversation), "turn.completed")
    listed = words(anna.get(CHAT))
    assert re.search(r"Settle it Answered today at \S+ Something else Answered \d", listed)
    assert "It is paid." in words(anna.get(conversation))
    assert len(payments(far)) == 1


def test_stop_withdraws_what_waits(heddled, anna, model, far):
    shop(heddled, far, channels=["chat"], policies=[ASK_FIRST])
    model.script(Use(pay()))
    conversation = anna.submit(CHAT, text="Settle it").url.path
    anna.submit(conversation, f"{conversation}/stop")
    assert "Stopped before it had finished." in streamed(anna, conversation, 'data-state="done"')
    assert (heddled.api.approvals(), payments(far)) == ([], [])


def test_a_rule_tells_chat_from_try_it(heddled, anna, model, far):
    rule = {"tool": "look", "deny_channels": ["chat"]}
    shop(heddled, far, channels=["chat", "webchat"], policies=[rule])
    model.script(Use(look()), Say("I may not."), Use(look()), Say("Here it is."))
    anna.submit(CHAT, text="Look")
    assert far.requests == []
    Forms(heddled).sign_in().submit("/agents/helper/try", text="Look")
    assert len(far.requests) == 1


def test_their_own_values_are_real_and_the_record_keeps_markers(heddled, anna, model):
    heddled.agent(model=MODEL, channels=["chat"], policies=[{"tool": "*", "redact": ["iban"]}])
    model.script(Say(f"Noted {IBAN}."))
    response = anna.submit(CHAT, text=f"Mine is {IBAN}")
    for shown in (response.text, streamed(anna, response.url.path, "Noted")):
        assert f"Mine is {IBAN}" in shown
        assert f"Noted {IBAN}." in shown
    assert heddled.files_holding(IBAN) == []


def test_a_conversation_is_its_askers_alone(heddled, anna):
    heddled.agent(channels=["chat", "webchat"])
    hers = anna.submit(CHAT, text="Something private").url.path
    owner = Forms(heddled).sign_in()
    tried = owner.submit("/agents/helper/try", text="Only trying").url.path
    assert not re.search("private|trying", words(owner.get(CHAT)))
    assert owner.get(hers).status_code == owner.get(f"{hers}/stream").status_code == 404
    assert owner.submit(CHAT, hers, text="Me too").status_code == 404
    assert owner.submit(CHAT, f"{hers}/stop").status_code == 404
    assert owner.get(f"{CHAT}/{id_of(tried)}").status_code == 404
    assert heddled.key("shop").get(CHAT).status_code == 403


@pytest.mark.parametrize(
    "closed", [{"channels": ["webchat"]}, {"channels": ["chat"], "chat": {"people": ["Ben"]}}]
)
def test_a_chat_that_is_not_theirs_is_like_none_at_all(heddled, anna, closed):
    earlier = anna.submit(CHAT, text="Hello").url.path
    heddled.agent(**closed)
    for path in (CHAT, earlier, f"{earlier}/stream", "/chat/helpr"):
        for response in (anna.get(path), anna.submit("/chat", earlier, text="Hello")):
            assert response.status_code == 404
            assert "There is no chat for you at this address." in words(response)
            assert "helper" not in response.text.lower()
    with pytest.raises(Forbidden):
        heddled.run(heddled.services.inbox.accept(Incoming("helper", "Hello", "chat", "anna")))


def test_the_list_holds_the_chats_that_are_open_to_them(heddled, anna):
    heddled.agent("payroll", channels=["chat"], chat={"people": ["Ben"]})
    heddled.agent("backstage")
    ben = colleague(heddled, "ben")
    assert re.findall(r'href="/chat/(\w+)"', anna.get("/chat").text) == ["helper"]
    assert re.findall(r'href="/chat/(\w+)"', ben.get("/chat").text) == ["helper", "payroll"]
    assert "You said: Hello" in words(ben.submit("/chat/payroll", text="Hello"))


@pytest.mark.parametrize("how", ["paused", "broken"])
def test_an_unavailable_assistant_says_so_and_keeps_what_was_typed(heddled, anna, how):
    conversation = anna.submit(CHAT, text="Hello").url.path
    if how == "broken":
        heddled.write("agents/helper.yaml", "name: helper\nmodle: mock/echo\n")
    else:
        services = heddled.services
        heddled.run(services.store.write(operating.pause, services.engine, "helper", "owner"))
    assert "Helper is unavailable right now." in words(anna.get(conversation))

    refused = anna.submit(conversation, text="Keep this")
    form = {**anna.hidden(CHAT), "text": "Keep this"}
    by_script = anna.http.post(CHAT, data=form, headers={"X-CSRF-Token": form["csrf"]})
    assert refused.status_code == by_script.status_code == 409
    assert by_script.json() == {"error": "Helper is unavailable right now."}
    assert "Keep this</textarea>" in refused.text
    assert not re.search("modle|yaml|paused|owner", refused.text)


def test_an_empty_message_is_told_what_it_is(anna):
    assert "The message is empty." in words(anna.submit(CHAT, text=" "))


def test_signing_out_and_in_again_leads_back_to_the_chat(anna):
    login = anna.submit(CHAT, "/logout")
    assert anna.get(CHAT).url.path == login.url.path == "/login"
    assert login.url.params["next"] == CHAT


def test_older_conversations_are_a_page_away(heddled, anna):
    for number in range(52):
        incoming = Incoming("helper", f"Topic {number}.", "chat", "anna")
        heddled.run(heddled.services.inbox.accept(incoming))
    newest = anna.get(CHAT)
    older = anna.get(re.search(r'href="([^"]+\?older=[^"]+)"', newest.text)[1])
    first, rest = ({*map(int, re.findall(r"Topic (\d+)", each.text))} for each in (newest, older))
    assert (first, rest) == (set(range(2, 52)), {0, 1})
