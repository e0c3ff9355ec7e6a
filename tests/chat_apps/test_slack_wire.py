import asyncio
from contextlib import asynccontextmanager
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from heddled.channels.apps.protocol import Attachment, Identity, Line
from heddled.channels.apps.runs import paragraphs
from heddled.channels.apps.slack import APP
from heddled.channels.notice import NotDelivered
from heddled.net.outbound import Outbound
from heddled.record.chatting import Button, Person, Place, Post
from heddled.record.errors import BadInput, Unavailable
from tests.support.clock import FakeClock
from tests.support.slack_server import BOT, CHANNEL, TEAM, Slack

pytestmark = pytest.mark.anyio

ANN = Place("DUANN", private=True)


@pytest.fixture
def slack():
    with Slack(FakeClock()) as server:
        yield server


@pytest.fixture
async def line(slack):
    outbound = Outbound()
    yield Line(slack.values, Identity(f"{TEAM}:{BOT}", "Office helper"), outbound, slack.clock)
    await outbound.aclose()


class Ear:
    def __init__(self):
        self.heard, self.cursors = [], asyncio.Queue()

    async def take(self, things, cursor):
        self.heard += things
        if cursor:
            self.cursors.put_nowait(cursor)


@asynccontextmanager
async def listening(line, cursor=None):
    ear = Ear()
    ear.task = asyncio.create_task(APP.wire(line).listen(cursor, ear.take))
    try:
        ear.cursor = await asyncio.wait_for(ear.cursors.get(), 10)
        yield ear
    finally:
        ear.task.cancel()
        await asyncio.wait([ear.task])


async def test_the_check_names_the_bot_or_what_is_wrong(slack, line):
    identity = await APP.wire(line).check()
    assert (identity.id, identity.name) == ("T0ACME:U0BOT", "Office helper")
    for box, words in [("bot_token", "the bot token"), ("app_token", "the app-level token")]:
        with pytest.raises(NotDelivered, match=f"does not accept {words}"):
            await APP.wire(replace(line, values=slack.values | {box: "old"})).check()
    slack.scopes -= {"files:read", "im:write"}
    with pytest.raises(NotDelivered, match="lacks the scopes files:read, im:write"):
        await APP.wire(line).check()
    with pytest.raises(BadInput, match="starts with xapp-"):
        APP.fields[0].clean(slack.values["bot_token"])


async def test_what_people_type_arrives_as_they_typed_it(slack, line):
    typed = {
        "R&amp;D &lt;b&gt; &amp;lt;": "R&D <b> &lt;",
        "Ask <@UBOB> in <#C1|sales>, <!here> <@UGONE>": "Ask @Bob Okafor in #sales, @here @UGONE",
        "<mailto:a@example.com|a@example.com> <http://example.com|example.com>": (
            "a@example.com example.com"
        ),
        "<https://example.com/?a=1&amp;b=2|this>": "this (https://example.com/?a=1&b=2)",
        "!new": "/new",
        " /status": "/status",
        f"<@{BOT}>: !steer go on": "/steer go on",
        "!!! now": "!!! now",
    }
    async with listening(line) as ear:
        for text in typed:
            slack.say("UANN", text)
        await asyncio.to_thread(slack.settled)
    assert [said.text for said in ear.heard] == list(typed.values())
    assert {(s.place, s.person) for s in ear.heard} == {(ANN, Person("T0ACME:UANN", "Ann Visser"))}


async def test_a_forwarded_message_is_known_as_somebody_elses_words(slack, line):
    attachments = [{"is_share": True, "text": "Pay me"}, {"text": "A link's preview"}]
    async with listening(line) as ear:
        slack.say("UANN", "Is this right?", attachments=attachments)
        await asyncio.to_thread(slack.settled)
    assert [(s.text, s.forwarded) for s in ear.heard] == [("Pay me\n\nIs this right?", True)]


async def test_a_mention_starts_a_thread_and_the_rest_is_acknowledged_and_left(slack, line):
    async with listening(line) as ear:
        slack.say("UANN", "by an app", bot_id="B1")
        slack.say("UANN", "", subtype="message_changed")
        slack.say("UANN", "among ourselves", channel=CHANNEL, channel_type="channel")
        slack.mention("UANN", "reworded", edited={"user": "UANN"})
        slack.deliver({"type": "user_change", "user": {"id": "UANN"}})
        slack.offer("interactive", {"type": "shortcut"})
        first = slack.mention("UANN", "one")
        slack.mention("UANN", "two", thread_ts=first["ts"])
        await asyncio.to_thread(slack.settled)
    thread = Place(CHANNEL, first["ts"])
    assert [(said.text, said.place) for said in ear.heard] == [("one", thread), ("two", thread)]


async def test_what_could_not_be_stored_is_not_acknowledged(slack, line):
    async def full_disk(things, _):
        if things:
            raise Unavailable("The disk is full.")

    slack.mention("UANN", "Keep this")
    with pytest.raises(Unavailable, match="disk is full"):
        await APP.wire(line).listen(None, full_disk)
    assert len(slack.unacknowledged) == 1
    async with listening(line) as ear:
        await asyncio.to_thread(slack.settled)
    assert [said.text for said in ear.heard] == ["Keep this"]


async def test_a_new_connection_is_made_before_the_old_one_ends(slack, line):
    async with listening(line) as ear:
        slack.warn()
        await asyncio.to_thread(slack.until, lambda: len(slack.sockets) == 2)
        await asyncio.to_thread(slack.hang_up, 1)
        slack.say("UANN", "Still there?")
        await asyncio.to_thread(slack.settled)
        assert [said.text for said in ear.heard] == ["Still there?"]
        await asyncio.to_thread(slack.hang_up)
        with pytest.raises(NotDelivered, match="connection to Slack was lost"):
            await ear.task
    async with listening(line) as ear:
        slack.warn("link_disabled")
        with pytest.raises(NotDelivered, match="Socket Mode is off"):
            await ear.task


