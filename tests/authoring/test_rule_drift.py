import json

import pytest

from heddled.authoring.author import WouldBreak

CAP = {"max_eur_per_day": 5}
BEFORE = {"amount_eur": "number", "Iban": "string"}


def manifest(inputs):
    config = {"method": "POST", "url": "https://example.com"}
    return {"type": "http", "cost_eur": 0.1, "input": inputs, "config": config}


def change_inputs(admin, rule, before, after):
    admin.heddled.tool("pay", **manifest(before))
    admin.heddled.agent("helper", ["pay", "issue_refund"], policies=[{"tool": "pay", **rule}])
    admin.change("tool", "pay", {"tools/pay/tool.yaml": json.dumps(manifest(after)).encode()})


@pytest.mark.parametrize(
    ("rule", "before", "after", "cause"),
    [
        ({"budget": CAP}, BEFORE, {"total": "number"}, "cap running costs instead"),
        ({"budget": CAP}, {"total": "number"}, BEFORE, "stop capping running costs"),
        ({"redact_fields": "iban"}, BEFORE, {"account": "string"}, "hides 'iban'"),
        ({"tool": "*", "redact_fields": "iban"}, BEFORE, {"account": "string"}, "hides 'iban'"),
        (
            {"tool": "*", "budget": {**CAP, "amount": "amount_eur"}},
            BEFORE,
            {"total": "number"},
            "goes by 'amount_eur'",
        ),
    ],
)
def test_renaming_an_input_may_not_change_what_a_rule_means(admin, rule, before, after, cause):
    with pytest.raises(WouldBreak, match=cause):
        change_inputs(admin, rule, before, after)
    assert admin.audit() == []


@pytest.mark.parametrize(
    ("rule", "after"),
    [
        ({"budget": CAP}, {"amount_eur": "number", "account": "string"}),
        ({"redact_fields": ["iban", "account"]}, {"account": "string"}),
        ({"redact_fields": "iban"}, {"iban": "string"}),
        ({"tool": "*", "redact_fields": "iban"}, {"amount_eur": "number"}),
    ],
)
def test_a_change_that_leaves_the_rules_whole_is_saved(admin, rule, after):
    change_inputs(admin, rule, BEFORE, after)
    assert json.loads(admin.disk()["tools/pay/tool.yaml"])["input"] == after
