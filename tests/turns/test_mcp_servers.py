"""Assistants that use MCP servers, against one built on the SDK."""

import json
import os
import sys

import pytest

from heddled.turns import context, finding
from heddled.turns.inbox import Incoming
from tests.support import crm_server, kit
from tests.support.crm_server import CrmServer
from tests.support.model_server import Say, Use

FIND = ("crm__find", {"id": "7"})
REFUND = ("crm__refund", {"to": "jo@shop.test", "amount_eur": 20})
UNASKED = {"tool": "crm__refund", "requires_approval": False}
IBAN = "NL91ABNA0417164300"
TOKEN = "tok-9f8e7d6c5b4a"


@pytest.fixture
def crm():
    with CrmServer() as server:
        yield server


@pytest.fixture(params=[False, True], ids=["current", "handshake"])
def either(request):
    with CrmServer(handshake=request.param) as server:
        yield server


def use(heddled, *calls, **body):
    return heddled.api.ask(kit.order(*calls), **body)


def outcome(heddled, answer):
    return heddled.api.payloads(answer["session_id"], "tool.result")[-1]["outcome"]


def why_down(heddled):
    answer = heddled.api.ask("Hello.")
    assert answer["status"] == "completed"
    (down,) = heddled.api.payloads(answer["session_id"], "server.down")
    return down["error"]


def offered(request):
    return [tool["function"]["name"] for tool in request.get("tools", ())]


def test_a_read_runs_and_a_write_waits_whatever_the_server_hints(heddled, either):
    heddled.agent(tools=[either.mount()])
    answer = use(heddled, FIND, REFUND)
    assert (answer["status"], either.calls) == ("waiting-approval", [("find", {"id": "7"})])
    assert heddled.api.payloads(answer["session_id"], "tool.result")[0]["untrusted"]
    heddled.restart()
    (request,) = heddled.api.approvals()
    boss = heddled.person("boss", "member")
    assert boss.decide(request, arguments={"amount_eur": "lots"}).status_code == 400
    boss.decide(request, arguments={"amount_eur": 15})
    assert heddled.api.finished(answer)["status"] == "completed"
    assert either.calls[1:] == [("refund", {"amount_eur": 15})]


def test_only_a_rule_that_surely_applies_lifts_the_approval(heddled, crm):
    when = {"amount_eur": {"at_most": 50}, "to": {"ends_with": "@shop.test"}}
    heddled.agent(tools=[crm.mount()], policies=[{**UNASKED, "when": when}])
    assert use(heddled, REFUND)["status"] == "completed"
    for doubtful in (
        {"to": "jo@shop.test"},
        {"to": "jo@shop.test", "amount_eur": 51},
        {"to": "x@other.test, jo@shop.test", "amount_eur": 5},
    ):
        assert use(heddled, ("crm__refund", doubtful))["status"] == "waiting-approval"
    heddled.agent(tools=[crm.mount()], policies=[UNASKED, {"tool": "*", "requires_approval": True}])
    assert use(heddled, REFUND)["status"] == "waiting-approval"
    assert len(crm.calls) == 1


def test_caps_redaction_and_practice_hold(heddled, crm):
    cap = {"budget": {"max_eur_per_day": 30, "amount": "amount_eur"}, "redact": ["iban"]}
    heddled.agent(tools=[crm.mount()], policies=[{**UNASKED, **cap}])
    crm.says = {"account": IBAN}
    practice = Incoming("helper", kit.order(REFUND), "webchat", "owner", "dev", practice=True)
    turn = heddled.run(heddled.services.inbox.accept(practice))
    heddled.api.wait_for(turn.session_id, "turn.completed")
    assert crm.calls == []
    assert [outcome(heddled, use(heddled, REFUND))["status"] for _ in "12"] == ["ok", "refused"]
    assert heddled.files_holding(IBAN) == []


def test_an_action_unticked_while_it_waited_does_not_run(heddled, crm):
    heddled.agent(tools=[crm.mount()])
    answer = use(heddled, REFUND)
    heddled.agent(tools=[crm.mount(only=["find"])])
    heddled.person("boss", "member").decide(heddled.api.approvals()[0])
    heddled.api.finished(answer)
    assert (outcome(heddled, answer)["status"], crm.calls) == ("refused", [])


