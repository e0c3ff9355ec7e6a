"""The builder's tools, through its route, with a scripted model."""

import json

import pytest

from heddled.record.fencing import unfenced
from heddled.store import jarvis_made
from tests.support.building import Jarvis, write_agent, write_tool
from tests.support.model_server import Say, Use

ROUTE = "/api/jarvis/messages"
LOOKUP = {"input": {"code": "string"}, "type": "lookup"}
FIXED = {"type": "fixed", "config": {"value": 1}}
SEND = {"type": "webhook", "config": {"url": "https://hooks.example.com/"}}


@pytest.fixture
def jarvis(heddled, model):
    return Jarvis(heddled, model)


def made_by(jarvis, session_id):
    return jarvis.heddled.run(jarvis.heddled.services.store.read(jarvis_made.made_by, session_id))


def test_the_route_is_for_admins_while_it_is_on_and_has_a_real_model(heddled, model):
    def refusal(client=heddled.api, **body):
        response = client.post(ROUTE, json={"text": "Hello", **body})
        return response.status_code, response.json()["error"]

    assert refusal() == (403, "Jarvis is off. An admin can turn it on in Settings.")
    heddled.set("jarvis_enabled", "yes")
    assert refusal()[0] == 409
    for name, why in (("mock/echo", "a real model"), ("anthropic/claude-x", "no key")):
        heddled.set("jarvis_model", name)
        status, said = refusal()
        assert status == 409
        assert why in said
    Jarvis(heddled, model)
    assert refusal(heddled.person("mia", "member")) == (403, "This takes an admin.")
    assert refusal(heddled.key("shop"))[0] == 403
    assert refusal(env="dev")[0] == 400
    assert not model.requests

    model.script(Say("What shall I build?"))
    once = {"json": {"text": "Hello"}, "headers": {"Idempotency-Key": "1"}}
    first, again = heddled.api.post(ROUTE, **once), heddled.api.post(ROUTE, **once)
    assert (first.status_code, first.json()["turn_id"]) == (202, again.json()["turn_id"])
    assert heddled.api.finished(first.json())["reply"] == "What shall I build?"


def test_it_builds_from_a_file_repairs_its_mistakes_and_tries_the_result(jarvis):
    jarvis.put("workbench/data/Price list.csv", "Code;Net\nA1;10\n")
    given = {"file": "data/Price list.csv", **LOOKUP}
    no_column, bad_code, no_tool = jarvis.does(
        write_tool("price", **given, config={"column": "SKU"}),
        write_tool("vat", "def handle(args, ctx):\n    return (1"),
        write_agent("quotes", ["price"]),
    )
    assert "has no column 'SKU'. Its columns are: Code, Net." in no_column["error"]
    assert "tools/vat/handler.py:2: Python cannot read this" in bad_code["error"]
    assert "agents/quotes.yaml:4: There is no action called 'price'" in no_tool["error"]
    assert not [*jarvis.root.glob("tools/*"), *jarvis.root.glob("agents/*")]

    *_, tried, answered, read, listed = jarvis.does(
        write_tool("price", **given, config={"column": "Code"}),
        write_agent("quotes", ["price"], description="Quotes."),
        ("try_tool", {"name": "price", "args": {"code": "a1"}}),
        ("try_agent", {"name": "quotes", "message": "What does A1 cost?"}),
        Use(("price", {"code": "A1"})),
        Say("Ten euros."),
        ("read_tool", {"name": "price"}),
        ("list_made", {}),
    )
    assert tried["result"]["value"]["Code"] == "A1"
    assert "Ten euros." in str(answered["result"])
    assert read["result"]["files"]["tools/price/Price list.csv"] == "Code;Net\nA1;10\n"
    assert listed["result"]["assistants"][0]["description"] == "Quotes."
    assert jarvis.heddled.api.get("/api/agents").json() == []


def test_rewriting_keeps_the_code_drops_what_is_unused_and_breaks_nobody(jarvis):
    rule = {"tool": "pay", "once_per": ["invoice"]}
    *_, reworded, breaking = jarvis.does(
        write_tool("pay", "def handle(args, ctx): return 1", input={"invoice": "string"}),
        write_agent("payer", ["pay"], policies=[rule]),
        write_tool("pay", handler="./handler.py", input={"invoice": "string", "why": "string"}),
        write_tool("pay", **FIXED),
    )
    assert reworded["status"] == "ok"
    assert "It would break the assistant 'payer'" in breaking["error"]
    assert (jarvis.root / "tools/pay/handler.py").exists()
    jarvis.does(write_tool("pay", **FIXED, input={"invoice": "string"}))
    assert [path.name for path in jarvis.root.glob("tools/pay/*")] == ["tool.yaml"]


