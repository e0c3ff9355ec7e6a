"""Whatever a server does, the result is an answer or a sentence."""

import asyncio
import json
import random
import socket
import ssl

import pytest
import trustme

from heddled.models.protocol import ModelError
from heddled.record.calls import Usage
from tests.models.conftest import KEY
from tests.support import model_server_streams as streams
from tests.support.model_server import Fail, Gate, Raw, Say, Use
from tests.support.model_server_streams import chunk

pytestmark = pytest.mark.anyio


async def failure(rig, answer=None):
    rig.server.respond(lambda body: answer)
    with pytest.raises(ModelError) as caught:
        await rig.ask()
    return caught.value


def events_of(rig, answer):
    stream = {"local": streams.chat, "openai": streams.responses, "anthropic": streams.messages}
    body = {"model": "m", "messages": [], "stream_options": {"include_usage": True}}
    events = stream[rig.model.partition("/")[0]](answer, body, None)
    return [event for event in events if event is not streams.PAUSE]


@pytest.mark.parametrize(
    ("model", "stored", "words"),
    [
        ("anthropic/m", {}, "heddled setting set anthropic_api_key"),
        ("azure/m", {}, "azure_base_url"),
        ("antropic/m", {}, "Did you mean 'anthropic'?"),
        ("gpt-4o", {}, "service/model"),
        ("local/m", {"local_api_key": "“k”"}, "local was given characters"),
        ("local/m", {"price.local/m": "cheap"}, "input=2 output=8"),
    ],
)
async def test_a_misconfigured_model_says_what_to_set(rig, model, stored, words):
    rig.model = model
    rig.stored |= stored
    await rig.models.prepare(model, rig.settings)
    error = await failure(rig)
    assert words in str(error) and not error.maybe_billed
    assert rig.server.requests == []


async def test_a_refused_connection_names_the_address(each_wire):
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        host = f"127.0.0.1:{unheard.getsockname()[1]}"
        each_wire.stored[f"{each_wire.model.partition('/')[0]}_base_url"] = f"http://me:pw@{host}"
        error = await failure(each_wire)
    assert "could not connect" in str(error) and f"at {host}." in str(error)
    assert not error.maybe_billed and len(each_wire.clock.slept) == 2


async def test_an_untrusted_certificate_is_named(rig):
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    trustme.CA().issue_cert("127.0.0.1").configure_cert(context)
    async with await asyncio.start_server(print, "127.0.0.1", 0, ssl=context) as server:
        rig.stored["local_base_url"] = f"https://127.0.0.1:{server.sockets[0].getsockname()[1]}"
        assert "trusts the service's certificate" in str(await failure(rig))


SPENT = {"error": {"message": "No.", "details": {"error_code": "enforced_spend_limit_reached"}}}
STATUSES = [
    (Fail(401, body=f"Wrong key {KEY}"), "did not accept the key", 1),
    (Fail(400, body=f"Bad {KEY}\0"), "It said: “Bad [key]�”", 1),
    (Fail(403), "not allowed", 1),
    (Fail(404, body="The model `m` does not exist."), "no model called 'm'", 1),
    (Fail(404, body="model: m"), "no model called 'm'", 1),
    (Fail(404, body=b"<html>"), "under Settings → Models", 1),
    (Fail(307, {"Location": "/elsewhere"}), "under Settings → Models", 1),
    (Fail(400, body="max_tokens is too large"), "_max_output_tokens", 1),
    (Fail(429, body=SPENT), "spending limit", 1),
    (Fail(429, body={"error": {"code": "insufficient_quota"}}), "out of credit", 1),
    (Fail(429, {"Retry-After": "3600"}), "too often", 1),
    (Fail(429, {"Retry-After": "nan"}, "Too many tokens"), "too often", 3),
    (Fail(529, body=b"\xff\xfe"), "having trouble", 3),
    (Fail(500, body=b"[" * 100_000), "having trouble", 3),
    (Fail(503, {"x-should-retry": "false"}), "having trouble", 1),
    (Fail(400, {"x-should-retry": "true"}), "refused", 3),
]


async def test_each_status_has_its_sentence_and_its_retries(each_wire):
    for answer, words, attempts in STATUSES:
        each_wire.server.requests.clear()
        error = await failure(each_wire, answer)
        assert words in str(error) and KEY not in str(error)
        assert len(each_wire.server.requests) == attempts, words
        assert not (error.too_long or error.maybe_billed)


@pytest.mark.parametrize(
    ("headers", "seconds"),
    [({"retry-after-ms": "250"}, 0.25), ({"Retry-After": "Fri, 08 Jan 2027 09:00:07 GMT"}, 7)],
)
async def test_the_wait_that_is_asked_for_is_kept(rig, headers, seconds):
    rig.server.script(Fail(429, headers), Say("Yes."))
    await rig.ask()
    assert rig.clock.slept == [seconds]


