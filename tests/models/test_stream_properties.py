"""However a service cuts up an answer it reads the same, and a damaged one fails in words."""

import asyncio
import copy
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from heddled.models.protocol import AssistantMessage, ModelError, ToolMessage, UserMessage
from heddled.models.think_tags import ThinkTags
from tests.support import model_server_streams as streams
from tests.support.fuzzing import examples, json_of, text_of
from tests.support.model_server import Raw, Say, Use

pytestmark = pytest.mark.anyio

TEXT = text_of(*'{}[]"\\:, \n\r', "\u2028", "😀", "é", "data: ", "[DONE]", "word").filter(
    lambda text: "\0" not in text
)
CALLS = st.lists(
    st.tuples(
        st.sampled_from(["lookup", "today"]), st.dictionaries(TEXT, json_of(TEXT), max_size=2)
    ),
    max_size=3,
)
REQUEST = {"model": "m", "messages": [], "stream_options": {"include_usage": True}}
STREAMS = {"local/m": streams.chat, "openai/m": streams.responses, "anthropic/m": streams.messages}
IN_PIECES = ("content", "arguments", "delta", "text", "partial_json")


@pytest.fixture
async def ask(each_wire):
    """For a property, which runs on a thread while the gateway's loop keeps turning."""
    loop = asyncio.get_running_loop()

    def ask(answer, *history):
        each_wire.server.respond(lambda _: answer)
        return asyncio.run_coroutine_threadsafe(each_wire.ask(*history), loop).result()

    return ask


def events_of(answer, rig):
    every = STREAMS[rig.model](answer, REQUEST, None)
    return [event for event in every if event is not streams.PAUSE]


def places_in(value):
    """Each container in a JSON value with each of its keys."""
    if isinstance(value, dict | list):
        for key in list(value) if isinstance(value, dict) else range(len(value)):
            yield value, key
            yield from places_in(value[key])


def cut_up(event, data):
    """A delta as two, cut anywhere: also between the halves of a surrogate pair."""
    is_delta = isinstance(event, dict) and event.get("type", "delta").endswith("delta")
    for number, (holder, key) in enumerate(places_in(event) if is_delta else ()):
        if key in IN_PIECES and isinstance(holder[key], str) and holder[key]:
            units = holder[key].encode("utf-16-le")
            at = 2 * data.draw(st.integers(0, len(units) // 2))
            halves = [copy.deepcopy(event), copy.deepcopy(event)]
            for half, part in zip(halves, (units[:at], units[at:]), strict=True):
                list(places_in(half))[number][0][key] = part.decode("utf-16-le", "surrogatepass")
            return halves
    return [event]


async def test_an_answer_reads_the_same_however_it_is_cut(each_wire, ask):
    @examples(40)
    @given(TEXT, CALLS, st.data())
    def check(text, calls, data):
        spelt = [(name, json.dumps(given, ensure_ascii=False)) for name, given in calls]
        whole = events_of(Use(*spelt, text=f"So {text}"), each_wire)
        reply = ask(Raw([half for event in whole for half in cut_up(event, data)]))
        assert reply.text == each_wire.screen.text == f"So {text}"
        assert [(call.tool, call.arguments) for call in reply.calls] == calls

    await asyncio.to_thread(check)


async def test_a_damaged_stream_fails_in_words_or_can_be_carried_on_from(each_wire, ask):
    answer = Use(("lookup", {"id": "7"}), text="One moment.", thinking="Look it up.")

    @examples(120)
    @given(st.data())
    def check(data):
        events = events_of(answer, each_wire)
        for _ in range(data.draw(st.integers(1, 2))):
            holder, key = data.draw(st.sampled_from(list(places_in(events))))
            if data.draw(st.booleans()):
                holder[key] = data.draw(json_of(TEXT))
            else:
                del holder[key]
        try:
            reply = ask(Raw(events))
        except ModelError:
            return
        assert all(isinstance(each, str) for each in (reply.text, *(c.tool for c in reply.calls)))
        said = AssistantMessage(reply.text, reply.calls, reply.native)
        results = [ToolMessage(call.id, call.tool, "Paid.") for call in reply.calls]
        try:
            ask(Say("Yes."), UserMessage("Hello"), said, *results, UserMessage("And?"))
        except ModelError:
            assert each_wire.server.rejected

    await asyncio.to_thread(check)


@examples(300)
@given(
    st.lists(text_of("<think>", "</think>", "<", "</", "think", ">", " ", "\n", "a"), max_size=4)
)
def test_thinking_is_left_out_the_same_however_it_is_cut(pieces):
    def shown(pieces):
        tags = ThinkTags()
        return "".join(map(tags.past_thinking, pieces)) + tags.rest()

    whole = "".join(pieces)
    assert shown(pieces) == shown([whole]) == shown(list(whole))
