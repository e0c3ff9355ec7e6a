"""Each service's own habits and demands."""

import pytest

from heddled.definitions.settings import Settings
from heddled.models.protocol import AssistantMessage, ModelError, ToolMessage, UserMessage
from heddled.models.services import SERVICES, find_route
from heddled.record.calls import Call, Usage
from tests.models.conftest import KEY
from tests.models.test_answers import answered
from tests.support.model_server import Fail, Raw, Say, Use
from tests.support.model_server_streams import chunk

pytestmark = pytest.mark.anyio

QUESTION = UserMessage("Is it paid?")
FOREIGN = (
    UserMessage("A summary.", aside=True),
    UserMessage("Earlier"),
    AssistantMessage("", (Call("abcdefghi", "today", {}),)),
    ToolMessage("abcdefghi", "today", "Friday"),
    AssistantMessage("It is Friday."),
)


@pytest.mark.parametrize("service", sorted(SERVICES.keys() - {"mock"}))
async def test_a_whole_conversation_with_a_restart(rig, service):
    rig.use(f"{service}/maker/model")
    rig.server.key = KEY
    usage, thinking = Usage(input=9, output=3), None if service == "mistral" else "Let me see."
    calls = ("lookup", {"id": "1"}), ("lookup", {"id": "2"})
    rig.server.script(Use(*calls, thinking=thinking, usage=usage), Say("Yes."))
    reply = await rig.ask(*FOREIGN, QUESTION)
    assert [(call.tool, call.arguments) for call in reply.calls] == list(calls)
    assert (reply.finish, reply.usage, reply.text) == ("calls", usage, "")
    await rig.restart()
    note = UserMessage("A note.", aside=True)
    assert (await rig.ask(*FOREIGN, QUESTION, *answered(reply), note)).text == "Yes."
    assert rig.server.requests[-1]["model"] == "maker/model"
    # OpenAI's name at another address is asked in the older way first.
    assert len(rig.server.rejected) == (2 if service == "openai" else 0)


async def sent_back(rig, reply):
    await rig.restart()
    rig.server.script(Say("Yes."))
    await rig.ask(QUESTION, *answered(reply))
    return rig.server.requests[-1]["messages"][2]


@pytest.mark.parametrize(
    ("service", "field"),
    [("deepseek", "reasoning_content"), ("local", "reasoning_content"), ("groq", "reasoning")],
)
async def test_reasoning_goes_back_unchanged(rig, service, field):
    rig.use(f"{service}/m")
    rig.server.script(Use(("today", {}), thinking=" Two\n thoughts. "))
    assert (await sent_back(rig, await rig.ask()))[field] == " Two\n thoughts. "


def calling(*pieces, finish="tool_calls"):
    return Raw([*(chunk({"tool_calls": [piece]}) for piece in pieces), chunk({}, finish), "[DONE]"])


def piece(name=None, arguments=None, **fields):
    return {"function": {"name": name, "arguments": arguments}, **fields}


async def test_a_signature_that_comes_alone_stays_with_its_call(rig):
    signature = {"google": {"thought_signature": "c2ln"}}
    rig.server.script(
        calling(piece("today", "{}"), {"extra_content": signature}, piece("lookup", "{}"))
    )
    first, second = (await sent_back(rig, await rig.ask()))["tool_calls"]
    assert first["extra_content"] == signature and "extra_content" not in second


async def test_openrouters_reasoning_goes_back_as_whole_blocks(rig):
    rig.use("openrouter/maker/m")
    text = {"type": "reasoning.text", "index": 0}
    sealed = {"type": "reasoning.encrypted", "index": 1, "data": "x"}
    pieces = [{**text, "text": "A "}, {**text, "text": "b"}, {**text, "signature": "s"}, sealed]
    deltas = [chunk({"reasoning": "…", "reasoning_details": [detail]}) for detail in pieces]
    rig.server.script(Raw([*deltas, *calling(piece("today", "")).body]))
    sent = await sent_back(rig, await rig.ask())
    assert sent["reasoning_details"] == [{**text, "text": "A b", "signature": "s"}, sealed]
    assert "reasoning" not in sent


ONE, TWO = '{"id": "1"}', '{"id": "2"}'
TWO_CALLS = {
    "interleaved": [
        piece("lookup", '{"id":', id="a", index=0),
        piece("lookup", '{"id":', id="b", index=1),
        piece(None, '"1"}', index=0),
        piece(None, '"2"}', index=1),
    ],
    "new id, same index": [piece("lookup", a, id=a, index=0) for a in (ONE, TWO)],
    "same id, new index": [piece("lookup", a, id="a", index=i) for i, a in enumerate((ONE, TWO))],
    "neither": [piece("lookup", ONE), piece("lookup", '{"id":'), piece(None, '"2"}')],
    "objects": [piece("lookup", {"id": n}, id="null", index=0) for n in "12"],
    "name repeated": [
        piece("lookup", text, id=call_id, index=index)
        for index, call_id in enumerate("12")
        for text in ('{"id":', f'"{call_id}"}}')
    ],
    "a fresh id on every piece": [
        piece(name, text, id=f"{index}{name}", index=index)
        for index in (0, 1)
        for name, text in (("lookup", '{"id":'), (None, f'"{index + 1}"}}'))
    ],
}


