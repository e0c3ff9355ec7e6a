"""Jarvis writes a workflow, tries it, and the person takes or discards it."""

import pytest
import yaml

from heddled.turns import purse
from tests.support.browser import Forms, words
from tests.support.building import Jarvis, write_agent, write_tool
from tests.support.model_server import Say

PAGE = "/jarvis/things/agent/flow"
STEPS = [
    {"id": "draft", "ask": "writer", "message": "Write on {input}"},
    {"id": "frame", "run": "frame", "with": {"text": "{draft}"}},
]


@pytest.fixture
def jarvis(heddled, model):
    return Jarvis(heddled, model)


def write_workflow(steps, **keys):
    return "write_agent", {"name": "flow", "definition": yaml.safe_dump({"steps": steps, **keys})}


def build(jarvis):
    frame = write_tool("frame", type="text", input={"text": "string"}, config={"text": "[{text}]"})
    outcomes = jarvis.does(frame, write_agent("writer"), write_workflow(STEPS))
    assert [each["status"] for each in outcomes] == ["ok"] * 3


def test_it_is_tried_on_jarvis_budget_and_taken_with_what_it_uses(jarvis, heddled, owner):
    build(jarvis)
    heddled.set("price.scripted/made", "input=3 output=15")
    [tried] = jarvis.does(("try_agent", {"name": "flow", "message": "tea"}), Say("Tea is up."))
    assert "[Tea is up.]" in str(tried["result"])
    costs = {each["agent"]: each["cost_eur"] for each in heddled.api.get("/api/sessions").json()}
    paid = owner.read(purse.of_conversation, jarvis.session_id).used
    assert paid / 10**6 == costs["Jarvis:writer"] > 0

    admin = Forms(heddled).sign_in()
    assert "Flow, step 1: Draft Asks “Writer”. Message: Write on {input}" in words(admin.get(PAGE))
    admin.submit(PAGE, f"{PAGE}/adopt").raise_for_status()
    taken = heddled.services.catalogue.version("flow")
    assert taken.tools["frame"].from_jarvis
    assert [each.name for each in taken.others] == ["writer"]


def test_discarding_keeps_what_another_conversations_workflow_uses(jarvis, heddled, model):
    jarvis.does(write_agent("writer"), write_agent("spare"))
    later, admin = Jarvis(heddled, model), Forms(heddled).sign_in()
    later.does(write_workflow(STEPS[:1]))
    admin.submit(f"/jarvis/{jarvis.session_id}/discard").raise_for_status()
    assert heddled.services.jarvis.shelf.names("agent") == ["flow", "writer"]
    admin.submit(f"/jarvis/{later.session_id}/discard").raise_for_status()
    assert heddled.services.jarvis.shelf.names("agent") == ["writer"]


def test_a_step_reaches_no_more_than_a_mount(jarvis, heddled):
    heddled.take_starter()
    server = {"tools": [{"mcp": {"name": "crm", "command": ["true"]}}]}
    refusals = {
        "owner's search service": {"run": "web_search", "with": {"query": "x"}},
        "no action called 'search_knowledge'": {"run": "search_knowledge"},
        "no action called 'write_note'": {"run": "write_note"},
        "no action called 'run_command'": {"run": "run_command"},
        "no action called 'issue_refund'": {"run": "issue_refund"},
        "no assistant called 'billing_support'": {"route": [{"to": "billing_support"}]},
        "no assistant called 'Jarvis'": {"ask": "Jarvis", "message": "Hi"},
    }
    *outcomes, served = jarvis.does(
        *(write_workflow([{"id": "a", **step}]) for step in refusals.values()),
        write_workflow([{"id": "a", "run": "crm__find"}], adapters=server),
    )
    for why, outcome in zip(refusals, outcomes, strict=True):
        assert why in outcome["error"]
    assert "cannot use an MCP server" in served["error"]
    assert not [*jarvis.root.glob("agents/*")]
