import pytest

from tests.support.kit import MODEL, shop, texts
from tests.support.model_server import Gate, Say, Use


def test_a_change_on_disk_is_live_on_the_next_turn(heddled, model):
    model.respond(lambda _: Say("ok"))
    heddled.agent(model=MODEL, instructions="Be kind.")
    session = heddled.api.ask("one")["session_id"]
    heddled.agent(model=MODEL, instructions="Be curt.")

    heddled.api.ask("two", session_id=session)

    assert [body["messages"][0]["content"][:8] for body in model.requests] == [
        "Be kind.",
        "Be curt.",
    ]
    assert len({event["agent_version"] for event in heddled.api.events(session)}) == 2


def test_a_turn_keeps_its_version_through_an_edit_a_deletion_and_a_restart(heddled, model):
    heddled.tool("which", "def handle(args, ctx): return 'as pinned'")
    heddled.agent(model=MODEL, tools=["which"])
    gate = Gate()
    model.script(Say("first try", gate=gate), Use(("which", {})), Say("Done."))
    sent = heddled.api.send_message("Go")
    gate.wait_reached()
    heddled.tool("which", "def handle(args, ctx): return 'edited'")
    (heddled.root / "agents/helper.yaml").unlink()

    heddled.restart()

    assert heddled.api.finished(sent)["reply"] == "Done."
    assert texts(model.requests[-1], "tool") == ["as pinned"]


def test_a_queued_message_meets_the_files_as_they_are_when_its_turn_starts(heddled, model):
    heddled.agent(model=MODEL)
    gate = Gate()
    model.script(Say("one two", gate=gate), Say("Mended."))
    first = heddled.api.send_message("first")
    gate.wait_reached()
    second = heddled.api.send_message("second", session_id=first["session_id"])
    heddled.agent(model=MODEL, polices=[])
    gate.open()

    assert "agents/helper.yaml:" in heddled.api.finished(second)["error"]
    heddled.agent(model=MODEL)
    assert heddled.api.ask("third", session_id=first["session_id"])["reply"] == "Mended."
    assert texts(model.requests[-1], "user") == ["first", "second", "third"]


@pytest.mark.parametrize(
    "mistake",
    [
        "policies: []\npolicies: []",
        "policies: [{tool: pay, require_approval: true}]",
        "policies: [{tool: '*', redact: [credit card]}]",
        "triggers: [{schedule: '0 25 * * *', message: Go}]",
    ],
)
def test_an_agent_with_a_mistake_does_not_run_and_the_others_do(heddled, model, far, mistake):
    shop(heddled, far)
    heddled.agent("other")
    with (heddled.root / "agents/helper.yaml").open("a") as file:
        file.write(mistake + "\n")

    refused = heddled.api.post("/api/agents/helper/webhook", json={"text": "Pay"})

    assert refused.status_code == 409
    assert "agents/helper.yaml:" in refused.json()["error"]
    assert not model.requests
    assert heddled.api.ask("Hello", "other")["status"] == "completed"


def test_a_secret_is_used_but_never_readable_in_the_home_or_by_the_model(heddled, model, far):
    heddled.secret("billing", "demo/Key+123")
    config = {"url": far.url + "/x?key={{secret.billing}}"}
    heddled.tool("fetch", type="http", config=config)
    heddled.agent(model=MODEL, tools=["fetch"])
    far.answer(401, body="bad key demo/Key+123 in /x?key=demo%2FKey%2B123")
    model.script(Use(("fetch", {})), Say("It failed."))

    heddled.api.ask("Fetch")

    assert far.requests[0].path == "/x?key=demo%2FKey%2B123"
    for form in ("demo/Key+123", "demo%2FKey%2B123"):
        assert form not in str(model.requests)
        assert not heddled.files_holding(form)