@pytest.mark.parametrize(
    "answer",
    [
        Fail(400, body="prompt is too long: 210000 tokens > 200000 maximum"),
        Fail(400, body="This model's maximum context length is 8192 tokens."),
        Fail(400, body="the request exceeds the available context size"),
        Fail(
            400, body=b'[{"error": {"message": "The input token count (9) exceeds the maximum"}}]'
        ),
        Fail(413, body=b""),
        Raw([{"error": {"code": "context_length_exceeded", "message": "Too much."}}]),
    ],
)
async def test_an_overflow_is_too_long(rig, answer):
    assert (await failure(rig, answer)).too_long
    assert len(rig.server.requests) == 1


async def test_a_stream_that_ends_early_is_never_a_short_answer(each_wire):
    events = events_of(each_wire, Use(("today", {}), text="One two"))
    # A chat completion is whole at its finish reason, which usage and [DONE] follow.
    needed = len(events) - (2 if each_wire.model == "local/m" else 0)
    for length in range(needed):
        error = await failure(each_wire, Raw([*events[:length], "[DONE]"]))
        assert "ended before its answer" in str(error) and error.maybe_billed
    each_wire.server.script(Raw(events[:needed]))
    assert (await each_wire.ask()).text == "One two"


async def test_an_error_after_a_200_voids_the_words(each_wire):
    events = events_of(each_wire, Say("One two three"))
    broken = [*events[:-3], {"type": "error", "error": {"type": "overloaded_error"}}, *events[-3:]]
    each_wire.server.script(Raw(broken), Say("Anew."))
    assert (await each_wire.ask()).text == each_wire.screen.text == "Anew."


async def test_silence_has_a_limit(each_wire):
    each_wire.stored["model_timeout_s"] = "0.05"
    error = await failure(each_wire, Say("One two", gate=Gate()))
    assert "model_timeout_s" in str(error)


async def test_plain_json_is_understood(each_wire):
    text, call = {"type": "text", "text": "Yes."}, {"name": "lookup", "arguments": '{"id": "7"}'}
    message = {"content": "Yes.", "tool_calls": [{"id": "a", "function": call}]}
    usage = {"input_tokens": 9, "output_tokens": 3}
    body = {
        "local/m": {
            "choices": [{"message": message}],
            "usage": {"prompt_tokens": 9, "completion_tokens": 3},
        },
        "openai/m": {
            "status": "completed",
            "output": [{"type": "message", "content": [text]}, {"type": "function_call", **call}],
            "usage": usage,
        },
        "anthropic/m": {
            "content": [text, {"type": "tool_use", "name": "lookup", "input": {"id": "7"}}],
            "stop_reason": "tool_use",
            "usage": usage,
        },
    }
    each_wire.server.script(Raw(body[each_wire.model]))
    reply = await each_wire.ask()
    assert (each_wire.screen.text, reply.usage) == ("Yes.", Usage(input=9, output=3))
    assert [call.arguments for call in reply.calls] == [{"id": "7"}]


@pytest.mark.parametrize("content_type", ["text/event-stream; charset=utf-8", "text/plain"])
async def test_streams_as_servers_really_write_them(rig, content_type):
    data = json.dumps(chunk({"content": "é\u2028\x85b"}, "stop"), ensure_ascii=False)
    rig.server.script(
        Raw(f": waiting\r\n\r\ndata:{data}\r\n\r\ndata: [DONE]".encode(), content_type)
    )
    assert (await rig.ask()).text == "é\u2028\x85b"


async def test_what_is_no_answer_at_all(each_wire):
    for body in (b"<html>Sign in</html>", b"", b"\xff", b"[]", b"{}", b"[" * 100_000):
        assert "could not understand" in str(await failure(each_wire, Raw(body, "text/html")))
    assert "Down" in str(await failure(each_wire, Raw({"error": {"message": "Down"}})))


@pytest.mark.parametrize("content_type", ["text/event-stream", "application/json"])
async def test_an_answer_has_a_size_limit(rig, content_type):
    events = [{"padding": "x" * 1_000_000}] * 33
    assert "more than 32 MB" in str(await failure(rig, Raw(events, content_type)))


def damaged(value, chance):
    if isinstance(value, dict | list) and value and chance.random() < 0.7:
        copy = value.copy()
        key = chance.choice(list(value) if isinstance(value, dict) else range(len(value)))
        copy[key] = damaged(value[key], chance)
        return copy
    return chance.choice([None, 7, -1, 1e400, 10**30, "x", "\ud800", True, [], [1], {}, {"a": 1}])


async def test_no_damaged_stream_raises_anything_else(each_wire):
    chance, outcomes = random.Random(1), set()
    events = events_of(each_wire, Use(("lookup", {"id": "7"}), text="One", thinking="Hm"))
    for _ in range(150):
        index = chance.randrange(len(events))
        event = json.dumps(damaged(events[index], chance))
        each_wire.server.respond(
            lambda body, i=index, e=event: Raw([*events[:i], e, *events[i + 1 :]])
        )
        try:
            reply = await each_wire.ask()
        except ModelError:
            outcomes.add("refused")
        else:
            assert reply.text == each_wire.screen.text
            outcomes.add("answered")
    assert outcomes == {"refused", "answered"}