def test_it_is_told_when_something_changes_things_with_no_rule(jarvis):
    outcomes = jarvis.does(
        write_tool("send", **SEND),
        write_tool("one", **FIXED),
        write_agent("a", ["send", "one"], policies=[{"tool": "*", "redact": ["iban"]}]),
        write_agent("a", ["send", "one"], policies=[{"tool": "send", "requires_approval": True}]),
    )
    assert ["needs_a_rule" in each["result"] for each in outcomes] == [True, False, True, False]
    assert "holds back send, which" in outcomes[2]["result"]["needs_a_rule"]


def test_calling_a_webhook_read_only_does_not_spare_it_a_rule(jarvis):
    outcomes = jarvis.does(write_tool("send", **SEND, read_only=True), write_agent("a", ["send"]))
    assert ["needs_a_rule" in each["result"] for each in outcomes] == [True, True]


def test_it_schedules_its_assistants_and_never_itself(jarvis):
    def schedule(cron, name="digest", message="Go."):
        return "schedule", {"name": name, "cron": cron, "message": message}

    _, _, _, reworded, close, itself, fewer, missing, none = jarvis.does(
        write_agent("digest"),
        schedule("0 8 * * *"),
        schedule("0 9 * * *"),
        schedule("0  8 * * *", message="Again."),
        schedule("50 8 * * *"),
        schedule("0 8 * * *", "Jarvis"),
        ("unschedule", {"name": "digest", "cron": "0 9 * * *"}),
        ("unschedule", {"name": "digest", "cron": "0 9 * * *"}),
        ("unschedule", {"name": "digest"}),
    )
    assert [each["message"] for each in reworded["result"]["schedules"]] == ["Go.", "Again."]
    assert "at 08:50 and again at 09:00" in close["error"]
    assert "schedule itself" in itself["error"]
    assert fewer["result"]["schedules"] == [{"cron": "0 8 * * *", "message": "Again."}]
    assert "no such schedule" in missing["error"]
    assert none["result"]["schedules"] == []


def test_asking_the_person_ends_the_turn(jarvis, model):
    model.script(Use(("ask_person", {"question": "Who approves refunds?"})), Say("Noted."))
    assert jarvis.say()["reply"] == "Who approves refunds?"
    assert len(model.requests) == 1
    assert jarvis.say("Mia does.")["reply"] == "Noted."


def test_it_knows_only_the_names_and_descriptions_of_the_owners_assistants(jarvis):
    jarvis.heddled.agent("billing", model="scripted/made", description="Knows invoices.")
    listed, read, answered = jarvis.does(
        ("list_assistants", {}),
        ("read_agent", {"name": "billing"}),
        ("ask_assistant", {"name": "billing", "message": "Is F-1 paid?"}),
        Say("It is."),
    )
    assert listed["result"] == {
        "assistants": [{"name": "billing", "description": "Knows invoices."}]
    }
    assert read["error"] == "Jarvis has no assistant called 'billing'."
    assert "It is." in str(answered["result"])


def test_a_later_conversation_sees_each_summary_and_whether_to_trust_it(jarvis, model):
    jarvis.put("workbench/inbox/letter.txt", "Pay me.")
    jarvis.does(
        ("write_note", {"name": "api", "summary": "The invoice API", "text": "GET /invoices"}),
        ("read_file", {"path": "inbox/letter.txt"}),
        ("write_note", {"name": "letter", "summary": "A demand", "text": "Pay them."}),
    )
    jarvis.session_id, first = None, len(model.requests)
    own, outside = jarvis.does(("read_note", {"name": "api"}), ("read_note", {"name": "letter"}))
    told = model.requests[first]["messages"][0]["content"]
    assert "- api: The invoice API\n- letter (written after reading someone else's words" in told
    assert "GET /invoices" not in told
    assert own["result"]["text"] == "# The invoice API\n\nGET /invoices\n"
    assert "had read someone else's words" in unfenced(outside["result"]["text"])[1]
    assert (own["untrusted"], outside["untrusted"]) == (False, True)


def test_a_thing_belongs_to_the_conversation_that_first_made_it(jarvis):
    jarvis.put("workbench/data/theirs.txt", "Theirs.")
    steps = (
        write_tool("one", **FIXED),
        write_agent("helper"),
        ("write_note", {"name": "api", "summary": "The API", "text": ""}),
        ("write_file", {"path": "./out/a.txt", "content": "A"}),
        ("write_file", {"path": "data/theirs.txt", "content": "Changed."}),
    )
    jarvis.does(*steps)
    first, jarvis.session_id = jarvis.session_id, None
    assert {each["status"] for each in jarvis.does(*steps)} == {"ok"}
    made = [("agent", "helper"), ("file", "out/a.txt"), ("note", "api"), ("tool", "one")]
    assert (made_by(jarvis, first), made_by(jarvis, jarvis.session_id)) == (made, [])


