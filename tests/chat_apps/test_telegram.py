"""What only Telegram does."""

from xml.etree import ElementTree

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from heddled.channels.apps.splitting import MOST_PIECES, split
from heddled.channels.apps.telegram import markup
from tests.support import kit
from tests.support.browser import Forms, words
from tests.support.chatting import SETTINGS
from tests.support.model_server import Say
from tests.support.telegram_server import ANN, BOB, BOT, BOT_ID, GROUP, TOKEN, Refused

in_telegram = pytest.mark.parametrize("chat", ["telegram"], indirect=True)


@in_telegram
def test_another_program_on_the_bot_is_named_and_outlasted(chat, model):
    telegram = chat.server
    telegram.webhook = "https://example.com/hook"
    assert "by a webhook" in words(chat.add_bot())
    telegram.webhook = ""
    telegram.fail("getUpdates", Refused(409, "Conflict: terminated by other getUpdates request"))
    assert "It works." in words(chat.add_bot(token=f"Use this token:\n{TOKEN}\nKeep it secure."))
    chat.until(lambda: chat.bot.error, step=0)
    assert "Another program is taking" in words(Forms(chat.heddled).sign_in().get(SETTINGS))

    chat.say("ann", f"/start {chat.code_for('ann')}")
    chat.hears("You are ann")
    chat.until(lambda: not chat.bot.error and not telegram.unconfirmed)


@in_telegram
def test_in_a_group_it_hears_only_what_is_for_it_and_follows_a_move(chat, model):
    telegram = chat.open("ann").server
    model.script(Say("First."), Say("Second."))
    telegram.say(ANN, "Lunch, anyone?", chat=GROUP)
    telegram.say(ANN, "/help@another_bot", chat=GROUP)
    telegram.say(ANN, f"@{BOT} As the channel", chat=GROUP, sender_chat={"id": 1, "type": "x"})
    telegram.offer(edited_message={"text": "Changed"})
    telegram.offer(message={"message_id": "not a number"})
    telegram.say(ANN, f"/status@{BOT}", chat=GROUP)
    chat.hears("no conversation here yet")
    reply = {"message_id": 1, "chat": {"id": GROUP, "type": "group"}, "from": {"id": BOT_ID}}
    telegram.say(ANN, "A reply to it", chat=GROUP, reply_to_message=reply)
    chat.hears("First.")

    telegram.moved[GROUP] = -1_004_000_000_001
    chat.say_in_group("ann", "And now?")
    assert chat.hears("Second.").chat == telegram.moved[GROUP]
    assert kit.texts(model.requests[-1], "user") == ["A reply to it", "And now?"]
    assert len(chat.posts) == 4


@in_telegram
def test_forwarded_words_are_no_command_and_a_blocked_bot_holds_up_nobody(chat, model):
    telegram = chat.open("ann", "bob").server
    model.script(Say("Unheard."), Say("Heard."))
    telegram.fail("sendMessage", Refused(403, "Forbidden: bot was blocked by the user"))
    telegram.say(BOB, "/new", forward_origin={"type": "hidden_user"})
    api = chat.heddled.api
    [session] = chat.until(lambda: api.get("/api/sessions").json())
    chat.until(lambda: "blocked the bot" in str(api.events(session["id"])))
    [message] = api.payloads(session["id"], "message.received")
    assert (message["text"], message["untrusted"]) == ("Forwarded message:\n/new", True)

    chat.say("bob", "Back again")
    chat.hears("Heard.")
    assert ("Unheard." in chat.shown, chat.bot.error) == (False, None)


def test_markdown_becomes_telegrams_tags():
    text = "# Due\n\n**A & B** [pay](https://example.com/?a=1&b=2) `<x>`\n\n|a|bb|\n|-|-|\n|ccc|d|"
    assert markup.from_markdown(text) == (
        '<b>Due</b>\n\n<b>A &amp; B</b> <a href="https://example.com/?a=1&amp;b=2">pay</a> '
        "<code>&lt;x&gt;</code>\n\n<pre>a    bb\nccc  d</pre>"
    )


@settings(max_examples=100, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from([*"*_`>#\n ~<&", "- ", "@ann_v ", "> " * 12, "<b>", "word"])))
def test_any_markdown_is_well_formed_and_keeps_its_words(pieces):
    text = "".join(pieces).replace("```", "").replace("~~~", "")
    shown = "".join(ElementTree.fromstring(f"<m>{markup.from_markdown(text)}</m>").itertext())
    assert shown.count("word") == text.count("word")


def test_code_is_closed_in_each_piece_and_an_endless_reply_is_cut_off():
    pieces = split("Run:\n\n```python\n" + "print('😀')\n" * 900 + "```\n\nDone.", markup.fits)
    assert [piece.count("```") for piece in pieces] == [2, 2, 2]
    assert "".join(pieces).count("print('😀')") == 900
    assert all(map(markup.fits, pieces))

    *kept, last = split("x" * 100_000, markup.fits)
    assert (len(kept), last) == (MOST_PIECES, "… The rest is in Heddled, under Activity.")
