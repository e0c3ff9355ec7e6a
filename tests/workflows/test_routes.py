import pytest

from tests.support.model_server import Fail, Use

DESK = """
- id: desk
  route:
    - {to: billing, keywords: [invoice, credit note]}
    - {to: it_help, keywords: [it, laptop, password], command: /it, about: Computers.}
"""


@pytest.fixture
def desk(crew):
    for name in ("billing", "it_help", "general"):
        crew.hire(name, lambda said, name=name: f"{name}: {said[-1]} ({len(said)})")
    return crew


def routed(heddled, answer):
    last = heddled.api.payloads(answer["session_id"], "step.routed")[-1]
    return last["goes_to"], last["why"], last["words"]


@pytest.mark.parametrize(
    ("text", "reply", "why"),
    [
        ("Two INVOICES are late", "billing: Two INVOICES are late (1)", ["invoice"]),
        ("A credit\nnote", "billing: A credit\nnote (1)", ["credit note"]),
        ("Laptop password invoice", "it_help: Laptop password invoice (1)", ["laptop", "password"]),
        ("/IT my invoice", "it_help: my invoice (1)", ["/it"]),
        ("/billing laptop", "billing: laptop (1)", ["/billing"]),
    ],
)
def test_a_command_or_a_keyword_costs_no_model_call(heddled, desk, text, reply, why):
    desk.workflow(DESK, "model: scripted/one")
    answer = heddled.api.ask(text)
    assert (answer["reply"], routed(heddled, answer)[2]) == (reply, why)
    assert len(desk.model.requests) == 1


def test_the_model_chooses_when_nothing_matches(heddled, desk):
    desk.workflow(DESK, "model: scripted/one")
    desk.model.script(Use(("it_help", {})))
    answer = heddled.api.ask("My screen is black")
    assert routed(heddled, answer) == ("it_help", "model", [])
    assert desk.model.requests[0]["tools"][1]["function"]["description"] == "Computers."
    (built,) = heddled.api.events(answer["session_id"], "context.built")
    context = f"/api/sessions/{answer['session_id']}/events/{built['seq']}/context"
    assert "front desk" in heddled.api.get(context).raise_for_status().text


def test_a_follow_up_stays_with_the_assistant_which_remembers(heddled, desk):
    heddled.set("price.scripted/one", "input=1000 output=1000")
    desk.workflow(DESK + "  otherwise: general")
    first = heddled.api.ask("Hello")
    assert routed(heddled, first)[:2] == ("general", "otherwise")
    same = {"session_id": first["session_id"]}
    heddled.api.ask("My invoice", **same)
    assert heddled.api.ask("Yes please", **same)["reply"] == "billing: Yes please (3)"
    assert routed(heddled, first)[:2] == ("billing", "as_before")
    *children, top = heddled.api.get("/api/sessions").json()
    assert top["cost_eur"] == pytest.approx(sum(each["cost_eur"] for each in children))


@pytest.mark.parametrize("says", [Fail(400), Use(("nobody", {}))])
def test_with_no_way_to_tell_it_names_the_commands(heddled, desk, says):
    desk.workflow(DESK, "model: scripted/one")
    desk.model.script(says)
    assert heddled.api.ask("Hm")["error"].endswith("Start with /billing or /it.")
