import itertools
import re
from pathlib import Path

import pytest

from heddled.definitions.catalogue import Catalogue
from heddled.definitions.home import Home
from heddled.definitions.rules import Condition
from heddled.definitions.starter_files import starter
from heddled.policies.conditions import holds
from heddled.policies.signing import Decider, why_not_approve
from heddled.policies.verdicts import Situation, gate, refusal
from heddled.policies.words import sentences
from heddled.record.approvals import Demand
from tests.support.heddled import Files

DOCS = Path(__file__).parents[2] / "docs"


@pytest.fixture
def read(tmp_path):
    def read(*rules):
        files, inputs = (
            Files(tmp_path),
            {"to": "string", "customer": "string", "amount_eur": "number"},
        )
        files.tool("refund", type="text", input=inputs, config={"text": "x"}, read_only=False)
        files.agent(tools=["refund"], policies=[{"tool": "refund", **rule} for rule in rules])
        return Catalogue(Home(tmp_path)).version("helper").agent.policies

    return read


@pytest.mark.parametrize(
    ("operator", "wanted", "holding", "not_holding"),
    [
        (
            "above",
            100,
            [100.01, "101", None, "lots", "1.500", "1,50", True, [1, 101], []],
            [100, "99.5", [1]],
        ),
        ("at_least", 100, [100, 100.0], [99.999]),
        ("below", 0.3, [0.29], [0.3]),
        ("at_most", 5, [5, {}], [6]),
        ("is", "Acme", [" ACME ", "Ａcme", "Ac\u200bme", 7, None], ["Acme BV"]),
        ("is", 7, [7.0, "7", "seven"], [8]),
        ("is", True, [True, "yes"], [False]),
        ("is", "NL91ABNA0417164300", ["nl91 abna 0417 1643 00"], ["NL91"]),
        ("one_of", ("Food @ Work", "Acme"), ["Food @ Work", "Acme <ap@acme.test>"], ["a@b.test"]),
        (
            "not_one_of",
            ("Food @ Work", "a@b.test"),
            ["Other, a@b.test"],
            ["Food @ Work", "A <a@b.test>"],
        ),
        ("is_not", "Acme", ["Other", None, 7], ["acme"]),
        ("one_of", ("a", "b"), ["B", ["c", "a"]], ["c"]),
        ("not_one_of", ("a", "b"), ["c", ["a", "c"]], ["a", ["a", "b"]]),
        (
            "ends_with",
            "@rival.test",
            ["a@b.test, c@RIVAL.test", "Jo <jo@rival.test>", 5],
            ["a@b.test"],
        ),
        (
            "not_ends_with",
            "@us.test",
            [
                "x@evil.test, a@us.test",
                "x@evil.test;a@us.test",
                "x@evil.test@us.test",
                "a@us.test.evil.test",
                "",
            ],
            ["a@us.test", "A@US.test, Jo <jo@us.test>"],
        ),
    ],
)
def test_a_condition_holds_when_it_is_true_or_cannot_be_judged(
    operator, wanted, holding, not_holding
):
    def judge(values):
        return [value for value in values if holds(Condition("x", operator, wanted), {"x": value})]

    assert judge(holding) == holding
    assert judge(not_holding) == []


@pytest.mark.parametrize(
    ("rule", "said"),
    [
        (
            {"deny": True, "when_untrusted": True},
            "“Refund” is refused when the conversation has taken in outside words.",
        ),
        (
            {
                "requires_approval": True,
                "when": {"amount_eur": {"above": 100}, "to": {"not_ends_with": "@us.test"}},
            },
            "“Refund” waits for approval when the amount is above €100 "
            "and the recipient does not end with “@us.test”.",
        ),
        (
            {"requires_approval": True, "approvers": ["ann", "bo"]},
            "“Refund” waits for approval from ann or bo.",
        ),
        (
            {"approval_callers": ["shop"], "approvals_needed": 2},
            "“Refund” waits for approval from 2 people if shop asked.",
        ),
        (
            {"allow_channels": ["webchat", "cli"]},
            "“Refund” runs only from Try it or the command line.",
        ),
        ({"tool": "*", "deny_channels": ["jarvis"]}, "Every action is refused from Jarvis."),
        ({"allow_callers": ["ann"]}, "“Refund” runs only for ann."),
        ({"deny_callers": ["a", "b"]}, "“Refund” is refused for a and b."),
        (
            {"rate_limit": {"max_calls": 5, "per_seconds": 60}},
            "“Refund” runs at most 5 times per minute.",
        ),
        (
            {"rate_limit": {"max_calls": 1, "per_seconds": 7200}},
            "“Refund” runs at most once per 2 hours.",
        ),
        (
            {"budget": {"max_eur_per_day": 99.5, "per": "customer"}},
            "“Refund” moves at most €99.50 a day for each customer.",
        ),
        (
            {"tool": "*", "budget": {"max_eur_per_session": 2}},
            "The assistant’s running costs stop at €2 a conversation.",
        ),
        (
            {"budget": {"max_tokens_per_session": 50_000}},
            "A conversation uses at most 50,000 tokens.",
        ),
        ({"once_per": ["customer"]}, "“Refund” runs only once for each customer."),
        (
            {"redact": ["iban"], "redact_fields": ["customer"]},
            "Kept out of the record: IBANs and the customer of “Refund”.",
        ),
    ],
)
def test_each_rule_says_itself(read, rule, said):
    assert sentences(read(rule)[0]) == [said]


def test_the_order_of_rules_does_not_matter_and_the_strictest_terms_hold(read):
    rules = read(
        {"requires_approval": True, "approvers": ["cfo"], "approval_expires": "1h"},
        {"requires_approval": True, "approvals_needed": 2, "approval_adapter": "slack"},
        {"deny_callers": ["shop"]},
        {"deny_channels": ["webhook"]},
    )
    here = Situation("s", "webhook", "shop", False, "2027-01-08")

    [(refused, asked)] = {(refusal(o, here), gate(o, here)) for o in itertools.permutations(rules)}

    assert refused
    assert (asked.demands, asked.expires_s) == ((Demand((), 2), Demand(("cfo",), 1)), 3600)


@pytest.mark.parametrize(
    ("role", "ways"),
    [("admin", ["console", "try_it", "cli"]), ("member", ["try_it"]), ("viewer", []), ("key", [])],
)
def test_who_may_approve_their_own_request(role, ways):
    def allowed(demand):
        every = ("console", "try_it", "cli", "api", "email_link")
        return [
            via
            for via in every
            if not why_not_approve(Decider("me", via, role), [demand], "me", ())
        ]

    assert allowed(Demand()) == ways
    assert allowed(Demand(("me", "ann"))) == []


def test_the_example_in_the_manual_says_what_it_claims(tmp_path):
    manual = (DOCS / "rules.md").read_text("utf-8")
    rules, said = re.findall(r"```\w+\n(.*?)```", manual, re.DOTALL)[:2]
    files = Files(tmp_path)
    for path, content in starter().items():
        files.write(path, content.decode())
    files.write("agents/a.yaml", "model: mock/echo\nadapters: {tools: [issue_refund]}\n" + rules)

    policies = Catalogue(Home(tmp_path)).version("a").agent.policies

    assert [line for policy in policies for line in sentences(policy)] == said.splitlines()
