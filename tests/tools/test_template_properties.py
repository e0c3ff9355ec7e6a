"""Whatever a model puts in an input arrives as that value, in the place that the owner chose."""

import asyncio
import json
from urllib.parse import parse_qsl, unquote, urlsplit
from xml.etree import ElementTree

import pytest
from hypothesis import given
from hypothesis import strategies as st

from heddled.definitions.values import Http, Text
from tests.support.fuzzing import examples, json_of, text_of

pytestmark = pytest.mark.anyio

SECRET = "s3cret-value"
PIECES = (*"/\\?#&=+%@:;.,\"'<>{}[] \r\n\t\0é", "..", "%2e", "%2F", "{a}", "{b}", "{{secret.key}}")
TEXT = text_of(*PIECES)


@pytest.fixture
async def attempt(run, far):
    """For a property, which runs on a thread while the toolbox's loop keeps turning."""
    loop = asyncio.get_running_loop()

    def attempt(config, **arguments):
        far.requests.clear()
        running = run(config, arguments, secrets={"key": SECRET})
        outcome = asyncio.run_coroutine_threadsafe(running, loop).result()
        assert outcome.status == "ok" or outcome.surely_not_done, outcome
        assert len(far.requests) == (outcome.status == "ok" and not isinstance(config, Text))
        return outcome

    return attempt


async def test_inputs_stay_in_their_part_of_an_address(attempt, far):
    @examples(100)
    @given(TEXT, TEXT)
    def check(a, b):
        outcome = attempt(Http(far.url + "/in/{a}/x?q={b}&n=1", query={"r": "{a}"}), a=a, b=b)
        if outcome.status != "ok":
            assert a in ("", ".") or ".." in a, outcome.error
            return
        sent = urlsplit(far.requests[0].path)
        assert [unquote(part) for part in sent.path.split("/")] == ["", "in", a, "x"]
        assert parse_qsl(sent.query, True) == [("q", b), ("n", "1"), ("r", a)]

    await asyncio.to_thread(check)


async def test_an_input_never_adds_a_header(attempt, far):
    @examples(60)
    @given(text_of(*PIECES, "\r\nX-Added: 1"))
    def check(a):
        if attempt(Http(far.url, headers={"X-Note": "on {a}."}), a=a).status == "ok":
            assert "X-Added" not in far.requests[0].headers
            assert SECRET not in str(far.requests[0].headers)

    await asyncio.to_thread(check)


@pytest.mark.parametrize(
    "body",
    [
        {"whole": "{a}", "inside": ["on {b}."]},
        '{"whole": {a}, "inside": ["on {b}."]}',
        '{"whole": "{a}", "inside": ["on {b}."]}',
    ],
)
async def test_a_json_body_holds_exactly_the_inputs(attempt, far, body):
    @examples(50)
    @given(json_of(TEXT).filter(lambda a: a is not None), TEXT)  # null is "not given"
    def check(a, b):
        assert attempt(Http(far.url, "POST", body=body), a=a, b=b).status == "ok"
        assert far.requests[0].json == {"whole": a, "inside": [f"on {b}."]}

    await asyncio.to_thread(check)


async def test_a_form_and_xml_hold_exactly_the_inputs(attempt, far):
    def sent(body, kind, a):
        outcome = attempt(Http(far.url, "POST", {"Content-Type": kind}, body=body), a=a)
        return far.requests[0].body.decode() if outcome.status == "ok" else None

    @examples(60)
    @given(TEXT)
    def check(a):
        form = sent("x={a}&y=1", "application/x-www-form-urlencoded", a)
        assert parse_qsl(form, True) == [("x", a), ("y", "1")]
        if (xml := sent('<n by="{a}">{a}</n>', "text/xml", a)) is not None:
            note = ElementTree.fromstring(xml)
            assert (note.text or "", note.attrib, len(note)) == (a, {"by": a}, 0)

    await asyncio.to_thread(check)


async def test_what_is_filled_in_is_not_read_again(attempt):
    @examples(100)
    @given(TEXT, TEXT)
    def check(a, b):
        assert attempt(Text("{a} {} { b } {b}"), a=a, b=b).result == {
            "text": f"{a} {{}} {{ b }} {b}"
        }

    await asyncio.to_thread(check)


async def test_any_template_is_sent_or_refused_in_words(attempt, far):
    @examples(100)
    @given(TEXT, TEXT | json_of(TEXT), st.dictionaries(st.sampled_from("ab"), json_of(TEXT)))
    def check(path, body, arguments):
        outcome = attempt(Http(f"{far.url}/{path}", "POST", body=body), **arguments)
        assert SECRET not in json.dumps([outcome.result, outcome.error, outcome.logs])

    await asyncio.to_thread(check)
