import pytest

from heddled.authoring import publishing
from heddled.authoring.author import TERMINAL, Actor
from heddled.authoring.publishing import NotTested
from heddled.record.errors import BadInput, Conflict, NotFound
from heddled.store import audit, publications
from heddled.turns import operating
from tests.support import kit
from tests.support.releasing import Owner
from tests.support.unattended import Unattended

CAP = {"budget": {"max_eur_per_day": 150}}


def say(heddled, words, **keys):
    heddled.tool("motto", type="fixed", config={"value": words})
    heddled.agent(tools=["motto"], **keys)


def heard(heddled, agent="helper", **body):
    answer = heddled.api.ask(kit.order(("motto", {})), agent, **body)
    return heddled.api.outcomes(answer["session_id"])[0]["result"]


def rename(heddled, *what):
    heddled.run(heddled.services.author.rename(TERMINAL, *what))


def test_each_environment_runs_its_own_version(heddled, owner):
    say(heddled, "one")
    assert [heard(heddled, env=env) for env in ("dev", "staging", "prod")] == ["one"] * 3
    owner.publish()
    say(heddled, "two")
    owner.publish(env="staging")
    say(heddled, "three")
    heddled.restart()
    assert [heard(heddled, env=e) for e in ("dev", "staging", "prod")] == ["three", "two", "one"]
    assert heard(heddled) == "one"


def test_prod_outlives_broken_and_deleted_files(heddled, owner):
    heddled.tool("motto", code="def handle(args, ctx):\n    return 'one'\n")
    heddled.agent(tools=["motto"])
    owner.publish()
    heddled.write("tools/motto/handler.py", "def handle(")
    assert heard(heddled) == "one"
    (heddled.root / "agents/helper.yaml").unlink()
    heddled.restart()
    assert heard(heddled) == "one"


@pytest.mark.parametrize("rule", [CAP, {"rate_limit": {"max_calls": 1, "per_seconds": 600}}])
def test_a_renamed_tool_keeps_its_name_in_prod_and_shares_its_limits(heddled, owner, far, rule):
    kit.ruled(heddled, far, rule)
    owner.publish()
    rename(heddled, "tool", "pay", "refund")
    heddled.api.ask(kit.order(kit.pay(100)))
    second = heddled.api.ask(kit.order(("refund", kit.pay(100)[1])), env="dev")
    rename(heddled, "tool", "refund", "repay")
    third = heddled.api.ask(kit.order(kit.pay(100)))
    assert kit.amounts(far) == [100]
    for answer in (second, third):
        assert heddled.api.payloads(answer["session_id"], "tool.result")[0]["used"]


def test_a_renamed_agent_answers_at_both_addresses_with_one_cap(heddled, owner, far):
    kit.ruled(heddled, far, CAP)
    owner.publish()
    rename(heddled, "agent", "helper", "clerk")
    rename(heddled, "agent", "clerk", "cashier")
    kit.ruled(heddled, far, name="cashier")
    answers = [heddled.api.ask(kit.order(kit.pay(50)), n) for n in ("helper", "clerk", "cashier")]
    heddled.api.ask(kit.order(kit.pay(50)), "helper", session_id=answers[0]["session_id"])
    assert kit.amounts(far) == [50, 50, 50]
    assert {session["agent"] for session in heddled.api.get("/api/sessions").json()} == {"cashier"}


def test_a_renamed_agent_in_prod_works_in_the_folder_that_moved(heddled, owner):
    heddled.agent(workspace=True)
    heddled.write("work/helper/a.txt", "Still here.")
    owner.publish()
    rename(heddled, "agent", "helper", "clerk")
    answer = heddled.api.ask(kit.order(("read_file", {"path": "a.txt"})))
    assert "Still here." in str(heddled.api.outcomes(answer["session_id"]))


