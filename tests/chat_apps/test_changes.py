"""A bot whose assistant is renamed, broken or deleted, or whose home is restored from a backup."""

import pytest

from heddled.authoring.author import TERMINAL
from heddled.store import bots
from tests.support import kit
from tests.support.backups import back_up, restore
from tests.support.model_server import Say, Use

ASK = ("ask_user", {"question": "Pay it?", "choices": ["Yes", "No"], "default": "Yes"})


@pytest.mark.parametrize("chat", ["telegram", "slack"], indirect=True)
def test_a_bot_follows_a_rename_in_the_middle_of_a_question(chat, far, model):
    heddled = chat.heddled
    kit.shop(heddled, far, channels=[chat.app], tools=["ask_user"], workspace=True)
    chat.open("ann")
    model.script(Use(ASK), Say("Done."), Say("Filed."))
    chat.say("ann", "Here is a bill")
    question = chat.hears("Pay it?")
    heddled.run(heddled.services.author.rename(TERMINAL, "agent", "helper", "clerk"))

    assert chat.press("ann", question, "No") == "You chose “No”."
    chat.hears("Done.")
    chat.say("ann", "Keep this", {"bill.txt": b"12"})
    chat.hears("Filed.")
    assert (heddled.root / "work/clerk/attachments/bill.txt").read_text() == "12"


@pytest.mark.parametrize("chat", ["telegram"], indirect=True)
def test_a_broken_or_deleted_assistant_is_unavailable_in_plain_words(chat):
    chat.open("ann").heddled.write("agents/helper.yaml", "name: helper\nmodle: x")
    chat.say("ann", "Hello")
    chat.hears("This assistant is unavailable.")
    (chat.heddled.root / "agents/helper.yaml").unlink()
    chat.say("ann", "Hello")
    chat.hears("This assistant is unavailable.")


@pytest.mark.parametrize("chat", ["telegram"], indirect=True)
def test_deleting_an_assistant_removes_its_bot_and_the_secrets_of_that(chat):
    heddled, services = chat.heddled, chat.heddled.services
    heddled.run(services.author.delete(TERMINAL, "agent", "helper"))

    assert heddled.run(services.store.read(bots.every)) == []
    assert heddled.run(services.store.read(services.engine.vault.load)).tokens == {}


@pytest.mark.parametrize("chat", ["slack"], indirect=True)
def test_a_restore_does_not_take_again_what_slack_still_has(chat, far, model):
    chat.open("ann")
    chat.until(lambda: chat.bot.cursor)
    file = back_up(chat.heddled)
    model.script(Use(kit.pay(200)), Say("Paid."), Say("Here."))
    chat.say("ann", "Pay F-1")
    chat.hears("Paid.")
    chat.heddled.skip(60)

    restore(chat.heddled, file)
    chat.heddled.skip(1)
    chat.restart(meanwhile=lambda: chat.say("ann", "Are you there?"))
    chat.hears("Here.")
    assert kit.texts(model.requests[-1], "user") == ["Are you there?"]


@pytest.mark.parametrize("chat", ["telegram"], indirect=True)
def test_after_a_restore_neither_an_old_button_nor_a_default_pays_again(chat, far, model):
    heddled, rule = chat.heddled, {"tool": "pay", "requires_approval": True}
    kit.shop(heddled, far, channels=[chat.app], tools=["ask_user", "pay"], policies=[rule])
    chat.open("ann", "bob")
    model.script(Use(kit.pay(200)), Use(ASK))
    chat.say("ann", "Pay F-1")
    request = chat.hears("F-1")
    chat.say("bob", "Here is a bill")
    chat.hears("Pay it?")

    after = restore(heddled, back_up(heddled))
    assert (len(after.waiting), len(after.stopped)) == (1, 1)
    assert chat.is_only_for("bob", chat.hears("Stopped by a restore"))
    assert "may already have been done" in chat.press("bob", request, "Approve")
    assert (len(heddled.api.approvals()), kit.payments(far)) == (1, [])
