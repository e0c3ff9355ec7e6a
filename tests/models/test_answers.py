"""What holds on every wire protocol."""

import asyncio
import json

import msgspec
import pytest

from heddled.models.protocol import AssistantMessage, ModelError, ToolMessage, ToolSpec, UserMessage
from heddled.record.calls import Call, Reply, Usage
from tests.support.model_server import Cut, Fail, Gate, Say, Use

pytestmark = pytest.mark.anyio


def answered(reply):
    """The reply and a result for each of its calls, as they come back from the store."""
    reply = msgspec.json.decode(msgspec.json.encode(reply), type=Reply)
    results = (ToolMessage(call.id, call.tool, '{"ok": true}') for call in reply.calls)
    return AssistantMessage(reply.text, reply.calls, reply.native), *results


async def test_words_stream_and_usage_is_reported(each_wire):
    usage = Usage(input=10, cache_read=20, cache_write=30, output=4)
    each_wire.server.script(Say("It is paid.", usage))
    reply = await each_wire.ask()
    assert reply == Reply("It is paid.", usage=usage)
    assert each_wire.screen.pieces == ["It ", "is ", "paid."]


async def test_missing_usage_is_estimated_and_flagged(each_wire):
    each_wire.server.script(Say("It is paid.", usage=False))
    usage = (await each_wire.ask()).usage
    assert usage.estimated and usage.input > 10 and usage.output == 3


async def test_calls_get_our_ids_and_go_back_with_their_results(each_wire):
    server, question = each_wire.server, UserMessage("Is it paid?")
    server.script(Use(("lookup", {"id": "7"}), ("today", ""), text="Looking."), Say("Yes."))
    server.script(Say("Welcome."))
    first = await each_wire.ask(question)
    assert [(c.tool, c.arguments, c.unreadable) for c in first.calls] == [
        ("lookup", {"id": "7"}, None),
        ("today", {}, None),
    ]
    assert (first.finish, first.text, first.native) == ("calls", "Looking.", None)
    assert all(len(call.id) == 9 and call.id.isalnum() for call in first.calls)
    second = await each_wire.ask(question, *answered(first))
    await each_wire.ask(question, *answered(first), *answered(second), UserMessage("Thanks"))
    assert server.rejected == []


@pytest.mark.parametrize(
    "raw",
    ['{"a": 12', "[1]", "null", '"x"', '{"a": NaN}', '{"a": 1e999}', "{'a': 1}", "{}{}"]
    + [pytest.param('{"a":' * n + "1" + "}" * n, id=f"nested {n}") for n in (40, 50_000)],
)
async def test_unreadable_arguments_are_never_repaired(each_wire, raw):
    each_wire.server.script(Use(("lookup", raw)), Say("Sorry."))
    reply = await each_wire.ask()
    assert [(call.arguments, call.unreadable) for call in reply.calls] == [({}, raw)]
    await each_wire.ask(UserMessage("Hello"), *answered(reply))
    assert each_wire.server.rejected == []


async def test_no_call_of_a_reply_that_ran_out_of_room_is_readable(each_wire):
    calls = ("lookup", {"id": "7"}), ("lookup", '{"amount_eur": 12'), ("today", "")
    each_wire.server.script(Use(*calls, finish="length"))
    reply = await each_wire.ask()
    assert reply.finish == "length"
    assert [c.unreadable for c in reply.calls] == ['{"id": "7"}', '{"amount_eur": 12', "(cut off)"]
    assert [call.arguments for call in reply.calls] == [{}, {}, {}]


async def test_a_refusal_makes_no_calls(each_wire):
    each_wire.server.script(Use(("lookup", {"id": "7"}), finish="refusal"))
    reply = await each_wire.ask()
    assert (reply.finish, reply.calls) == ("refusal", ())


@pytest.mark.parametrize("reason", ["content_filter: PROHIBITED_CONTENT", "RECITATION"])
async def test_an_answer_that_geminis_filter_cut_off_is_not_taken_for_whole(rig, reason):
    rig.use("gemini/m")
    rig.server.script(Use(("lookup", {"id": "7"}), text="The total is", finish=reason))
    reply = await rig.ask()
    assert (reply.finish, reply.calls) == ("refusal", ())