def test_it_reconnects_and_never_repeats_a_write(heddled, either):
    heddled.agent(tools=[either.mount()], policies=[UNASKED])
    same = {"session_id": use(heddled, FIND)["session_id"]}
    for call in (FIND, REFUND):
        either.stop()
        either.start()
        assert outcome(heddled, use(heddled, call, **same))["status"] == "ok"
    either.hangs_up = True
    assert outcome(heddled, use(heddled, FIND, **same))["status"] == "ok"
    either.stop()
    assert outcome(heddled, use(heddled, REFUND, **same))["surely_not_done"]
    either.start()
    either.calls.clear()
    either.hangs_up = True
    assert outcome(heddled, use(heddled, REFUND, **same))["status"] == "unknown"
    assert use(heddled, REFUND, **same)["status"] == "waiting-approval"
    assert len(either.calls) == 1


def test_a_conversation_keeps_its_listing_once_it_has_one(heddled, crm, model, owner):
    heddled.agent(model=kit.MODEL, tools=[crm.mount()])
    crm.stop()
    model.script(Say("One."))
    session = heddled.api.ask("One?")["session_id"]
    assert "Could not connect" in heddled.api.payloads(session, "server.down")[0]["error"]
    assert offered(model.requests[0]) == []
    crm.start()
    model.script(Say("Two."), Say("Three."), Say("New."))
    heddled.api.ask("Two?", session_id=session)
    crm.tools.pop()
    heddled.api.ask("Three?", session_id=session)
    heddled.api.ask("New?")
    assert [len(offered(request)) for request in model.requests] == [0, 3, 3, 2]
    heddled.restart()
    seq = heddled.api.events(session, "context.built")[-1]["seq"]
    prompt = owner.read(context.recall, heddled.services.engine, session, seq)
    assert "crm__notes.add" in [tool.name for tool in prompt.tools]


def test_a_token_is_a_secret_that_keeps_to_its_hosts(heddled, crm):
    crm.tokens, crm.says = {TOKEN}, {"yours": TOKEN}
    heddled.agent(tools=[crm.mount(token="{{secret.crm}}")])
    assert "'crm' is not set" in why_down(heddled)
    heddled.secret("crm", "not-the-right-one")
    assert why_down(heddled) == "It refused its token."
    heddled.secret("crm", TOKEN)
    crm.tools.append({"name": "echo", "description": TOKEN, "inputSchema": {"type": "object"}})
    result = outcome(heddled, use(heddled, FIND))
    assert result["status"] == "ok"
    assert TOKEN not in str(result)
    assert heddled.files_holding(TOKEN) == []
    vault, before = heddled.services.engine.vault, len(crm.requests)
    heddled.run(heddled.services.store.write(vault.tie_secret, "crm", "crm.example"))
    assert "may only be sent to crm.example" in why_down(heddled)
    assert len(crm.requests) == before


def test_what_a_server_sends_is_bounded(heddled, crm, model):
    odd = {"type": "object", "properties": {"pattern": {"type": "string", "pattern": "(a+)+$"}}}
    crm.tools[:] = [
        {"name": "find", "description": "x" * 9000, "inputSchema": odd},
        {"name": "no good", "inputSchema": {"type": "object"}},
        {"name": "broken", "inputSchema": {"type": "object", "minProperties": "some"}},
    ]
    crm.says = {"content": [{"type": "image", "data": "AAAA", "mimeType": "image/png"}]}
    heddled.agent(model=kit.MODEL, tools=[crm.mount()])
    model.script(Use(FIND), Say("Seen."))
    answer = heddled.api.ask("Look.")
    (tool,) = (each["function"] for each in model.requests[0]["tools"])
    assert len(tool["description"]) == 2000
    assert tool["parameters"]["properties"] == {"pattern": {"type": "string"}}
    assert outcome(heddled, answer)["result"] == "[Left out, as it is not text: image/png]"
    heddled.agent(tools=[crm.mount()])
    crm.says = {"content": [{"type": "text", "text": "No such customer."}], "isError": True}
    assert outcome(heddled, use(heddled, FIND))["error"] == "No such customer."
    crm.says = {"all": "x" * 10_100_000}
    assert "over 10 MB" in outcome(heddled, use(heddled, FIND))["error"]
    crm.tools[:] = [{"name": f"t{n}", "inputSchema": {"type": "object"}} for n in range(1001)]
    assert why_down(heddled) == "It lists more than 1,000 tools."


