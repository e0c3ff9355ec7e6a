"""Whatever a replayed assistant asks for, the world and the live books stay as they were."""

import time

import pytest
from sqlalchemy import text

from heddled.store import spending, tables
from tests.support import kit
from tests.support.clock import FakeClock
from tests.support.heddled import PATIENCE_S, Heddled
from tests.support.mail_server import MailServer
from tests.support.model_server import Gate, Say, Use
from tests.support.releasing import Owner
from tests.support.unattended import Unattended

LIVE = ("sessions", "turns", "events", "totals", "rate_marks", "approvals", "outbox", "dispatches")
KINDS = ("get", "post", "hook", "mail", "code", "lookup", "fixed", "text", "write_file")
RULES = [
    {"tool": "*", "requires_approval": True},
    {"tool": "*", "rate_limit": {"max_calls": 100, "per_seconds": 3600}},
    {"tool": "post", "budget": {"max_eur_per_day": 500}, "once_per": ["id"]},
]
CODE = """
def handle(args, ctx):
    with open({path!r}, "a") as file:
        file.write(args["id"])
    return "written"
"""


@pytest.fixture
def smtp():
    with MailServer() as server:
        yield server


def connect(heddled, far, smtp):
    told = {"approval_webhook_url": far.url + "/ask", "approval_email": "boss@example.com"}
    for name, value in {**smtp.settings, **told}.items():
        heddled.set(name, value)


def world(owner, far, smtp):
    def rows(conn):
        return {name: conn.execute(getattr(tables, name).select()).all() for name in LIVE}

    files = [path for path in (owner.heddled.root / "work").rglob("*") if path.is_file()]
    return {
        "requests": len(far.requests),
        "mails": len(smtp.mails),
        "files": {path.name: path.read_bytes() for path in files},
        "spent": [each for each in owner.read(spending.since, "") if each.kind != "testing"],
        **owner.read(rows),
    }


def at_rest(owner):
    """Once nothing is due, a count that grows can only be the replay's doing."""
    due = "SELECT count(*) FROM jobs WHERE run_at <= :now"
    heddled = owner.heddled
    heddled.skip_until(
        lambda: not owner.read(lambda c: c.scalar(text(due), {"now": heddled.clock.now()})), 0
    )


def every_kind(heddled, far):
    keys = {"input": {"id": "string", "amount_eur": "number"}, "cost_eur": 0.5}
    mail = {"to": "jo@example.com", "subject": "About {id}", "body": "Hello"}
    heddled.tool("get", type="http", config={"url": far.url + "/get/{id}"}, **keys)
    heddled.tool("post", type="http", config={"method": "POST", "url": far.url + "/post"}, **keys)
    heddled.tool("hook", type="webhook", config={"url": far.url + "/hook"}, **keys)
    heddled.tool("mail", type="email", config=mail, **keys)
    heddled.tool("code", CODE.format(path=str(heddled.root / "work/by_code.txt")), **keys)
    heddled.tool("lookup", type="lookup", config={"key": "id", "table": {"a": 1, "b": 2}}, **keys)
    heddled.tool("fixed", type="fixed", config={"value": 1}, **keys)
    heddled.tool("text", type="text", config={"text": "About {id}"}, **keys)
    heddled.agent(model=kit.MODEL, tools=KINDS[:-1], workspace=True, policies=RULES)


def calls(id):
    own = [(kind, {"id": id, "amount_eur": 10}) for kind in KINDS[:-1]]
    return Use(*own, ("write_file", {"path": f"{id}.txt", "content": id}))


def test_no_kind_of_action_runs_recorded_or_not(timed, far, smtp, model):
    owner = Owner(timed)
    connect(timed, far, smtp)
    every_kind(timed, far)
    model.script(calls("a"), Say("Done."))
    answer = timed.api.ask("Do it all.")
    boss = timed.person("boss", "member")
    while waiting := boss.approvals():
        boss.decide(waiting[0]).raise_for_status()
        at_rest(owner)
    owner.save(timed.api.finished(answer) | answer)
    at_rest(owner)
    live = world(owner, far, smtp)
    assert {"/get/a", "/post", "/hook", "/ask"} <= {r.path.partition("?")[0] for r in far.requests}
    assert {"jo@example.com", "boss@example.com"} == {mail.recipients[0] for mail in smtp.mails}
    assert (live["files"]["by_code.txt"], live["files"]["a.txt"]) == (b"a", b"a")
    assert live["totals"]
    assert live["rate_marks"]
    (timed.root / "work/helper/a.txt").unlink()  # or writing it again would not show
    before = world(owner, far, smtp)

    for id, status in (("a", "ok"), ("b", "unrecorded")):
        model.script(calls(id), Say("Done."))
        (result,) = owner.run()
        made = owner.verdict(result).new.exchanges[0].calls
        assert {call.tool: call.status for call in made} == dict.fromkeys(KINDS, status)
        assert all(call.approval for call in made)
        assert result.passed == (status == "ok")
        at_rest(owner)
        assert world(owner, far, smtp) == before


def test_a_scheduled_conversation_is_not_delivered_again(timed, far, smtp, model):
    owner, night = Owner(timed), Unattended(timed)
    connect(timed, far, smtp)
    places = [far.url + "/report", "jo@example.com"]
    hourly = {"schedule": "0 * * * *", "message": "Report.", "deliver_to": places}
    kit.shop(timed, far, triggers=[hourly])
    model.script(Use(kit.look("a")), Say("All is well."))
    night.notice()
    night.later(3600)
    (session,) = night.sessions()
    at_rest(owner)
    owner.save({"session_id": session["id"]})
    before = world(owner, far, smtp)
    assert (before["requests"], before["mails"]) == (2, 1)

    for id in "ab":
        model.script(Use(kit.look(id)), Say("All is well."))
        assert (owner.failure() is None) == (id == "a")
        at_rest(owner)
        assert world(owner, far, smtp) == before


def test_a_run_that_a_kill_cuts_off_finishes_without_repeating_what_was_done(command, model):
    gate = Gate()
    held = [Say("Never heard.", gate=gate)]

    def answer(request):
        return held.pop() if held and kit.texts(request) == ["slow"] else Say("Hello.")

    model.respond(answer)
    command.agent(model=kit.MODEL)
    tests = [f"- {{name: {n}, agent: helper, turns: {{message: {n}}}}}" for n in ("quick", "slow")]
    command.write("tests.yaml", "\n".join(["tests:", *tests]))
    command("test", "import", str(command.root / "tests.yaml"))
    server, api = command.serve(command.add_admin())
    run = api.post("/api/tests/runs", json={"agent": "helper"}).json()
    gate.wait_reached()
    until(lambda: api.get(f"/api/tests/runs/{run['id']}").json()["passed"] == 1)
    server.kill()
    server.wait()

    clock = FakeClock(time.time_ns() // 1_000_000 + 60_000)  # past the dead worker's lease
    with Heddled(command.root, {"SCRIPTED_BASE_URL": model.url}, clock) as again:
        until(lambda: again.api.get(f"/api/tests/runs/{run['id']}").json()["status"] == "passed")
    assert sorted(kit.texts(request)[0] for request in model.requests) == ["quick", "slow", "slow"]


def until(condition):
    deadline = time.monotonic() + PATIENCE_S
    while not condition():
        assert time.monotonic() < deadline, "It never came about."
