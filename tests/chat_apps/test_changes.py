"""A bot whose assistant is renamed, or whose home is restored from a backup."""

import pytest

from heddled.authoring.author import TERMINAL
from tests.support import kit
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