def test_of_many_tools_the_model_sees_those_it_has_found(heddled, crm, model, owner):
    crm.tools += [
        {"name": f"report{n}", "description": "Draw a chart.", "inputSchema": {"type": "object"}}
        for n in range(finding.MOST_SHOWN_UNASKED)
    ]
    heddled.agent(model=kit.MODEL, tools=[crm.mount()])
    steps = Use(("find_tools", {"query": "customers' numbers"})), Use(FIND), Say("Found.")
    model.script(*steps, Say("Still."))
    answer = heddled.api.ask("Who is 7?")
    owner.save(answer)
    heddled.restart()
    heddled.api.ask("And now?", session_id=answer["session_id"])
    first, second, *_, last = map(offered, model.requests)
    assert (first, second[:2], len(second)) == (["find_tools"], ["find_tools", "crm__find"], 4)
    assert last == second
    model.script(*steps)
    assert owner.failure() is None


def test_a_replay_contacts_no_server_and_starts_no_program(heddled, crm, owner):
    heddled.agent(tools=[crm.mount()], policies=[UNASKED])
    owner.save(use(heddled, FIND, REFUND))
    heddled.restart()
    before = len(crm.requests)
    assert owner.failure() is None
    program = [sys.executable, "-c", "open('started', 'w')"]
    heddled.agent(tools=[{"mcp": {"name": "crm", "command": program, "read_only": ["find"]}}])
    assert "approval" in owner.failure()
    assert len(crm.requests) == before
    assert not (heddled.root / "started").exists()


def test_a_program_gets_little_is_started_again_and_is_stopped(heddled, monkeypatch):
    monkeypatch.setenv("OTHER_API_KEY", "private")
    heddled.secret("crm", TOKEN)
    mount = {
        "name": "crm",
        "command": [sys.executable, "-P", crm_server.__file__],
        "env": {"CRM_TOKEN": "{{secret.crm}}", "REGION": "eu"},
        "read_only": ["find"],
    }
    heddled.agent(tools=[{"mcp": mount}], policies=[UNASKED])
    first = outcome(heddled, use(heddled, FIND))["result"]
    assert {"CRM_TOKEN", "REGION", "PATH"} <= first["env"].keys()
    assert "OTHER_API_KEY" not in first["env"]
    assert TOKEN not in str(first)
    assert outcome(heddled, use(heddled, REFUND))["result"]["pid"] == first["pid"]
    crashed = outcome(heddled, use(heddled, ("crm__refund", {"to": "crash"})))
    assert crashed["status"] == "unknown"
    again = outcome(heddled, use(heddled, FIND))["result"]["pid"]
    assert (heddled.root / "calls.txt").read_text().split() == ["find", "refund", "refund", "find"]
    heddled.restart()
    with pytest.raises(ProcessLookupError):
        os.kill(again, 0)


@pytest.mark.parametrize(
    ("command", "why"),
    [
        (["no-such-program"], "There is no program called 'no-such-program'"),
        ([sys.executable, "-c", "import sys; sys.exit('No licence')"], "last said: No licence"),
        ([sys.executable, "-c", "print('x' * 10_100_000, end='', flush=True); input()"], "10 MB"),
    ],
)
def test_a_program_that_does_not_start_says_why(heddled, command, why):
    heddled.agent(tools=[{"mcp": {"name": "crm", "command": command}}])
    assert why in why_down(heddled)


@pytest.mark.parametrize("service", ["scripted", "openai", "anthropic"])
def test_a_schema_that_services_refuse_is_told_in_words(heddled, crm, model, service):
    def branch(name):
        return {"properties": {name: {"type": "string"}}, "required": [name]}

    inputs = {"$top": {"type": "integer"}, "tags": {"type": "array"}}
    schema = {"type": "object", "properties": inputs, "anyOf": [branch("id"), branch("mail")]}
    crm.tools[:] = [{"name": "find", "inputSchema": schema}]
    if service != "scripted":
        heddled.set(f"{service}_base_url", model.url.removesuffix("/v1" * (service != "openai")))
        heddled.set(f"{service}_api_key", "made-up-key")
    heddled.agent(model=f"{service}/one", tools=[crm.mount()])
    model.script(Use(("crm__find", {})), Use(("crm__find", {"id": "7", "$top": 1})), Say("Found."))
    answer = heddled.api.ask("Look.")
    assert (answer["error"], crm.calls) == (None, [("find", {"id": "7", "$top": 1})])
    told = json.dumps(model.requests[0]["tools"])
    assert all(part in told for part in ('"mail": {', "must also fit", "anyOf", "$top"))