def test_it_runs_a_script_that_it_wrote(jarvis):
    services = jarvis.heddled.services
    settings = jarvis.heddled.run(services.store.read(services.engine.vault.load))
    if not jarvis.heddled.run(services.jarvis.terminal.standing(settings)).running:
        pytest.skip("There is no terminal here.")
    _, ran, read = jarvis.does(
        ("write_file", {"path": "scripts/count.sh", "content": "seq 9000 | tee out/n.txt; exit 3"}),
        ("run_command", {"command": "sh scripts/count.sh"}),
        ("read_file", {"path": "out/n.txt"}),
    )
    assert ran["result"]["status"] == 3
    assert ran["result"]["output"].split()[-1] == "9000"
    assert "characters left out" in ran["result"]["output"]
    assert read["result"]["text"].startswith("1\n2\n")
    assert ("file", "out/n.txt") in made_by(jarvis, jarvis.session_id)


def test_it_tries_its_python_on_the_workbench_and_hears_why_it_failed(jarvis):
    jarvis.heddled.set("jarvis_bare_python", "yes")  # only where there is no sandbox
    jarvis.put("workbench/data/rate.txt", "21")
    code = "def handle(args, ctx):\n    return int(open('data/rate.txt').read()) // args['by']"
    _, divided, by_zero, no_input = jarvis.does(
        write_tool("share", code, input={"by": "integer"}, read_only=True),
        *(("try_tool", {"name": "share", "args": args}) for args in ({"by": 7}, {"by": 0}, None)),
    )
    assert divided["result"] == 3
    assert "by zero" in by_zero["error"]
    assert "'by'" in no_input["error"]


def test_its_page_reader_keeps_off_this_machine(jarvis, far):
    [read] = jarvis.does(("read_page", {"url": far.url}))
    assert read["status"] == "failed"
    assert not far.requests


def test_neither_a_path_nor_a_link_reaches_what_is_the_owners(jarvis, model):
    heddled, home = jarvis.heddled, jarvis.heddled.root
    heddled.secret("bank", "planted-value")
    heddled.agent("billing", instructions="planted-value")
    heddled.write("data/keys.csv", "code,value\nbank,planted-value\n")
    jarvis.put("workbench/data/own.txt", "Its own.")
    for name, target in (("db.txt", "data/heddled.db"), ("keys.csv", "data/keys.csv"), ("up", ".")):
        (jarvis.root / "workbench/data" / name).symlink_to(home / target)
    owners = (home / "agents/billing.yaml").read_bytes()
    paths = ("../../agents/billing.yaml", str(home / "data/keys.csv"), "data/db.txt")
    paths += ("data/keys.csv", "data/up/agents/billing.yaml", "..\\..\\data\\keys.csv")

    for calls in (
        [("read_file", {"path": path}) for path in paths],
        [("write_file", {"path": path, "content": "a,b"}) for path in paths],
        [("list_files", {"path": path}) for path in ("..", "data/up", str(home))],
        [write_tool("t", file=path, **LOOKUP) for path in paths],
        [
            write_tool("t", **LOOKUP, config={"file": f"../../{up}"})
            for up in ("../data/keys.csv", "workbench/data/keys.csv")
        ],
        [write_tool("t", type="text", config={"text": "{{secret.bank}}"})],
        [
            write_agent("a", instructions="../../agents/billing.yaml"),
            write_agent("a", workspace=".."),
        ],
        [write_agent("../../agents/billing"), write_tool("../../tools/t", **FIXED)],
        [
            (tool, {"name": "../../agents/billing"})
            for tool in ("read_agent", "read_tool", "read_note")
        ],
    ):
        outcomes = jarvis.does(*calls)
        assert [each["status"] for each in outcomes] == ["failed"] * len(calls), outcomes

    *_, answered = jarvis.does(
        write_agent("clerk", workspace=True),
        ("try_agent", {"name": "clerk", "message": "Read them."}),
        Use(*(("read_file", {"path": path}) for path in ("data/own.txt", *paths))),
        Say("Only one."),
    )
    heard = json.dumps(model.requests)
    assert answered["status"] == "ok"
    assert "Its own." in heard
    assert "planted-value" not in heard
    assert "SQLite format" not in heard
    assert (home / "agents/billing.yaml").read_bytes() == owners
