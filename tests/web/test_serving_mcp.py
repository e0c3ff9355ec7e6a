import html
import json
import re
import shlex
import subprocess
import sys

import httpx2
import pytest
from mcp import MCPError

from tests.support.browser import Forms
from tests.support.kit import MODEL, order, pay, payments, ruled, shop, texts
from tests.support.model_server import Fail, Gate, Say, Use
from tests.support.outsiders import McpCaller

SERVED = {"expose": {"mcp": True}}
IBAN = "NL91ABNA0417164300"
LIST = {"jsonrpc": "2.0", "id": 1, "method": "tools/list"}
ACCEPT = {"Accept": "application/json, text/event-stream"}


def listed(client, agent="helper", **headers):
    return client.post(f"/mcp/{agent}", json=LIST, headers=ACCEPT | headers)


def said(result):
    return "\n".join(block.text for block in result.content)


@pytest.mark.parametrize(("mode", "revision"), [("auto", "2026-07-28"), ("legacy", "2025-11-25")])
def test_a_client_of_either_style_asks_and_carries_on(heddled, model, mode, revision):
    heddled.agent(model=MODEL, channels=[], description="Knows invoices.", **SERVED)
    model.script(Say("Paid."), Say("On Monday."))
    caller = McpCaller(heddled.key("editor"), mode=mode)

    tools = caller.do(lambda peer: peer.list_tools()).tools
    first = caller.ask("Is it paid?", session_id="")
    session_id = first.structured_content["session_id"]
    second = caller.ask("When?", session_id=session_id)

    assert caller.revision == revision
    assert [tool.name for tool in tools] == ["ask_helper", "get_answer"]
    assert "Knows invoices." in tools[0].description
    assert first.content[0].text == "Paid." and session_id in first.content[1].text
    assert second.structured_content["reply"] == "On Monday."
    assert texts(model.requests[1]) == ["Is it paid?", "Paid.", "When?"]
    (session,) = heddled.api.get("/api/sessions").json()
    assert (session["channel"], session["caller"]) == ("mcp", "editor")


@pytest.mark.parametrize("revision", ["2024-11-05", "2025-03-26", "2025-06-18"])
def test_the_oldest_handshakes_are_answered_in_their_own_revision(heddled, revision):
    heddled.agent(**SERVED)
    hello = {"protocolVersion": revision, "capabilities": {}}
    hello["clientInfo"] = {"name": "old", "version": "1"}

    request = {**LIST, "method": "initialize", "params": hello}
    result = heddled.api.post("/mcp/helper", json=request, headers=ACCEPT).json()["result"]

    assert (result["protocolVersion"], result["serverInfo"]["name"]) == (revision, "helper")


def test_it_is_open_only_where_the_version_that_runs_says_so(heddled, owner):
    heddled.agent()
    owner.publish()
    heddled.agent(**SERVED)

    closed = listed(heddled.key("live"))
    assert closed.status_code == 403 and "not served over MCP" in closed.json()["error"]
    assert listed(heddled.key("trying", "dev")).status_code == 200
    assert listed(heddled.api, "nobody").status_code == 404
    assert heddled.api.get("/mcp/helper").status_code == 405


def test_it_takes_a_key_or_a_password_and_never_a_cookie(heddled):
    heddled.agent(**SERVED)
    browser = Forms(heddled).sign_in()
    token = {"X-CSRF-Token": browser.hidden("/agents/helper/settings")["csrf"]}

    assert listed(heddled.api).status_code == 200
    assert listed(heddled.person("vi", "viewer")).status_code == 403
    assert listed(heddled.client()).headers["www-authenticate"] == "Bearer"
    assert listed(browser.http, **token).status_code == 401


def test_a_foreign_origin_is_refused_and_a_proxy_is_not(heddled):
    heddled.agent(**SERVED)
    heddled.set("public_url", "https://Heddled.example:443/ops")

    def status(**headers):
        return listed(heddled.api, **headers).status_code

    assert status(Host="heddled.example") == status(Origin=heddled.url) == 200
    assert status(Host="backend:5005", Origin="https://heddled.example") == 200
    for origin in ("http://other.example", "http://heddled.example", "null", "http://["):
        assert status(Origin=origin) == status(Origin=origin, Host="other.example") == 403


def test_bad_arguments_are_named_and_start_nothing(heddled):
    heddled.agent(**SERVED)
    wrong = [
        ({}, "message"),
        ({"message": 5}, "text"),
        ({"message": " "}, "empty"),
        ({"message": "Hi", "env": "dev"}, "env"),
        ({"message": "Hi", "session_id": "\x00"}, "session_id"),
        ({"message": "Hi", "session_id": "s_" + "0" * 20}, "no conversation"),
    ]

    async def try_each(peer):
        for arguments, named in wrong:
            result = await peer.call_tool("ask_helper", arguments)
            assert result.is_error and named in said(result)
        with pytest.raises(MCPError, match="ask_helper and get_answer"):
            await peer.call_tool("pay", {})

    McpCaller(heddled.api).do(try_each)
    assert heddled.api.get("/api/sessions").json() == []


