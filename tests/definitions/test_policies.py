import pytest

from heddled.definitions.rules import Approval, Budget, Condition, Policy, RateLimit

REFUND = "tool: issue_refund, "
CAP = "budget: {max_eur_per_day: 5"


def test_every_key(home):
    assert home.policy("""
        tool: issue_refund, when_untrusted: yes, deny: no,
        when: {amount_eur: {above: 100.50, at_most: 900}, invoice_number: {not_one_of: [NO, 012]}},
        requires_approval: yes, approval_reason: Large, approval_adapter: slack,
        approvers: [kim, lee], approvals_needed: 2, approval_expires: 2h, approval_callers: shop,
        allow_channels: [webchat, cli], deny_channels: jarvis,
        allow_callers: [], deny_callers: [guest],
        rate_limit: {max_calls: 5, per_seconds: 60},
        budget: {max_eur_per_day: 500.10, max_eur_per_session: 0, max_tokens_per_session: 9000,
                 per: invoice_number},
        once_per: [invoice_number], redact: [bsn, {pattern: 'EMP-\\d{6}'}], redact_fields: [pin]
    """) == Policy(
        tool="issue_refund",
        when=(
            Condition("amount_eur", "above", 100.5),
            Condition("amount_eur", "at_most", 900),
            Condition("invoice_number", "not_one_of", ["NO", "012"]),
        ),
        when_untrusted=True,
        approval=Approval(True, ("shop",), "Large", ("slack",), ("kim", "lee"), 2, 7200),
        allow_channels=("webchat", "cli"),
        deny_channels=("jarvis",),
        allow_callers=(),
        deny_callers=("guest",),
        rate_limit=RateLimit(5, 60),
        budget=Budget(500_100_000, 0, 9000, "amount_eur", "invoice_number"),
        once_per=("invoice_number",),
        redact=("bsn",),
        redact_patterns=(r"EMP-\d{6}",),
        redact_fields=("pin",),
    )


def test_approval_for_some_callers_only(home):
    approval = home.policy(REFUND + "approval_callers: [shop], approvers: kim").approval
    assert approval == Approval(always=False, callers=("shop",), approvers=("kim",))


def test_a_condition_takes_the_type_of_its_input(home):
    when = "when: {amount_eur: {is: 100.50}, invoice_number: {is: 2231}}, deny: true"
    assert [c.value for c in home.policy(REFUND + when).when] == [100.5, "2231"]


@pytest.mark.parametrize(
    ("rule", "amount"),
    [
        (REFUND + CAP + "}", "amount_eur"),
        (REFUND + CAP + ", amount: none}", None),
        (REFUND + "budget: {max_tokens_per_session: 5}", None),
        ("tool: lookup_invoice, " + CAP + "}", None),
        ("tool: '*', " + CAP + "}", None),
        ("tool: '*', " + CAP + ", amount: amount_eur}", "amount_eur"),
    ],
)
def test_which_euros_a_cap_counts(home, rule, amount):
    assert home.policy(rule).budget.amount == amount


def test_a_cap_on_a_change_with_no_amount_must_say_what_it_counts(home):
    pay = "description: Pay.\ninput: {invoice_number: string, sum: number}\nread_only: false\n"
    pay += "type: fixed\nconfig: {value: ok}\n"
    home.write("tools/issue_refund/tool.yaml", pay)
    assert "'amount: none'" in home.refusal(home.policy, REFUND + CAP + "}")
    assert home.policy(REFUND + CAP + ", amount: sum}").budget.amount == "sum"
    home.write("tools/issue_refund/tool.yaml", pay + "cost_eur: 0.1")
    assert home.policy(REFUND + CAP + "}").budget.amount is None


def test_rules_name_what_the_model_sees(home):
    agent = home.agent("""\
        model: mock/echo
        workspace: true
        adapters: {tools: ["agent:billing_support", {mcp: {name: crm, command: [crm]}}]}
        policies:
          - {tool: "agent:billing_support", deny: true}
          - {tool: ask_billing_support, once_per: message}
          - {tool: crm__delete, when: {anything: {is: 1}}, deny: true}
          - {tool: write_file, when: {path: {ends_with: .csv}}, deny: true}
        """)
    names = ["ask_billing_support", "ask_billing_support", "crm__delete", "write_file"]
    assert [policy.tool for policy in agent.policies] == names


