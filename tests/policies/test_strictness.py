import pytest

from heddled.authoring.differences import of_rules
from heddled.definitions.rules import Approval, Budget, Condition, Policy, RateLimit
from heddled.definitions.values import Agent, Fixed, Tool, Version


def pay(**keys):
    return Policy("pay", **keys)


def ask(*when, tool="pay", **keys):
    return Policy(tool, tuple(Condition("x", *each) for each in when), approval=Approval(**keys))


def cap(euros, per=None):
    return pay(budget=Budget(per_day=euros, amount="x", per=per))


def version(rules):
    tools = {name: Tool(name, "", Fixed(1), {}) for name in ("pay", "mail")}
    return Version("", Agent("a", "m", policies=tuple(rules)), tools, ())


# Each is stricter from left to right, and loosened the other way.
TIGHTER = [
    ([], [ask()]),
    ([ask(("above", 400))], [ask(("above", 100))]),
    ([ask(("above", 100))], [ask(("at_least", 100))]),
    ([ask(("below", 1))], [ask(("below", 5))]),
    ([ask(("is", "a"))], [ask(("one_of", ["a", "b"]))]),
    ([ask(("not_one_of", ["a", "b"]))], [ask(("is_not", "a"))]),
    ([ask(("not_ends_with", ".com"))], [ask(("not_ends_with", "@example.com"))]),
    ([ask()], [ask(needed=2)]),
    ([ask(approvers=("jo", "al"))], [ask(approvers=("jo",))]),
    ([ask(always=False, callers=("jo",))], [ask()]),
    ([ask()], [ask(tool="*")]),
    ([ask()], [pay(deny=True)]),
    ([pay(deny=True, when_untrusted=True)], [pay(deny=True)]),
    ([cap(500)], [cap(100)]),
    ([cap(500, per="who")], [cap(500)]),
    ([pay(rate_limit=RateLimit(5, 60))], [pay(rate_limit=RateLimit(5, 3600))]),
    ([pay(once_per=("a", "b"))], [pay(once_per=("a",))]),
    ([pay(deny_channels=("chat",))], [pay(allow_channels=("cli",))]),
    ([pay(allow_callers=("jo",))], [pay(allow_callers=())]),
    ([pay(redact=("iban",))], [pay(redact=("iban", "email"))]),
]
THE_SAME = [
    ([ask(), cap(5)], [cap(5), ask()]),
    ([ask(), cap(5)], [pay(approval=Approval(), budget=cap(5).budget)]),
    ([cap(100), cap(500)], [cap(100)]),
    ([ask(reason="Large.")], [ask(reason="Big.")]),
    ([ask(("one_of", ["a", "b"]))], [ask(("is", "a")), ask(("is", "B"))]),
    ([ask(tool="*")], [ask(), ask(tool="mail")]),
    ([pay(redact=("iban",))], [Policy("mail", redact=("iban",))]),
]
IN_DOUBT = [
    ([ask(("above", 100))], [ask(("below", 500))]),
    ([ask(approvers=("jo",))], [ask(approvers=("al",))]),
    ([ask()], [cap(5)]),
    ([pay(redact=("iban",))], [pay(deny=True)]),
]


def effects(old, new):
    return {each.effect for each in of_rules(version(old), version(new))} - {"neither"}


@pytest.mark.parametrize(("loose", "tight"), TIGHTER)
def test_one_way_is_stricter_and_the_other_loosened(loose, tight):
    assert (effects(loose, tight), effects(tight, loose)) == ({"stricter"}, {"loosened"})


@pytest.mark.parametrize(("one", "other"), THE_SAME)
def test_rules_that_mean_the_same_together_are_neither(one, other):
    assert effects(one, other) == effects(other, one) == set()


@pytest.mark.parametrize(("one", "other"), IN_DOUBT)
def test_doubt_counts_as_loosened_both_ways(one, other):
    assert "loosened" in effects(one, other) & effects(other, one)
