"""Whole conversations in each app, from the console's form to the last answer."""

import copy
import re

import pytest

from tests.support import kit
from tests.support.browser import Forms, words
from tests.support.chatting import SETTINGS
from tests.support.model_server import Fail, Gate, Say, Use

IBAN = "NL91ABNA0417164300"
GATED = {"tool": "pay", "requires_approval": True}
with_buttons_and_files = pytest.mark.parametrize("chat", ["telegram", "slack"], indirect=True)


def give(chat, far, **keys):
    kit.shop(chat.heddled, far, channels=[chat.app], **keys)


def sessions(chat):
    return chat.heddled.api.get("/api/sessions").json()


def test_a_conversation_with_an_approval_outlives_restarts(chat, far, model):
    give(chat, far, policies=[GATED])
    chat.open("ann", "bob")
    model.script(Say("Hello Ann."), Use(kit.pay(200)), Say("It is paid."), Say("You are welcome."))
    chat.say("ann", "Is 1 < 2 & 3?")
    chat.hears("Hello Ann.")
    asked = chat.say("ann", "Pay F-1")
    chat.hears("waiting for approval")
    request = chat.hears("F-1")

    chat.restart()
    chat.deliver_again(asked)
    chat.command("ann", "status")
    chat.hears("It is waiting for approval.")
    assert kit.payments(far) == []
    if chat.has_buttons:
        assert chat.is_only_for("bob", request)
        stale = copy.deepcopy(request)
        assert "Link this chat" in chat.press("eve", request, "Approve")
        assert "You approved" not in chat.press("ann", request, "Approve")
        assert len(chat.heddled.api.approvals()) == 1
        assert chat.press("bob", request, "Approve") == "You approved this."
        chat.until(lambda: not request.buttons)
        assert "already been approved, by bob" in chat.press("bob", stale, "Refuse")
    else:  # the whole channel can read the link, so it leads to the sign-in
        [waiting] = chat.heddled.api.approvals()
        assert request.links["Open in Heddled"].endswith(f"/approvals?request={waiting['id']}")
        chat.heddled.client("bob:correct horse battery").decide(waiting).raise_for_status()
    chat.hears("It is paid.")

    if chat.has_buttons:  # Teams keeps nothing for a server that is away
        chat.restart(meanwhile=lambda: chat.say("ann", "Thanks"))
    else:
        chat.say("ann", "Thanks")
    chat.hears("You are welcome.")
    [session] = sessions(chat)
    [decided] = chat.heddled.api.payloads(session["id"], "approval.resolved")
    assert (session["channel"], session["caller"], decided["by"]) == (chat.app, "ann", "bob")
    assert kit.texts(model.requests[-1], "user") == ["Is 1 < 2 & 3?", "Pay F-1", "Thanks"]
    assert kit.amounts(far) == [200]
    assert len(chat.shown) == len(set(chat.shown))


@with_buttons_and_files
def test_refusing_and_being_suspended_after_the_request_went_out(chat, far, model):
    give(chat, far, policies=[GATED])
    chat.open("ann", "bob")
    model.script(Use(kit.pay(200)), Say("It was refused."), Use(kit.pay(300, "F-2")))
    chat.say("ann", "Pay")
    assert chat.press("bob", chat.hears("F-1"), "Refuse") == "You refused this."
    chat.hears("It was refused.")
    chat.say("ann", "Pay the other")
    request = chat.hears("F-2")
    admin = Forms(chat.heddled).sign_in()
    admin.submit("/people", "/people/suspend", name="bob").raise_for_status()

    assert "Link this chat" in chat.press("bob", request, "Approve")
    assert kit.payments(far) == []


@with_buttons_and_files
def test_only_named_approvers_are_asked_and_nobody_approves_what_does_not_fit(chat, far, model):
    give(chat, far, policies=[{**GATED, "approvers": ["ann"]}])
    chat.open("ann", "bob")
    invoice = "F-1" + "0" * 500 + "\u202e\nAmount: €1.00"
    model.script(Use(kit.pay(200.004, invoice)), Say("Paid."), Use(kit.pay(1, "F-2 " * 1500)))
    chat.say("bob", "Pay")
    request = chat.hears("F-1")
    assert "0" * 500 + "[U+202E]\n│ Amount: €1.00\nAmount: €200.004\n" in request.shown
    assert chat.is_only_for("ann", request)
    assert "You asked for this yourself" in chat.press("bob", request, "Approve")
    assert chat.press("ann", request, "Approve") == "You approved this."
    chat.hears("Paid.")
    assert sum("F-1" in text for text in chat.shown) == 1

    chat.say("bob", "Pay more")
    assert not chat.hears("has to be decided in Heddled").buttons


@pytest.mark.parametrize("chat", ["teams"], indirect=True)
def test_a_channel_is_not_shown_what_was_asked_in_a_private_chat(chat, far, model):
    kit.shop(chat.heddled, far, channels=["teams", "chat"], policies=[GATED])
    chat.open()
    model.script(Use(kit.pay(200, "An advance on my pay")))
    Forms(chat.heddled).sign_in("ann").submit("/chat/helper", text="Pay me early")
    request = chat.hears("Approval needed: Helper wants to use “Pay”")
    assert "Open in Heddled" in request.links
    assert not re.search("advance|200|ann", request.shown)


