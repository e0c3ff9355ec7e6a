import pytest

from heddled.replay import rehiding
from heddled.replay.files import from_yaml, import_tests
from heddled.store import saved_tests, wiping
from tests.support import kit

IBAN = "NL91ABNA0417164300"
RULES = [{"redact": ["iban"]}, {"redact_fields": ["invoice"]}]
TYPED = """\
tests:
  - name: Pays ZX-9041
    agent: helper
    turns:
      - message: '/tool pay {"invoice": "ZX-9041", "amount_eur": 5}'
        calls:
          - {tool: pay, arguments: {invoice: ZX-9041, amount_eur: 5}, result: {pin: QQ-7788}}
"""


@pytest.mark.parametrize("rule", RULES)
def test_a_hidden_input_is_the_same_input_in_a_replay(heddled, owner, far, rule):
    kit.ruled(heddled, far, rule)
    owner.save(heddled.api.ask(kit.order(kit.pay(5, IBAN))))
    (test,) = owner.read(saved_tests.every)
    assert IBAN not in test.script
    assert owner.failure() is None


@pytest.mark.parametrize("rule", RULES)
def test_hiding_more_than_before_fails_no_test(heddled, owner, far, rule):
    kit.ruled(heddled, far)
    owner.save(heddled.api.ask(kit.order(kit.pay(5, IBAN))))
    kit.ruled(heddled, far, rule)
    (result,) = owner.run()
    assert (result.passed, result.summary) == (True, "")
    assert IBAN not in str(owner.verdict(result))


@pytest.mark.parametrize("rule", RULES)
def test_a_later_rule_reaches_a_saved_test_and_its_results(heddled, owner, far, rule):
    kit.ruled(heddled, far)
    owner.do(import_tests, from_yaml(TYPED.replace("ZX-9041", IBAN).encode(), "t.yaml"), "sam")
    (result,) = owner.run()
    assert IBAN in str(owner.verdict(result))

    kit.ruled(heddled, far, rule)
    (test,) = heddled.run(rehiding.for_export(heddled.services.engine, "helper"))

    assert IBAN not in str(test) + str(owner.verdict(result))
    assert owner.failure() is None
    heddled.skip_until(lambda: heddled.run(wiping.finish(heddled.services.store)), 0)
    assert heddled.files_holding(IBAN) == []


def test_a_pattern_that_matches_nearly_everything_leaves_a_test_readable(heddled, owner, far):
    kit.ruled(heddled, far, {"requires_approval": True})
    checked = f"{TYPED}        checks: [{{contains: Paid}}]\n"
    owner.do(import_tests, from_yaml(checked.encode(), "t.yaml"), "sam")
    (result,) = owner.run()

    kit.ruled(heddled, far, {"redact": [{"pattern": "[a-z0-9]+"}]})
    (test,) = heddled.run(rehiding.for_export(heddled.services.engine, "helper"))

    assert "9041" not in test.script
    assert owner.script(test).exchanges[0].checks[0].kind == "contains"
    assert owner.verdict(result).new.exchanges[0].calls[0].approval.needed == 1


def test_a_hidden_field_that_is_typed_into_a_test_is_not_kept(heddled, owner, far):
    kit.ruled(heddled, far, {"redact_fields": ["invoice", "pin"]})
    owner.do(import_tests, from_yaml(TYPED.encode(), "t.yaml"), "sam")
    assert owner.failure() is None
    assert heddled.files_holding("ZX-9041") == heddled.files_holding("QQ-7788") == []