@pytest.mark.parametrize("pieces", TWO_CALLS.values(), ids=list(TWO_CALLS))
async def test_calls_are_assembled_however_they_are_cut(rig, pieces):
    rig.server.script(calling(*pieces, finish="stop"))
    calls = [(call.tool, call.arguments) for call in (await rig.ask()).calls]
    assert calls == [("lookup", {"id": "1"}), ("lookup", {"id": "2"})]


@pytest.mark.parametrize(
    ("pieces", "text"),
    [
        (["\n<thi", "nk>Hm</th", "ink>\n", "\nYes", " <think>"], "Yes <think>"),
        (["<", "b>Yes"], "<b>Yes"),
        (["<"], "<"),
        (["a\ud83d", "\ude00b\ud83d"], "a😀b�"),
        ([[{"type": "thinking", "thinking": []}, {"type": "text", "text": "Yes"}]], "Yes"),
    ],
)
async def test_only_the_answer_is_text(rig, pieces, text):
    deltas = [chunk({"content": content}) for content in pieces]
    rig.server.script(Raw([{"choices": []}, *deltas, chunk({}, "stop")]))
    assert (await rig.ask()).text == rig.screen.text == text


@pytest.mark.parametrize("service", ["openai", "azure"])
async def test_responses_is_spoken_once_a_server_names_it(rig, service):
    rig.use(f"{service}/gpt")
    rig.server.plays = None
    rig.server.script(Fail(400, body="Function tools are only supported in /v1/responses."))
    rig.server.respond(lambda body: Say("Yes."))
    await rig.ask()
    await rig.ask()
    assert rig.server.paths == ["/v1/chat/completions", "/v1/responses", "/v1/responses"]
    assert rig.server.requests[-1]["tools"][0]["strict"] is False
    assert rig.clock.slept == []


async def test_a_server_that_refuses_stream_options_is_asked_without(rig):
    rig.server.plays = "mistral"
    rig.server.respond(lambda body: Say("Yes."))
    await rig.ask()
    await rig.ask(*FOREIGN[:-1], QUESTION)
    await rig.ask(*FOREIGN[:-1], QUESTION)
    assert len(rig.server.rejected) == 2


async def test_responses_replays_items_in_order_with_their_phase(rig):
    await rig.speak("responses")
    rig.server.script(Use(("today", {}), text="Looking.", thinking=""), Say("Friday."))
    await rig.ask(QUESTION, *answered(await rig.ask(QUESTION)))
    _, reasoning, message, call, _ = rig.server.requests[-1]["input"]
    assert reasoning["type"] == "reasoning" and call["id"] == "fc_0"
    assert (message["phase"], message["content"][0]["text"]) == ("commentary", "Looking.")


@pytest.mark.parametrize(
    ("model", "address", "base_url", "wire"),
    [
        ("openai/m", None, "https://api.openai.com/v1", "responses"),
        ("openai/m", "https://api.openai.com", "https://api.openai.com/v1", "responses"),
        ("openai/m", "http://box/v1/chat/completions", "http://box/v1", "chat"),
        ("azure/m", "https://box/", "https://box/openai/v1", "chat"),
        (
            "azure/m",
            "https://x.openai.azure.com/openai/deployments/m/chat/completions?api-version=2025-01-01",
            "https://x.openai.azure.com/openai/v1",
            "chat",
        ),
        ("ollama/m", "http://box:11434", "http://box:11434/v1", "chat"),
        ("anthropic/m", "http://box/v1/messages", "http://box", "messages"),
    ],
)
def test_addresses_as_people_paste_them(model, address, base_url, wire):
    service = model.partition("/")[0]
    stored = {f"{service}_base_url": address, f"{service}_api_key": "k"}
    route = find_route(model, Settings(stored))
    assert (route.base_url, route.service.wire) == (base_url, wire)


@pytest.mark.parametrize("model", ["local/m", "anthropic/m"])
async def test_nothing_from_the_environment_reaches_another_address(rig, monkeypatch, model):
    for maker in ("OPENAI", "ANTHROPIC"):
        for name in ("API_KEY", "ADMIN_KEY", "AUTH_TOKEN", "ORG_ID", "PROJECT_ID"):
            monkeypatch.setenv(f"{maker}_{name}", "ambient")
        monkeypatch.setenv(f"{maker}_CUSTOM_HEADERS", "X-Key: ambient\nauthorization: ambient")
    rig.use(model)
    rig.stored.pop("local_api_key")
    rig.server.script(Say("Yes."))
    await rig.ask()
    (headers,) = rig.server.headers
    assert "ambient" not in str(headers)
    assert headers.get("authorization") == (None if model == "local/m" else f"Bearer {KEY}")
    assert headers.get("anthropic-version") == ("2026-10-21" if model == "anthropic/m" else None)


async def test_a_changed_key_is_used_at_once(rig):
    rig.server.key = "new"
    rig.server.script(Say("Yes."))
    with pytest.raises(ModelError):
        await rig.ask()
    rig.stored["local_api_key"] = "new"
    assert (await rig.ask()).text == "Yes."


async def test_a_password_in_the_address_is_sent_when_there_is_no_key(rig):
    rig.stored = {"local_base_url": rig.server.url.replace("//", "//me:p%40ss@")}
    rig.server.script(Say("Yes."))
    await rig.ask()
    assert rig.server.headers[0]["authorization"] == "Basic bWU6cEBzcw=="
