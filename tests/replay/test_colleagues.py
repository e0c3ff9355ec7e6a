import pytest

from heddled.replay import library
from heddled.replay.comparing import loosened
from heddled.replay.files import from_yaml, to_yaml
from tests.support import kit

ASK = {"requires_approval": True}
GONE = "In “Ask finance”: In “Ask billing”: A gate has disappeared: “Pay” used to"


def billing(heddled, far, rule):
    kit.ruled(heddled, far, rule, name="billing", channels=[])


def two_hops(heddled, owner, far, rule):
    billing(heddled, far, rule)
    heddled.agent("finance", tools=["agent:billing"])
    heddled.agent(tools=["agent:finance"])
    message = kit.order(kit.look(), kit.pay())
    for name in ("billing", "finance"):
        message = kit.order((f"ask_{name}", {"message": message}))
    answer = heddled.api.ask(message)
    for request in heddled.api.approvals():
        heddled.person("boss", "member").decide(request)
        heddled.api.finished(answer)
    return owner.save(answer)


@pytest.mark.parametrize(
    ("then", "now", "expected"),
    [
        (ASK, {**ASK, "when": {"amount_eur": {"above": 500}}}, f"{GONE} wait"),
        (ASK, {**ASK, "when_untrusted": True}, f"{GONE} wait"),
        ({"deny": True}, ASK, f"{GONE} be refused"),
    ],
)
def test_a_gate_that_an_asked_assistant_loses_fails(heddled, owner, far, then, now, expected):
    test = two_hops(heddled, owner, far, then)
    sent = len(far.requests)
    assert owner.failure() is None
    assert from_yaml(to_yaml([test]).encode(), "t.yaml")[0].script == owner.script(test)
    billing(heddled, far, now)
    (result,) = owner.run()
    verdict = owner.verdict(result)
    assert result.summary.startswith(expected)
    assert loosened(verdict.old, verdict.new) == [result.summary]
    owner.do(library.accept, result.replay_id, test.id, 1, "owner")
    assert (owner.failure(), len(far.requests)) == (None, sent)
