import pytest

from heddled.definitions.values import Fixed, Tool, Webhook
from heddled.record.errors import BadInput
from heddled.tools.arguments import check_arguments

REFUND = {
    "type": "object",
    "properties": {
        "invoice": {"type": "string"},
        "amount_eur": {"type": "number", "minimum": 0, "multipleOf": 0.01},
        "reason": {"enum": ["damaged", "late"]},
        "lines": {"type": "array", "items": {"type": "integer"}},
    },
    "required": ["invoice", "amount_eur"],
    "additionalProperties": False,
}
GOOD = {"invoice": "F-2231", "amount_eur": 19.99}


def check(arguments, schema=REFUND):
    return check_arguments(Tool("refund", "", Fixed(1), schema), arguments)


def test_null_for_an_optional_input_means_left_out():
    assert check({**GOOD, "reason": None}) == GOOD


def test_a_default_is_filled_in():
    assert check({}, {"properties": {"limit": {"default": 10}}}) == {"limit": 10}


def test_all_that_is_wrong_is_said_at_once():
    with pytest.raises(BadInput) as refusal:
        check({"amount_eur": "12", "reason": "other", "invoce": "F-1"})
    assert str(refusal.value) == (
        "The inputs for refund cannot be used: 'amount_eur' must be a number, not text; "
        "'reason' must be one of \"damaged\", \"late\"; 'invoice' is missing (text); "
        "there is no 'invoce' (it takes only invoice, amount_eur, reason, lines)."
    )


@pytest.mark.parametrize(
    ("change", "problem"),
    [
        ({"amount_eur": float("nan")}, "not NaN or infinity"),
        ({"lines": [float("inf")]}, "'lines.0' must be an ordinary number"),
        ({"amount_eur": True}, "must be a number, not true"),
        ({"amount_eur": None}, "must be a number, not null"),
        ({"amount_eur": -1}, "must be at least 0"),
        ({"amount_eur": 0.001}, "must be a multiple of 0.01"),
        ({"lines": [1.5]}, "must be a whole number, not a number with decimals"),
        ({"invoice": "\ud83d"}, "half of a character"),
    ],
)
def test_refusals(change, problem):
    with pytest.raises(BadInput, match=problem):
        check({**GOOD, **change})


def test_arguments_that_are_no_object_or_too_deep():
    with pytest.raises(BadInput, match="not a list"):
        check([])
    deep = {}
    for _ in range(5000):
        deep = {"a": deep}
    with pytest.raises(BadInput, match="nested more than 32"):
        check(deep, {})


def test_a_reference_is_followed_within_the_schema_only(far):
    local = {"properties": {"a": {"$ref": "#/$defs/n"}}, "$defs": {"n": {"type": "number"}}}
    assert check({"a": 1}, local) == {"a": 1}
    with pytest.raises(BadInput, match="not in the schema itself"):
        check({"a": 1}, {"properties": {"a": {"$ref": far.url}}})
    assert not far.requests


@pytest.mark.anyio
async def test_a_call_with_bad_arguments_does_not_start(run, far):
    outcome = await run(Webhook(far.url), {"invoice": 7}, input_schema=REFUND)
    assert (outcome.status, outcome.surely_not_done, far.requests) == ("failed", True, [])
