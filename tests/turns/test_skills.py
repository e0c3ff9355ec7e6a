"""Skills and commands in a turn, and what the model is sent of them."""

import pytest

from heddled.record.events import Command
from heddled.turns.commands import for_the_model
from tests.support.kit import MODEL, order, pay, payments, ruled, texts
from tests.support.model_server import Say, Use


def skill(files, name="chase", body="Chase $1 politely.", head=""):
    text = f"---\nname: {name}\ndescription: For {name} work.\n{head}---\n{body}\n"
    files.write(f"agents/skills/{name}/SKILL.md", text)


def read(name, file=None):
    return "read_skill", {"skill": name, **({"file": file} if file else {})}


def test_the_prompt_has_the_description_and_the_rest_comes_on_demand(heddled, model):
    skill(heddled)
    skill(heddled, "close-books", head="disable-model-invocation: true\n")
    heddled.write("agents/skills/chase/references/tone.md", "Be warm.")
    heddled.agent(model=MODEL, skills=["chase", "close-books"])
    reads = [read("chase"), read("chase", "./references/tone.md"), read("close-books")]
    model.script(Use(*reads, read("chase", "../../helper.yaml")), Say("Done."))
    answer = heddled.api.ask("F-1 is late")

    first = str(model.requests[0])
    assert "- chase: For chase work." in first
    assert "politely" not in first and "close-books" not in first
    body, tone, by_hand, outside = texts(model.requests[1], "tool")
    assert body.startswith("Chase $1 politely.") and "references/tone.md" in body
    assert tone == "Be warm."
    assert "politely" not in by_hand and "has no file called" in outside
    assert answer["reply"] == "Done."


def test_an_assistant_without_skills_hears_nothing_of_them(heddled, model):
    skill(heddled)
    heddled.agent(model=MODEL)
    model.script(Say("Hm."))
    heddled.api.ask("/chase F-1")
    assert "skill" not in str(model.requests[0]) and texts(model.requests[0]) == ["/chase F-1"]


def test_a_command_is_recorded_as_typed_and_keeps_the_steps_it_ran_with(heddled, model):
    skill(heddled, "chase-invoice")
    skill(heddled, "quiet", head="user-invocable: false\n")
    heddled.agent(model=MODEL, skills=["chase-invoice", "quiet"])
    model.script(Say("One."), Say("Two."), Say("Three."))
    session = heddled.api.ask("/Chase_Invoice@shop_bot F-1")["session_id"]
    skill(heddled, "chase-invoice", "Chase $1 firmly.")
    heddled.api.ask("/chase-invoice F-2", session_id=session)
    heddled.api.ask("/quiet", session_id=session)

    said = [text.rpartition("\n")[2] for text in texts(model.requests[2], "user")]
    assert said == ["Chase F-1 politely.", "Chase F-2 firmly.", "/quiet"]
    assert heddled.api.payloads(session, "message.received")[1]["text"] == "/chase-invoice F-2"


def test_allowed_tools_lifts_no_rule(heddled, far):
    skill(heddled, body=order(pay()), head="allowed-tools: pay\n")
    ruled(heddled, far, {"requires_approval": True}, skills=["chase"])
    answer = heddled.api.ask("/chase")
    assert answer["status"] == "waiting-approval" and payments(far) == []


def test_an_assistant_cannot_type_a_command_that_is_for_people(heddled, model):
    skill(heddled, head="disable-model-invocation: true\n")
    heddled.agent("clerk", model=MODEL, skills=["chase"])
    heddled.agent(tools=["agent:clerk"])
    model.script(Say("What?"))
    heddled.api.ask(order(("ask_clerk", {"message": "/chase F-1"})))
    assert texts(model.requests[0]) == ["/chase F-1"]


def test_a_commands_arguments_are_hidden_in_the_record(heddled, model):
    iban = "NL91ABNA0417164300"
    skill(heddled)
    heddled.agent(model=MODEL, skills=["chase"], policies=[{"tool": "*", "redact": ["iban"]}])
    model.script(Say("Done."))
    heddled.api.ask(f"/chase {iban}")
    assert f"Chase {iban} politely." in texts(model.requests[0])[0]
    assert heddled.files_holding(iban) == []


@pytest.mark.parametrize(
    ("steps", "typed", "filled"),
    [
        ("For $ARGUMENTS.", "a  b", "For a  b."),
        ("$2 then $ARGUMENTS[0]", '“Acme Ltd” "F 1"', "F 1 then Acme Ltd"),
        ("$1 costs $10, $1.50 or \\$1", "it's", "it's costs $10, $1.50 or $1"),
        ("$1 and $2", "$2", "$2 and $2"),
        ("Only $1.", "a b", "Only a.\n\n[They added:] a b"),
        ("Nothing.", "", "Nothing."),
    ],
)
def test_arguments_find_their_places(steps, typed, filled):
    assert for_the_model(Command("x", steps), f"/x {typed}").partition("\n\n")[2] == filled
