from heddled.authoring.author import TERMINAL
from heddled.replay import library
from heddled.replay.files import to_yaml
from heddled.store import saved_tests
from tests.support import kit
from tests.support.model_server import Say, Use

RULE = {"requires_approval": True, "redact_fields": ["pin"]}


def clerk(body):
    """Pays with whatever the action is called."""
    if body["messages"][-1]["role"] != "user":
        return Say("Paid.")
    (name,) = {each["function"]["name"] for each in body["tools"]} & {"pay", "settle"}
    return Use((name, kit.pay()[1]))


def paid(heddled, boss):
    answer = heddled.api.ask("Pay it.")
    boss.decide(heddled.api.approvals()[0])
    heddled.api.finished(answer)
    return answer


def test_tests_follow_a_renamed_action_and_still_run_on_prod(heddled, owner, far, model):
    kit.ruled(heddled, far, RULE, model=kit.MODEL)
    model.respond(clerk)
    owner.publish()
    boss = heddled.person("boss", "member")
    owner.save(paid(heddled, boss), "Before")
    heddled.run(heddled.services.author.rename(TERMINAL, "tool", "pay", "settle"))
    in_prod = paid(heddled, boss)
    owner.save(in_prod, "After")
    text = to_yaml(owner.read(saved_tests.every))
    assert (text.count("tool: settle"), "pay" in text) == (2, False)
    for version in ("dev", "prod"):
        results = owner.run(version=version)
        assert [(each.passed, each.summary) for each in results] == [(True, "")] * 2
        assert owner.verdict(results[0]).new.exchanges[0].calls[0].tool == "settle"
    about = (in_prod["session_id"], in_prod["turn_id"], "Be polite.", "sam")
    assert owner.script(owner.do(library.report, *about)).exchanges[0].calls[0].tool == "settle"
