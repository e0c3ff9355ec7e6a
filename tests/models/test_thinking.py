"""Anthropic's thinking is valid only after exactly what came before it."""

import pytest

from heddled.models.protocol import ModelError, UserMessage
from tests.models.conftest import TOOLS
from tests.models.test_answers import answered
from tests.support.model_server import Fail, Raw, Say, Use
from tests.support.model_server_streams import block, sign_thinking

pytestmark = pytest.mark.anyio

BOUND = "Invalid `signature` in `thinking` block. The block is bound to a different conversation."


@pytest.fixture
async def history(rig):
    """Two replies with thinking, the first of it empty."""
    await rig.speak("messages")
    rig.server.script(Use(("today", {}), thinking=""), Say("Friday.", thinking="Second"))
    rig.server.respond(lambda body: Say("Yes.", thinking="Later"))
    messages = [UserMessage("What day is it?")]
    for _ in range(2):
        messages += answered(await rig.ask(*messages))
    return [*messages, UserMessage("Sure?")]


def thoughts(rig):
    blocks = (b for message in rig.server.requests[-1]["messages"] for b in message["content"])
    return [block["thinking"] for block in blocks if block["type"] == "thinking"]


async def test_thinking_is_kept_while_the_conversation_only_grows(rig, history):
    await rig.restart()
    await rig.ask(*history)
    assert thoughts(rig) == ["", "Second"]


@pytest.mark.parametrize("change", ["system", "tools", "summary"])
async def test_thinking_is_dropped_once_what_came_before_changes(rig, history, change):
    options = {"system": {"system": "Other."}, "tools": {"tools": TOOLS[:1]}}.get(change, {})
    if change == "summary":
        history[0] = UserMessage("A summary.", aside=True)
    reply = await rig.ask(*history, **options)
    assert thoughts(rig) == []
    await rig.ask(*history, *answered(reply), UserMessage("And now?"), **options)
    assert thoughts(rig) == ["Later"]
    assert rig.server.rejected == []


async def test_thinking_that_is_refused_is_left_out_for_good(rig, history):
    rig.server.script(Fail(400, body=BOUND))
    reply = await rig.ask(*history)
    assert thoughts(rig) == []
    await rig.ask(*history, *answered(reply), UserMessage("And now?"))
    assert thoughts(rig) == ["Later"]
    assert rig.server.rejected == []


async def test_it_recovers_only_once(rig, history):
    rig.server.script(Fail(400, body=BOUND), Fail(400, body=BOUND))
    with pytest.raises(ModelError, match="refused the request"):
        await rig.ask(*history)


async def test_blocks_go_back_in_the_order_they_came(rig):
    await rig.speak("messages")
    blocks = []

    def interleaved(body):
        signature = sign_thinking(body, body["messages"], "Hm")
        blocks[:] = [
            {"type": "redacted_thinking", "data": "x"},
            {"type": "text", "text": "One."},
            {"type": "thinking", "thinking": "Hm", "signature": signature},
            {"type": "text", "text": "Two."},
        ]
        events = [event for pair in enumerate(blocks) for event in block(*pair)]
        stop = {"type": "message_delta", "delta": {"stop_reason": "end_turn"}}
        return Raw([*events, {"type": "novel"}, stop, {"type": "message_stop"}])

    rig.server.respond(interleaved)
    reply = await rig.ask()
    assert reply.text == "One.\n\nTwo."
    rig.server.script(Say("Yes."))
    await rig.ask(UserMessage("Hello"), *answered(reply), UserMessage("More"))
    assert rig.server.requests[-1]["messages"][1]["content"] == blocks


async def test_replies_are_cached_and_summaries_are_not(rig, history):
    request = rig.server.requests[-1]
    assert (
        request["cache_control"] == request["system"][0]["cache_control"] == {"type": "ephemeral"}
    )
    await rig.ask(purpose="summary")
    assert "cache_control" not in str(rig.server.requests[-1])