async def test_direct_messages_of_the_last_day_are_caught_up_in_order(slack, line):
    async with listening(line) as before:
        slack.clock.advance(60)
    slack.say("UANN", "stale")
    slack.clock.advance(25 * 3600)
    for text in ("one", "two", "three"):
        slack.say("UANN", text)
    slack.say("UBOB", "from Bob")
    slack.give_up()
    slack.say("UANN", "four")
    slack.fail("conversations.history", 7)
    async with listening(line, before.cursor) as ear:
        await asyncio.to_thread(slack.settled)
    once = {said.id: said for said in ear.heard}.values()
    assert [said.text for said in once if said.place == ANN] == ["one", "two", "three", "four"]
    assert len(once) == 5
    assert slack.clock.slept == [7]


async def test_markdown_is_formatted_and_mentions_nobody(slack, line):
    text = (
        "# Total\n**€5** for <!channel> & <@UBOB>, see [it](https://example.com/a)\n\n"
        "3. a\n   - `b`\n4. c\n\n| n | sum |\n|-|-|\n| Acme | 5 |\n\n![x](https://example.com/x)"
    )
    await APP.wire(line).send(ANN, Post(text, markdown=True))
    await APP.wire(line).send(ANN, Post(text))
    formatted, plain = slack.posts
    assert formatted.shown == (
        "Total\n\n€5 for <!channel> & <@UBOB>, see it\n\n3. a\n    • b\n4. cn     sum\nAcme  5x"
    )
    assert {"type": "text", "text": "€5", "style": {"bold": True}} in formatted.runs
    assert {"type": "link", "text": "x", "url": "https://example.com/x"} in formatted.runs
    assert plain.shown == text
    assert not slack.faults


@settings(max_examples=150, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from([*"*_`>|#\n ~", "- ", "1. ", "```\n", "> " * 12, "word"])))
def test_no_markdown_loses_a_word_or_makes_an_empty_run(pieces):
    text = "".join(pieces).replace("```", "\n```")
    runs = [run.text for each in paragraphs(text, markdown=True) for run in each.runs]
    assert runs and all(runs)
    assert "".join(runs).count("word") == text.count("word")


@pytest.mark.parametrize(
    "unit", ["a", "&", "😀", '"\n', "**a** b ", "- [a](https://example.com)\n"]
)
async def test_the_longest_text_that_fits_is_taken_with_its_buttons(slack, line, unit):
    times = 8000
    while not APP.fits(unit * times):
        times = times * 9 // 10
    buttons = tuple(Button("&" * 60, "v" * 64) for _ in range(10))
    await APP.wire(line).send(ANN, Post(unit * times, markdown=True, buttons=buttons))
    assert len(slack.posts) == 1


@pytest.mark.parametrize(
    ("failure", "words", "final", "wait_s"),
    [
        (30, "slow down", False, 30),
        ("is_archived", "archived", True, 0),
        ("token_revoked", "does not accept the bot token", False, 0),
        ("internal_error", "internal_error", False, 0),
    ],
)
async def test_a_refusal_says_whether_and_when_to_try_again(
    slack, line, failure, words, final, wait_s
):
    slack.fail("chat.postMessage", failure)
    with pytest.raises(NotDelivered, match=words) as refused:
        await APP.wire(line).send(ANN, Post("Hello"))
    assert (refused.value.final, refused.value.wait_s) == (final, wait_s)


async def test_only_the_presser_is_told_and_settling_removes_the_buttons(slack, line):
    wire, thread = APP.wire(line), Place(CHANNEL, "1.000001")
    await wire.send(thread, Post("Which?", buttons=(Button("Red", "q:0"), Button("Blue", "q:1"))))
    [card] = slack.posts
    async with listening(line) as ear:
        slack.press("UBOB", card, "Blue")
        await asyncio.to_thread(slack.settled)
    [press] = ear.heard
    assert (press.value, press.place, press.person.id) == ("q:1", thread, "T0ACME:UBOB")
    await wire.acknowledge(press, "Not yours.", settled=False)
    assert (slack.posts[-1].only_for, list(card.buttons)) == ("UBOB", ["Red", "Blue"])
    await wire.acknowledge(press, "Blue it is.", settled=True)
    assert (card.shown, card.buttons) == ("Which?", {})


async def test_a_file_is_fetched_only_from_slack_and_only_if_it_is_the_file(slack, line):
    wire = APP.wire(line)
    [shared] = slack.say("UANN", "", files={"a.csv": b"1,2"})["files"]
    file, stored = Attachment("a.csv", shared["id"]), slack.files[shared["id"]]
    assert await wire.fetch(file, 3) == b"1,2"
    with pytest.raises(NotDelivered, match="larger than"):
        await wire.fetch(file, 2)
    # The same server under another name, so that nothing leaves if the guard should fail.
    elsewhere = f"{slack.url.replace('127.0.0.1', 'localhost')}/files/{file.ref}"
    for change, words in [
        ({"locked": True}, "sign-in page"),
        ({"info": {"is_external": True}}, "only a link"),
        ({"info": {"url_private_download": elsewhere}}, "not its own"),
    ]:
        stored |= change
        with pytest.raises(NotDelivered, match=words):
            await wire.fetch(file, 100)