@pytest.mark.parametrize(
    ("rule", "said"),
    [
        (REFUND + "require_approval: true", "Did you mean 'requires_approval'?"),
        (REFUND + "require_approval: true, approvers: [kim]", "Did you mean 'requires_approval'?"),
        (REFUND + "redact: [credit card]", "Did you mean 'creditcard'?"),
        ("tool: issue_refunds, deny: true", "Did you mean 'issue_refund'?"),
        ("tool: write_file, deny: true", "does not have"),
        ("deny: true", "'tool' is missing"),
        ("tool: issue_refund", "does nothing"),
        (REFUND + "when_untrusted: true", "does nothing"),
        (REFUND + "redact: []", "does nothing"),
        (REFUND + "requires_approval: ", "has no value"),
        (REFUND + "deny: true, allow_callers: null", "has no value"),
        (REFUND + "requires_approval: always", "true or false"),
        (REFUND + "approvers: [kim]", "never asks for approval"),
        (REFUND + "requires_approval: true, approvers: kim, approvals_needed: 2", "approvers"),
        (REFUND + "requires_approval: true, approval_adapter: fax", "console, webhook"),
        (REFUND + "requires_approval: true, approval_expires: soon", "7d"),
        (REFUND + "deny: true, when: {amount: {above: 1}}", "Did you mean 'amount_eur'?"),
        ("tool: '*', deny: true, when: {colour: {is: red}}", "No action here has an input"),
        (REFUND + "deny: true, when: {amount_eur: 100}", "{above: 100}"),
        (REFUND + "deny: true, when: {amount_eur: {over: 1}}", "Did you mean 'above'?"),
        (REFUND + "deny: true, when: {amount_eur: {above: .nan}}", "must be a number"),
        (REFUND + "deny: true, when: {amount_eur: {one_of: []}}", "lists nothing"),
        (REFUND + "deny_channels: [jarvs]", "Did you mean 'jarvis'?"),
        (REFUND + "once_per: [invoice]", "no input called 'invoice'"),
        (REFUND + "rate_limit: {max_calls: 5}", "'per_seconds' is missing"),
        (REFUND + "max_eur_per_day: 5", "under 'budget:'"),
        (REFUND + "budget: {}", "sets no cap"),
        (REFUND + "budget: {max_eur_per_day: }", "has no value"),
        (REFUND + "budget: {max_eur_per_day: -5}", "between 0 and"),
        (REFUND + "budget: {max_eur_per_day: €500}", "digits only"),
        (REFUND + "budget: {max_eur_per_day: 1e999}", "must be a number"),
        (REFUND + "budget: {max_eur_per_day: 1.500}", "Write 1500 for thousands"),
        (REFUND + "budget: {max_eur_per_day: 1,500}", "thousands"),
        (REFUND + CAP + ", amount: total}", "no input called 'total'"),
        (REFUND + CAP + ", per: customer}", "no input called 'customer'"),
        (REFUND + CAP + ", amount: none, per: invoice_number}", "no amount is counted"),
        (REFUND + "redact: [{pattern: '(a'}]", "cannot be used"),
        (REFUND + "redact: [{pattern: 'a*'}]", "where there is no text"),
        (REFUND + "redact: [{pattern: '(?<=EMP-)[0-9]+'}]", "looks ahead or behind"),
    ],
)
def test_an_agent_never_runs_with_a_rule_that_is_in_doubt(home, rule, said):
    refusal = home.refusal(home.policy, rule)
    assert refusal.startswith("agents/x.yaml:3: ")
    assert said in refusal


def test_a_second_policies_block_is_refused(home):
    refusal = home.refusal(
        home.agent,
        """\
        model: mock/echo
        adapters: {tools: [issue_refund]}
        policies:
          - {tool: issue_refund, requires_approval: true}
        policies:
          - {tool: "*", redact: [iban]}
        """,
    )
    assert refusal.startswith("agents/x.yaml:5: 'policies' is here twice; the first is on line 3.")


def test_names_with_commas_and_no_brackets_are_not_one_name(home):
    content = "model: mock/echo\npolicies:\n- tool: '*'\n  deny_callers: kim, lee\n"
    assert "[first, second]" in home.refusal(home.agent, content)


def test_a_rule_that_is_switched_off_only_warns(home):
    assert home.policy(REFUND + "requires_approval: false") == Policy("issue_refund")
    assert [p.warning for p in home.catalogue.check()] == [True]