def test_a_turn_that_waits_gives_a_handle_that_only_its_asker_can_use(heddled, far):
    ruled(heddled, far, {"requires_approval": True, "redact": ["iban"]}, **SERVED)
    heddled.agent("other", **SERVED)
    key = heddled.key("editor")
    caller = McpCaller(key)

    waiting = caller.ask(order(pay(invoice=IBAN)))
    handle = waiting.structured_content
    assert (handle["status"], waiting.is_error) == ("waiting-approval", False)
    assert f'get_answer with turn_id "{handle["turn_id"]}"' in said(waiting)
    heddled.api.decide(*heddled.api.approvals())
    answer = caller.call("get_answer", turn_id=handle["turn_id"])

    assert answer.structured_content["status"] == "completed"
    assert payments(far) == [{"invoice": IBAN, "amount_eur": 100}]
    for stranger in (McpCaller(heddled.api), McpCaller(key, "other")):
        refused = stranger.call("get_answer", turn_id=handle["turn_id"])
        assert refused.is_error and refused.structured_content is None
    assert "someone else" in said(McpCaller(heddled.api).ask("Hi", session_id=handle["session_id"]))


def test_a_slow_turn_gives_a_handle_and_later_its_real_values(heddled, model):
    heddled.agent(model=MODEL, policies=[{"tool": "*", "redact": ["iban"]}], **SERVED)
    gate, caller = Gate(), McpCaller(heddled.api)
    model.script(Say(f"It went to {IBAN}.", gate=gate))
    heddled.set("mcp_wait_s", "0.05")

    handle = caller.ask("Where did it go?")
    heddled.set("mcp_wait_s", "30")
    gate.open()
    answer = caller.call("get_answer", turn_id=handle.structured_content["turn_id"])

    assert "still working" in said(handle)
    assert answer.content[0].text == f"It went to {IBAN}."


def test_a_client_that_goes_away_does_not_stop_the_turn(heddled, model, far):
    shop(heddled, far, **SERVED)
    gate = Gate()
    model.script(Use(pay(), text="Paying now.", gate=gate), Say("Paid."))
    listed(heddled.api)
    call = {"name": "ask_helper", "arguments": {"message": "Pay."}}

    with pytest.raises(httpx2.ReadTimeout):
        request = {**LIST, "method": "tools/call", "params": call}
        heddled.api.post("/mcp/helper", json=request, headers=ACCEPT, timeout=0.5)
    gate.wait_reached()
    gate.open()

    (session,) = heddled.api.get("/api/sessions").json()
    heddled.api.wait_for(session["id"], "message.sent")
    assert len(payments(far)) == 1


def test_a_failed_turn_is_an_error_that_says_why(heddled, model):
    heddled.agent(model=MODEL, **SERVED)
    model.script(Fail(400, body="No such model."))

    result = McpCaller(heddled.api).ask("Hi")

    assert result.is_error and "No such model." in said(result)


def test_the_tick_opens_it_and_the_page_says_what_to_paste(heddled):
    heddled.agent()
    forms, tab = Forms(heddled).sign_in(), "/agents/helper/settings"
    rest = {"model": "mock/echo", "max_steps": "12", "summarise": "yes"}
    rest["channels"] = ["webchat", "webhook"]
    before = (heddled.root / "agents/helper.yaml").read_text()
    heddled.set("public_url", "https://heddled.example/")

    page = forms.submit(tab, mcp="yes", **rest).text
    assert listed(heddled.api).status_code == 200
    *_, base, address, code, desktop, cursor, editor = map(
        html.unescape, re.findall(r'<pre class="code">(.*?)</pre>', page, re.DOTALL)
    )
    remote = {"url": address, "headers": {"Authorization": "Bearer YOUR_KEY"}}
    assert (base, address) == ("https://heddled.example/v1", "https://heddled.example/mcp/helper")
    assert {address, "Authorization: Bearer YOUR_KEY"} <= set(shlex.split(code))
    assert address in json.loads(desktop)["mcpServers"]["helper"]["args"]
    assert json.loads(cursor) == {"mcpServers": {"helper": remote}}
    assert json.loads(editor) == {"servers": {"helper": {"type": "http", **remote}}}

    forms.submit(tab, **rest)
    assert listed(heddled.api).status_code == 403
    assert (heddled.root / "agents/helper.yaml").read_text() == before


def test_the_sdk_is_not_loaded_until_it_is_needed():
    check = "import sys, heddled.web.site; sys.exit('mcp' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", check], check=False).returncode == 0
