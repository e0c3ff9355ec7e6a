from dataclasses import replace

import pytest

from heddled.channels.apps.protocol import Identity, Line
from heddled.channels.apps.teams import APP
from heddled.channels.notice import NotDelivered
from heddled.net.outbound import Outbound
from heddled.record.chatting import Link, Place, Post
from heddled.record.errors import BadInput
from tests.support.clock import FakeClock
from tests.support.far_end import Answer
from tests.support.teams_server import Teams

pytestmark = pytest.mark.anyio


@pytest.fixture
def teams():
    with Teams(FakeClock()) as server:
        yield server


@pytest.fixture
async def line(teams):
    outbound = Outbound()
    yield Line(teams.values, Identity("", ""), outbound, teams.clock)
    await outbound.aclose()


async def test_what_people_type_arrives_without_its_markup(teams, line):
    typed = {
        "<at>Office helper</at>&nbsp;/new\n": "/new",
        "<p><at>Bob</at> owes <b>€5</b>, <at>office helper</at></p>": "@Bob owes €5,",
        '<at id="0">Renamed</at>, ask <at>Bob</at>': "ask @Bob",
        "<p><at>Office helper</at> a</p>\r\n<p>b<br>R&amp;D &lt;b&gt;</p>": "a\nb\nR&D <b>",
        "<at>Office helper</at> 1 < 2 for <jo@example.com>": "1 < 2 for <jo@example.com>",
        '<at>Office helper</at> <a href="https://example.com/?a&amp;b">it</a> <emoji alt="👍">': (
            "it (https://example.com/?a&b) 👍"
        ),
        "<at>Office helper</at> https://example.com/?a=1&copy=2": "https://example.com/?a=1&copy=2",
    }
    bodies = [teams.delivery("Ann", markup) for markup in typed]
    heard = [APP.wire(line).receive(teams.signed(body), body) for body in bodies]
    assert [said.text for said in heard] == list(typed.values())
    assert {said.person.id for said in heard} == {"tenant-1:aad-Ann"}


async def test_a_card_shows_words_as_they_are_and_links_by_their_address(teams, line):
    text = "**Paid** <at>Bob</at> {{DATE(2027-01-08T09:00:00Z)}} [here](https://example.com/a)"
    await APP.wire(line).send(Place(""), Post(text, markdown=True))
    await APP.wire(line).send(Place(""), Post("[a](https://example.com) *b*"))
    formatted, plain = teams.cards
    assert formatted.runs[0] == {"type": "TextRun", "text": "Paid", "weight": "Bolder"}
    assert "{{DATE" not in formatted.shown
    assert formatted.shown.endswith("here https://example.com/a")
    assert plain.runs == [{"type": "TextRun", "text": "[a](https://example.com) *b*"}]


@pytest.mark.parametrize("unit", ["a", "漢", "😀", "**a** b ", "[a](https://example.com)\n\n"])
async def test_the_longest_text_that_fits_stays_under_28_kb(teams, line, unit):
    times = 13_000
    while not APP.fits(unit * times):
        times = times * 9 // 10
    link = Link("Look at it and decide", "https://example.com/" + "a" * 300)
    await APP.wire(line).send(Place(""), Post(unit * times, markdown=True, link=link))
    assert (len(teams.cards), teams.faults) == (1, [])


async def test_the_workflows_refusals_are_in_plain_words(teams, line):
    cut_short = teams.values | {"workflow": teams.values["workflow"][:-3]}
    with pytest.raises(NotDelivered, match="Copy its whole address"):
        await APP.wire(replace(line, values=cut_short)).check()
    teams.failures += [Answer(429, headers={"Retry-After": "9"}), Answer(400)]
    with pytest.raises(NotDelivered, match="slow down") as refused:
        await APP.wire(line).check()
    assert refused.value.wait_s == 9
    with pytest.raises(NotDelivered, match="switched off"):
        await APP.wire(line).check()


@pytest.mark.parametrize(
    ("box", "typed", "words"),
    [
        ("token", "AAECAwQFBgcICQoLDA0ODxAREhMUFRYXGBkaGxwdHh8", "last ="),
        ("token", "sécurité", "not a security token"),
        ("workflow", "workflows/1/invoke", "whole address"),
        ("workflow", "https://acme.webhook.office.com/webhookb2/1", "connectors have ended"),
    ],
)
def test_a_wrong_paste_is_named(box, typed, words):
    with pytest.raises(BadInput, match=words):
        next(field for field in APP.fields if field.name == box).clean(typed)