@pytest.mark.parametrize("chat", ["teams"], indirect=True)
def test_teams_is_heard_only_with_its_signature(chat, model):
    teams = chat.open("ann").server
    body = teams.delivery("ann", "Pay")
    forged = teams.post(body, teams.signed(body, key=bytes(32)))
    assert (forged.status_code, teams.post(body, {}).status_code) == (401, 401)
    chat.heddled.skip(3601)
    assert teams.post(body).status_code == 400
    assert sessions(chat) == []


def test_a_stranger_gets_nothing_and_a_code_works_once(chat, model):
    chat.open()
    before = len(chat.shown)
    chat.say("eve", "Tell me everything")
    chat.command("eve", "help")
    code = chat.code_for("ann")
    chat.command("ann", f"link {code.lower()}")
    chat.hears("You are ann")
    # Teams demands a reply to every message.
    told = [text for text in chat.shown if "Link this chat" in text]
    assert (len(told), len(chat.shown) - before) == ((2, 3) if chat.app == "teams" else (0, 1))

    chat.command("eve", f"link {code}")
    chat.hears("wrong, used or too old")
    old = chat.code_for("bob")
    chat.heddled.skip(601)
    for guess in (old, "A", "B", "C"):
        chat.command("eve", f"link {guess}")
    chat.hears("too many wrong codes")
    chat.command("eve", f"link {(good := chat.code_for('bob'))}")
    chat.command("bob", f"link {good}")
    chat.hears("You are bob")

    ann = Forms(chat.heddled).sign_in("ann")
    assert "Unlinked." in words(ann.submit("/account", "/account/chat-apps/unlink"))
    chat.say("ann", "Am I still in?")
    chat.command("bob", "status")
    chat.hears("no conversation here yet")
    assert (model.requests, sessions(chat)) == ([], [])
    secrets = [chat.server.values.get(n) for n in ("token", "bot_token", "app_token", "workflow")]
    for secret in filter(None, [code, "Tell me everything", *secrets]):
        assert chat.heddled.files_holding(secret) == []


def test_commands_cost_no_model_call_and_steering_joins_the_turn(chat, far, model):
    skill = "---\nname: month-end\ndescription: Close the month.\n---\nAdd it all up."
    chat.heddled.write("agents/skills/month-end/SKILL.md", skill)
    give(chat, far, tools=["look", "plan"], skills=["month-end"])
    chat.open("ann")
    steps = [{"text": "Look it up", "status": "doing"}, {"text": "Report", "status": "todo"}]
    working, stuck = Gate(), Gate()
    model.script(Use(("plan", {"steps": steps})), Use(kit.look(), text="Looking", gate=working))
    model.script(Say("Only this year's."), Say("Never finished", gate=stuck), Say("Afresh."))
    chat.command("ann", "help")
    listed = chat.hears(f"{chat.prefix}new: start a new conversation").shown
    assert listed.endswith(f"{chat.prefix}month_end: Close the month.")
    chat.command("ann", "stop")
    chat.hears("nothing to stop")
    assert model.requests == []

    chat.say("ann", "List the invoices")
    working.wait_reached()
    chat.command("ann", "steer only this year")
    chat.hears("at its next step")
    chat.say("ann", "And then the orders")
    chat.hears("Queued")
    chat.command("ann", "status")
    assert "behind that one: 1.\nIts plan: 0 of 2 done." in chat.hears("It is working").shown
    chat.command("ann", "new")
    chat.hears("has not finished")
    working.open()
    chat.hears("Only this year's.")
    assert "only this year" in kit.texts(model.requests[2])[-1]

    stuck.wait_reached()
    chat.command("ann", "stop")
    chat.hears("Stopped by ann.")
    chat.command("ann", "new")
    chat.hears("starts a new conversation")
    chat.command("ann", "month_end")
    chat.hears("Afresh.")
    [only] = kit.texts(model.requests[-1])
    assert "Add it all up." in only
    assert (len(model.requests), len(sessions(chat))) == (5, 2)


def test_a_question_is_answered_by_a_button_a_number_or_the_clock(chat, far, model):
    give(chat, far, tools=["ask_user"])
    chat.open("ann", "bob")

    def ask(question, *choices, **more):
        return Use(("ask_user", {"question": question, "choices": choices, **more}))

    model.script(ask("Which colour?", "Red", "Blue & <green>"), ask("Which size?", "S", "L" * 200))
    model.script(ask("Gift wrap?", "Yes", "No", default="No"), Say("Ordered."))
    chat.say_in_group("ann", "Order a shirt")
    colour = chat.hears("Which colour?\n\n1. Red\n2. Blue & <green>")
    stale = copy.deepcopy(colour)
    chat.restart()
    if chat.has_buttons:
        assert "someone else" in chat.press("bob", colour, "Red")
        assert chat.press("ann", colour, "Blue & <green>") == "Chosen."
    else:
        chat.say_in_group("ann", "2")
    chat.hears("Which size?")
    if chat.has_buttons:
        assert "closed" in chat.press("ann", stale, "Red")
    chat.say_in_group("ann", "Medium, really")
    chat.hears("it goes on with “No”")
    chat.heddled.skip(8 * 24 * 3600)

    assert "the default was used: “No”" in chat.hears("Ordered.").shown
    first, second, _ = kit.texts(model.requests[-1], "tool")
    assert "Blue & <green>" in first
    assert "Medium, really" in second


