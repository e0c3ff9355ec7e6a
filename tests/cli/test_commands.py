import json
import signal
import socket

from tests.support.heddled import Heddled
from tests.support.kit import MODEL, pay, shop, together
from tests.support.model_server import Fail, Gate, Say, Use


def test_the_starter_answers_with_no_server_and_leaves_a_record(command):
    command("init")
    assert "no errors" in command("check").stdout

    reply = command("chat", "billing_support", "Is invoice F-2231 paid?").stdout

    assert "unpaid" in reply
    assert "249" in reply
    [session] = json.loads(command("sessions", "--json").stdout)
    assert (session["channel"], session["status"]) == ("cli", "completed")
    assert "Lookup invoice" in command("trace", session["id"]).stdout
    assert (
        json.loads(command("trace", session["id"], "--json").stdout)[-1]["type"] == "turn.completed"
    )


def test_init_and_new_never_write_over_a_file(command):
    command.write("agents/billing_support.yml", "mine")

    command("init")
    command("new", "tool", "greet")

    assert [path.name for path in (command.root / "agents").iterdir()] == ["billing_support.yml"]
    assert "already an action" in command("new", "tool", "greet", fails=True).stderr
    command("new", "agent", "../outside", fails=True)


def test_check_names_file_line_and_fix_and_fails(command):
    command.write("agents/a.yaml", "name: a\nmodel: mock/echo\ninstructons: Help.\n")
    command.write("tools/list/rows.csv", "id,name\n1,Acme\n")
    config = {"key": "id", "file": "./rows.csv", "column": "number"}
    command.tool("list", type="lookup", input={"id": "string"}, config=config)

    report = command("check", fails=True).stdout

    assert "agents/a.yaml:3" in report
    assert "instructions" in report
    assert "tools/list/rows.csv" in report


def test_a_secret_from_standard_input_reaches_a_tool(command, far):
    config = {"url": far.url, "headers": {"X-Key": "{{secret.billing}}"}}
    command.tool("fetch", type="http", config=config)

    assert "'billing' is not set" in command("tool", "test", "fetch", fails=True).stdout
    command("secret", "set", "billing", stdin="s3cret value\r\n")

    assert json.loads(command("tool", "test", "fetch", "--args", "{}").stdout)["ok"]
    assert far.requests[0].headers["X-Key"] == "s3cret value"
    assert "not valid JSON" in command("tool", "test", "fetch", "--args", "{a}", fails=True).stderr


def test_commands_work_beside_a_running_server(command, model):
    command.environ["SCRIPTED_BASE_URL"] = model.url + "/wrong"
    command.agent(model=MODEL)
    model.respond(lambda _: Say("Hello."))
    key = command("key", "add", "shop").stdout
    assert len(key.split()) == 1
    _, api = command.serve(key.strip())

    command("setting", "set", "scripted_base_url", model.url)

    assert api.ask("Hi")["reply"] == "Hello."
    first = json.loads(command("chat", "helper", "Hi", "--json").stdout)
    assert (
        command("chat", "helper", "-", "--session", first["session_id"], stdin="More").stdout
        == "Hello.\n"
    )


def test_a_worker_runs_what_a_server_without_one_accepts(command):
    command.agent()
    _, api = command.serve(command.add_admin(), "--no-worker")
    sent = api.send_message("Hello")

    command.start("worker")

    assert api.finished(sent)["status"] == "completed"


def test_a_failed_turn_fails_the_command_and_escapes_reach_no_terminal(command, model):
    command.agent(model=MODEL)
    model.script(Say("\x1b]0;title\x07plain"), Fail(404, body="No such model"))

    assert command("chat", "helper", "Hi").stdout == "]0;titleplain\n"
    assert "Error:" in command("chat", "helper", "Hi", fails=True).stderr


def test_people_are_added_listed_and_suspended(command):
    command.add_admin()
    command("user", "add", "Ann", "--role", "viewer", stdin="long enough\n")
    command("user", "suspend", "ann")

    listed = json.loads(command("user", "list", "--json").stdout)

    assert [(p["name"], p["status"]) for p in listed] == [("ann", "suspended"), ("owner", "active")]
    command("user", "passwd", "nobody", "--password-stdin", stdin="long enough", fails=True)


def test_settings_are_checked_and_keys_are_never_shown(command):
    assert (
        "Did you mean 'timezone'"
        in command("setting", "set", "time_zone", "UTC", fails=True).stderr
    )
    assert "not a time zone" in command("setting", "set", "timezone", "Mars", fails=True).stderr
    command("setting", "set", "OPENAI_API_KEY", "sk-hidden")

    listed = command("setting", "list").stdout

    assert "openai_api_key" in listed
    assert "sk-hidden" not in listed


def test_first_starts_at_the_same_moment_share_one_database_and_key(command):
    together(lambda name: command("secret", "set", name, stdin="value"), "abc")

    assert len(json.loads(command("secret", "list", "--json").stdout)) == 3


def test_a_port_in_use_gets_one_line(command):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        command.environ["HEDDLED_PORT"] = str(taken.getsockname()[1])

        assert "is in use" in command("serve", fails=True).stderr


def test_ctrl_c_stops_the_turn_so_that_no_server_carries_it_on(command, model, far):
    shop(command, far)
    gate = Gate()
    model.script(Use(pay(), text="Paying now", gate=gate))
    chat = command.spawn("chat", "helper", "Pay")
    gate.wait_reached(timeout=30)

    chat.send_signal(signal.SIGINT)

    assert chat.wait(20) != 0
    with Heddled(command.root, command.environ) as heddled:
        [session] = heddled.api.get("/api/sessions").json()
        heddled.api.wait_for(session["id"], "turn.completed")
        assert heddled.api.payloads(session["id"], "error.raised")[0]["kind"] == "cancelled"
    assert session["id"] in (command.root / "stderr.log").read_text()
    assert not far.requests


def test_what_cannot_be_used_is_said_and_not_passed_over(command):
    command.agent(model="antropic/claude-sonnet-4-6")

    assert "Did you mean 'anthropic'" in command("check").stdout
    assert "no conversation" in command("trace", "\udcff", fails=True).stderr
    command.environ["HEDDLED_DATABASE_URL"] = "mysql://db/heddled"
    assert "start with postgresql://" in command("sessions", fails=True).stderr


def test_check_warns_of_names_in_rules_that_would_never_match(command, far):
    command("key", "add", "shop")
    rules = [{"tool": "pay", "deny_callers": ["shopp"], "redact_fields": ["invoce", "salary"]}]
    shop(command, far, policies=rules)

    report = command("check").stdout

    assert "Did you mean 'shop'?" in report
    assert "Did you mean 'invoice'?" in report
    assert "salary" not in report