async def test_what_no_store_accepts_is_replaced_both_ways(each_wire):
    arguments = r'{"k\u0000": ["\udc00", "\ud83d\ude00"]}'
    each_wire.server.script(Use(("lookup", arguments), text="a\0 b\ud800 c\u2028d", thinking="\0"))
    reply = await each_wire.ask(UserMessage("half \ud83d"))
    assert reply.text == each_wire.screen.text == "a� b� c\u2028d"
    assert reply.calls[0].arguments == {"k�": ["�", "😀"]}
    assert b"\\u0000" not in msgspec.json.encode(reply)


async def test_awkward_histories_are_accepted(each_wire):
    call = Call("abcdefghi", "no such.tool", {})
    each_wire.server.script(Say("Fine."))
    await each_wire.ask(
        UserMessage("A summary.", aside=True),
        UserMessage(" "),
        AssistantMessage(""),
        UserMessage("Still there?"),
        AssistantMessage(" \n", (call,)),
        ToolMessage(call.id, call.tool, "", is_error=True),
        UserMessage("A note.", aside=True),
        system="",
        tools=(),
    )
    assert each_wire.server.rejected == []


async def test_names_that_services_refuse_are_mapped_and_back(each_wire):
    names = ["crm.find", "crm:find", "x" * 80]

    def call_them_all(body):
        return Use(*((tool.get("function", tool)["name"], {}) for tool in body["tools"]))

    each_wire.server.respond(call_them_all)
    reply = await each_wire.ask(tools=tuple(ToolSpec(name, "", {}) for name in names))
    assert [call.tool for call in reply.calls] == names


async def test_reasoning_is_hidden_and_sent_back_to_its_own_model_only(each_wire):
    server, question = each_wire.server, UserMessage("Is it paid?")
    server.script(Use(("lookup", {"id": "F-77"}), text="Looking.", thinking="Ponder this."))
    server.respond(lambda body: Say("Yes."))
    reply = await each_wire.ask(question)
    assert reply.text == each_wire.screen.text == "Looking."
    assert not any(said in json.dumps(reply.native.data) for said in ("Looking", "F-77"))
    signs = ("reasoning_content", "encrypted_content", "signature")

    await each_wire.ask(question, *answered(reply))
    assert any(sign in json.dumps(server.requests[-1]) for sign in signs)
    each_wire.model += "2"
    await each_wire.ask(question, *answered(reply))
    assert not any(sign in json.dumps(server.requests[-1]) for sign in signs)
    assert server.rejected == []


async def test_failures_are_retried_without_doubling_the_text(each_wire):
    each_wire.server.script(
        Fail(429, {"Retry-After": "1"}), Cut("One two three four"), Say("One two three four")
    )
    reply = await each_wire.ask()
    assert reply.text == each_wire.screen.text == "One two three four"
    assert each_wire.screen.restarts == 1
    first, second = each_wire.clock.slept
    assert first == 1 and 1 < second < 2


async def test_the_third_failure_is_the_last(each_wire):
    each_wire.server.script(Fail(429), Cut("One two three four"), Fail(500), Say("Unheard."))
    with pytest.raises(ModelError, match="is having trouble") as caught:
        await each_wire.ask()
    assert caught.value.maybe_billed and not caught.value.too_long
    assert len(each_wire.server.requests) == 3


async def test_cancelling_hangs_up(each_wire):
    gate = Gate()
    each_wire.server.script(Say("One two", gate=gate), Say("Again."))
    asking = asyncio.create_task(each_wire.ask())
    await gate.reached()
    asking.cancel()
    with pytest.raises(asyncio.CancelledError):
        await asking
    assert await asyncio.to_thread(each_wire.server.abandoned.wait, 10)
    assert (await each_wire.ask()).text == "Again."


async def test_one_connection_serves_one_call_after_another(each_wire):
    each_wire.server.respond(lambda body: Say("Yes."))
    for _ in range(3):
        await each_wire.ask()
    assert each_wire.server.connections == 1


async def test_no_stream_waits_for_another(rig):
    gate = Gate()
    rig.server.respond(lambda body: Say("One two", gate=gate))
    asking = asyncio.gather(*(rig.ask() for _ in range(150)))
    await gate.reached(timeout=60, count=150)
    gate.open()
    assert {reply.text for reply in await asking} == {"One two"}