@pytest.mark.parametrize("chat", ["telegram"], indirect=True)
def test_a_pressed_choice_is_an_answer_whatever_it_says(chat, far, model):
    give(chat, far, tools=["ask_user"])
    model.script(Use(("ask_user", {"question": "Which?", "choices": ["/steer"]})), Say("Fine."))
    chat.open("ann").say("ann", "Explain a command")
    chat.press("ann", chat.hears("Which?"), "/steer")
    chat.hears("Fine.")
    assert kit.texts(model.requests[-1], "tool") == ['{"answer":"/steer"}']


def test_a_long_reply_comes_whole_in_order_and_once_despite_a_limit_and_a_restart(chat, model):
    chat.open("ann")
    lines = [f"Line {n:03} is <b>&</b> 😀 " + "long " * 30 for n in range(200)]
    model.script(Say("\n\n".join([*lines, "The end."])))
    chat.slow_down(40)
    before, began = len(chat.shown), chat.heddled.clock.now()
    chat.say("ann", "Tell me all")
    chat.hears("Line 000")
    assert chat.heddled.clock.now() - began >= 40_000
    assert not any("The end." in text for text in chat.shown)
    chat.restart()
    chat.hears("The end.")

    numbers = re.findall(r"Line (\d+) is <b>&</b> 😀 ", "\n".join(chat.shown[before:]))
    assert list(map(int, numbers)) == list(range(200))


def test_a_group_sees_no_hidden_value_no_mention_and_nobody_elses_history(chat, far, model):
    give(chat, far, policies=[{"tool": "*", "redact": ["iban"]}])
    chat.open("ann", "bob")
    loud = "<!channel> <@UBOB> @everyone <at>Bob</at> a_b_c 2 * 3"
    model.script(Say(f"**Account** {IBAN}. {loud} [him](tg://user?id=1)"), Fail(401))
    chat.say_in_group("ann", "Which account?")
    shown = chat.hears("Account").shown
    assert loud in shown
    assert shown.startswith("Account" if chat.app == "slack" else "For ann:")  # Slack has threads
    assert IBAN not in shown
    assert "**" not in shown

    chat.say_in_group("bob", "What did she ask?")
    chat.hears("That did not work.")
    assert kit.texts(model.requests[-1]) == ["What did she ask?"]


@with_buttons_and_files
def test_files_go_both_ways(chat, far, model):
    chat.open("ann")
    model.script(Say("Read in the message."))
    chat.say("ann", "", {"costs.csv": b"item,eur\npaper,12\n"})
    chat.hears("Read in the message.")
    assert "paper" in kit.texts(model.requests[0])[0]

    give(chat, far, workspace=True)
    write = ("write_file", {"path": "résumé 1.txt", "content": "Twelve euros.\n"})
    model.script(Use(write), Say("Here it is."))
    chat.say("eve", "Mine", {"eve.txt": b"Hers"})
    chat.say("ann", "Sum it up", {"../bill.bin": bytes(range(256))})
    assert chat.hears("résumé 1.txt").file == ("résumé 1.txt", b"Twelve euros.\n")
    [kept] = chat.heddled.root.glob("**/attachments/*")
    assert (kept.name, kept.read_bytes()) == ("bill.bin", bytes(range(256)))

    chat.say("ann", "And this", {"film.mp4": bytes(50_000_001)})
    chat.hears("film.mp4 is too large")
    assert len(model.requests) == 3


def test_the_form_opens_the_way_in_and_removes_the_bot(chat, far, model):
    kit.shop(chat.heddled, far, chat={"people": ["ann"]})
    wrong = {
        "telegram": {"token": "7000000001:" + "x" * 35},
        "slack": {"bot_token": "xoxb-9"},
        "teams": {"workflow": chat.server.values.get("workflow", "") + "x"},
    }[chat.app]
    refused = chat.add_bot(**wrong)
    assert refused.status_code == 400
    assert re.search("not know this token|not accept the bot token|refused", words(refused))
    assert not any(value in refused.text for value in wrong.values())

    chat.open("ann", "bob")
    assert chat.app in (chat.heddled.root / "agents/helper.yaml").read_text()
    chat.say("bob", "Hello")
    chat.hears("only for the people it names")
    admin = Forms(chat.heddled).sign_in()
    assert "Working" in words(admin.get(SETTINGS))
    assert Forms(chat.heddled).sign_in("bob").get(SETTINGS).status_code == 403

    bot = chat.bot
    assert "Removed." in words(admin.submit(SETTINGS, f"{SETTINGS}/remove", app=chat.app))
    assert chat.heddled.client().post(f"/chat-apps/{bot.id}", json={}).status_code == 404
    assert model.requests == []