def test_published_triggers_are_the_ones_that_fire(timed):
    night = Unattended(timed)
    night.give({"schedule": "0 * * * *", "message": "Published."})
    Owner(timed).publish()
    night.give({"schedule": "0 * * * *", "message": "Draft."})
    night.later(3600)
    night.sessions()
    (timed.root / "agents/helper.yaml").unlink()
    night.notice()
    night.later(3600)
    assert night.messages() == ["Published.", "Published."]


def test_an_approved_call_meets_the_rules_of_its_own_environment(heddled, owner, far):
    kit.ruled(heddled, far, {"requires_approval": True})
    owner.publish()
    answers = [heddled.api.ask(kit.order(kit.pay(amount))) for amount in (1, 2)]
    approver = heddled.person("boss", "member")
    first, second = approver.approvals()
    kit.ruled(heddled, far, {"deny": True})
    approver.decide(first)
    heddled.api.finished(answers[0])
    owner.publish()
    approver.decide(second)
    heddled.api.finished(answers[1])
    assert kit.amounts(far) == [1]


def test_a_pause_stops_prod_too(heddled, owner):
    say(heddled, "one")
    owner.publish()
    owner.do(operating.pause, "helper", "owner")
    assert heddled.api.post("/api/agents/helper/webhook", json={"text": "Hi"}).status_code == 409


def test_deleting_in_the_console_unpublishes(heddled, owner):
    say(heddled, "one")
    owner.publish()
    heddled.run(heddled.services.author.delete(TERMINAL, "agent", "helper"))
    assert heddled.api.post("/api/agents/helper/webhook", json={"text": "Hi"}).status_code == 404


def test_prod_wants_every_test_to_have_passed_on_that_very_version(heddled, owner):
    say(heddled, "one")
    with pytest.raises(NotTested, match="no saved tests"):
        owner.publish(reason="")
    owner.save(heddled.api.ask("Hello"))
    owner.run()
    say(heddled, "two")
    with pytest.raises(NotTested, match="has not run 1 of its 1 test"):
        owner.publish(reason=" ")
    owner.run(model="scripted/other")
    with pytest.raises(NotTested):
        owner.publish(reason="")
    owner.run()
    owner.publish(reason="")
    assert [each.how for each in owner.read(publications.history, "helper")] == ["published"]


def test_overruling_is_recorded_with_its_reason(heddled, owner):
    say(heddled, "one")
    owner.publish(reason="The model is down.")
    (release,) = owner.read(publications.history, "helper")
    assert (release.how, release.reason, release.by) == ("overruled", "The model is down.", "owner")
    assert "The model is down." in owner.read(audit.find)[0].what


def test_rolling_back_goes_further_back_each_time(heddled, owner):
    for words in ("one", "two", "three"):
        say(heddled, words)
        last = owner.publish()
    owner.do(publishing.roll_back, "helper", "prod", "owner", last)
    with pytest.raises(Conflict, match="has changed since"):
        owner.do(publishing.roll_back, "helper", "prod", "owner", last)
    assert heard(heddled) == "two"
    owner.do(publishing.roll_back, "helper", "prod", "owner")
    assert heard(heddled) == "one"
    with pytest.raises(Conflict, match="no earlier version"):
        owner.do(publishing.roll_back, "helper", "prod", "owner")


def test_only_its_own_versions_and_real_environments(heddled, owner):
    heddled.agent("other")
    heddled.agent()
    with pytest.raises(NotFound):
        owner.do(publishing.publish, "helper", "staging", owner.publish("other"), "owner")
    with pytest.raises(BadInput, match="working files"):
        owner.publish(env="dev")


def test_history_has_every_change_with_who_made_it(heddled, owner):
    say(heddled, "one")
    author = heddled.services.author
    (file,) = heddled.run(author.files_of("tool", "motto"))
    edited = {file.path: file.content.replace(b"one", b"two")}
    heddled.run(author.save(Actor("jo", True), "tool", "motto", edited, {file.path: file.digest}))
    say(heddled, "one")
    first, second, third = owner.history()
    assert [change.by for change in (first, second, third)] == [None, "jo", None]
    assert first.version == third.version != second.version
