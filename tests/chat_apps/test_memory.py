import pytest

from tests.support import kit
from tests.support.model_server import Say, Use


@pytest.mark.parametrize("chat", ["telegram"], indirect=True)
def test_a_group_is_shown_nothing_that_was_said_in_private(chat, model):
    chat.heddled.agent(model=kit.MODEL, channels=[chat.app], memory={"notes": True})
    chat.open("ann")
    note = {"name": "health", "summary": "Ann has asthma", "text": ""}
    model.script(Use(("write_note", note)), Say("Kept."), Say("Alone."))
    chat.say("ann", "I have asthma")
    chat.hears("Kept.")
    chat.command("ann", "new")
    chat.say("ann", "Hello again")
    chat.hears("Alone.")
    assert "Ann has asthma" in str(model.requests[-1])

    asks = [("read_note", {"name": "health"}), ("search_conversations", {"query": "have"})]
    model.script(Use(*asks, ("write_note", {**note, "summary": "Ann is well"})), Say("Together."))
    chat.say_in_group("ann", "What do you know of me?")
    chat.hears("Together.")

    sent = str(model.requests[-1])
    assert "asthma" not in sent and "others may read along" in sent and "only a proposal" in sent
