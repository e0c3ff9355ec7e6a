import re

import pytest
import yaml

from heddled.definitions.policy_entries import CHANNELS, KEYS
from tests.support.browser import Forms, words
from tests.support.filled_form import FilledForm, changed_lines
from tests.support.kit import MODEL, order, pay, payments, ruled
from tests.support.model_server import Use

RULES = "/agents/helper/rules"
# What is filled in, and the entry that it must write.
BUILT = [
    ({"ask": "yes"}, {"requires_approval": True}),
    (
        {
            "ask": "yes",
            "approval_callers": "owner",
            "approval_reason": "Look: twice",
            "approvers": ["owner", "anna"],
            "approvals_needed": "2",
            "expires": "12",
            "expires_unit": "h",
            "approval_adapter": ["email", "console"],
        },
        {
            "approval_callers": ["owner"],
            "approval_reason": "Look: twice",
            "approvers": ["anna", "owner"],
            "approvals_needed": 2,
            "approval_expires": "12h",
            "approval_adapter": ["console", "email"],
        },
    ),
    (
        {
            "deny": "yes",
            "when_untrusted": "yes",
            "when_input": ["amount_eur", "invoice", "invoice", ""],
            "when_operator": ["above", "one_of", "is_not", "above"],
            "when_value": ["€1.250,50", "F-1, 007", "12", ""],
        },
        {
            "deny": True,
            "when_untrusted": True,
            "when": {
                "amount_eur": {"above": 1250.5},
                "invoice": {"one_of": ["F-1", "007"], "is_not": "12"},
            },
        },
    ),
    (
        {"capped": "yes", "per_day": "500", "per_session": "0", "per": "invoice"},
        {"budget": {"max_eur_per_day": 500, "max_eur_per_session": 0, "per": "invoice"}},
    ),
    (
        {"capped": "yes", "per_day": "2,50", "tokens": "9000", "amount": "none"},
        {"budget": {"max_eur_per_day": 2.5, "max_tokens_per_session": 9000, "amount": "none"}},
    ),
    (
        {"max_calls": "5", "window": "2", "window_unit": "h", "once_per": "invoice"},
        {"rate_limit": {"max_calls": 5, "per_seconds": 7200}, "once_per": ["invoice"]},
    ),
    (
        {"hides": "yes", "patterns": r"EMP-\d{6}", "redact_fields": "invoice, salary"},
        {
            "redact": ["creditcard", "iban", {"pattern": r"EMP-\d{6}"}],
            "redact_fields": ["invoice", "salary"],
        },
    ),
    (
        lists := {
            "allow_channels": ["chat", "webchat"],
            "deny_channels": ["jarvis"],
            "allow_callers": ["owner"],
            "deny_callers": ["someone-who-left"],
        },
        lists,
    ),
]


@pytest.fixture
def forms(heddled):
    return Forms(heddled).sign_in()


@pytest.fixture
def file(heddled, far):
    ruled(heddled, far)
    return heddled.root / "agents/helper.yaml"


def entries(file):
    return yaml.safe_load(file.read_text())["policies"]


def new_rule(forms):
    return FilledForm(forms, forms.get(f"{RULES}/new"))


def editing(forms, index=0):
    links = re.findall(rf'href="({RULES}/[0-9a-f]+)"', forms.get(RULES).text)
    return FilledForm(forms, forms.get(links[index]))


def what_if(forms, amount, **typed):
    filled = {"input-invoice": "F-1", "input-amount_eur": amount, **typed}
    return words(FilledForm(forms, forms.get(RULES), "/agents/helper/what-if").send(**filled))


def test_the_examples_cover_every_key():
    assert {"tool", *(key for _, entry in BUILT for key in entry)} == set(KEYS)


@pytest.mark.parametrize(("typed", "entry"), BUILT)
def test_the_builder_writes_a_rule_and_opens_it_again_unchanged(forms, file, typed, entry):
    assert "Saved." in words(new_rule(forms).send(do="save", **typed))
    assert entries(file) == [{"tool": "pay", **entry}]
    before = file.read_bytes()
    assert "Nothing had changed" in words(editing(forms).send(do="save"))
    assert file.read_bytes() == before


def test_one_changed_field_of_a_rule_is_one_changed_line(forms, file):
    rule = "policies:\n- tool: pay\n  requires_approval: yes\n  redact: iban\n  budget:\n"
    text = file.read_text().replace("policies: []\n", "")
    file.write_text(f"{text}{rule}    max_eur_per_day: 500.00  # agreed in May\n")
    before = file.read_bytes()
    editing(forms).send(do="save", per_day="750")
    assert changed_lines(before, file.read_bytes()) == [
        "-     max_eur_per_day: 500.00  # agreed in May",
        "+     max_eur_per_day: 750  # agreed in May",
    ]


def test_a_cap_counts_what_the_form_showed_after_its_action_is_changed(heddled, far, forms, file):
    ruled(heddled, far, {"tool": "look", "budget": {"max_eur_per_day": 5, "amount": "none"}})
    editing(forms).send(do="save", tool="pay", amount="amount_eur")
    assert entries(file) == [{"tool": "pay", "budget": {"max_eur_per_day": 5}}]


@pytest.mark.parametrize(
    ("typed", "cause"),
    [
        ({}, "Choose what this rule should do"),
        ({"capped": "yes", "per_day": "1.500"}, "can be read in two ways"),
        ({"ask": "yes", "capped": "yes"}, "Fill in an amount"),
        ({"ask": "yes", "when_value": "100"}, "Choose the input"),
        ({"ask": "yes", "approvers": "owner", "approvals_needed": "2"}, "more than there are"),
        ({"hides": "yes", "patterns": "(open"}, "cannot be used"),
    ],
)
def test_a_refused_rule_names_its_cause_and_is_kept(forms, file, typed, cause):
    refused = new_rule(forms).send(do="save", **typed)
    assert (refused.status_code, entries(file)) == (400, [])
    assert cause in words(refused)
    assert all(FilledForm(forms, refused).fields[k][0] == v for k, v in typed.items())


def test_saving_twice_adds_one_rule(forms, file):
    form = new_rule(forms)
    form.send(do="save", ask="yes"), form.send(do="save", ask="yes")
    assert len(entries(file)) == 1


@pytest.mark.parametrize(
    "rule", [{"allow_callers": []}, {"deny": True, "when": {"invoice": {"one_of": ["a, b"]}}}]
)
def test_a_rule_that_the_builder_would_spoil_is_read_only(heddled, far, forms, rule):
    ruled(heddled, far, rule)
    assert "The builder cannot show all of this rule" in words(forms.get(RULES))
    assert "Edit rule" not in words(forms.get(RULES))


def test_a_rule_is_followed_when_another_is_put_before_it(heddled, far, forms, file):
    ruled(heddled, far, {"budget": {"max_eur_per_day": 5}})
    mine = editing(forms)
    ruled(heddled, far, {"deny": True}, {"budget": {"max_eur_per_day": 5}})
    previewed = FilledForm(forms, mine.send(per_day="9"))
    conflict = previewed.send(do="save")
    assert conflict.status_code == 409
    FilledForm(forms, conflict).send(do="save")
    assert [each.get("budget") for each in entries(file)] == [None, {"max_eur_per_day": 9}]


def test_a_rule_that_was_changed_meanwhile_is_never_written_over(heddled, far, forms, file):
    ruled(heddled, far, {"budget": {"max_eur_per_day": 5}})
    mine, removing = editing(forms), FilledForm(forms, forms.get(RULES))
    ruled(heddled, far, {"deny": True})
    conflict = mine.send(do="save", per_day="9")
    assert (conflict.status_code, removing.send().status_code) == (409, 409)
    assert FilledForm(forms, conflict, f"{RULES}/new").fields["per_day"] == ["9"]
    assert entries(file) == [{"tool": "pay", "deny": True}]
    FilledForm(forms, forms.get(RULES)).send()
    assert not entries(file)


def test_a_preview_lists_what_would_have_been_stopped_and_saves_nothing(heddled, forms, file):
    sessions = [heddled.api.ask(order(pay(amount)))["session_id"] for amount in (50, 150, 250)]
    when = {"when_input": "amount_eur", "when_value": "100"}
    shown = new_rule(forms).send(ask="yes", **when)
    assert "would have stopped these 2 of 3 calls" in words(shown)
    assert re.findall(r'href="/activity/(\w+)"', shown.text) == sessions[:0:-1]
    assert entries(file) == []


def test_what_would_happen_agrees_with_the_rules_and_touches_nothing(heddled, far, forms):
    asking = {"requires_approval": True, "when": {"amount_eur": {"above": 100}}}
    ruled(heddled, far, asking, {"budget": {"max_eur_per_day": 300}}, {"deny_channels": ["chat"]})
    heddled.api.ask(order(pay(90)))
    assert "It would run" in what_if(forms, "100")
    assert "waits for approval when the amount is above €100. Today €90.00 of" in what_if(
        forms, "210"
    )
    assert "refused Daily budget would be exceeded: €90.00 of €300.00" in what_if(forms, "210,01")
    assert "It would be refused A rule does not allow" in what_if(forms, "1", channel="chat")
    assert "This is not a number" in what_if(forms, "lots")
    assert "The action needs this" in what_if(forms, "")
    assert (len(payments(far)), heddled.api.approvals()) == (1, [])
    assert len(heddled.api.get("/api/sessions").json()) == 1


def refunding(heddled, inputs, **keys):
    config = {"method": "POST", "url": "https://example.com"}
    heddled.tool("pay", type="http", input=inputs, config=config, **keys)


def test_a_cap_does_not_keep_counting_running_costs_after_its_action_is_changed(forms, file):
    first = FilledForm(forms, forms.get(f"{RULES}/new?tool=look"))
    typed = {"tool": "pay", "ask": [], "capped": "yes", "per_day": "500", "per": "id"}
    assert first["amount"] == "none"
    unseen = first.send(do="save", **typed)
    assert (unseen.status_code, entries(file)) == (400, [])
    assert FilledForm(forms, unseen)["amount"] == "amount_eur"
    FilledForm(forms, first.send(**typed)).send(do="save")
    assert entries(file) == [{"tool": "pay", "budget": {"max_eur_per_day": 500}}]


@pytest.mark.parametrize("keys", [{}, {"cost_eur": 0.1}])
def test_a_cap_counts_the_only_number_input(heddled, forms, file, keys):
    refunding(heddled, {"invoice": "string", "total": "number"}, **keys)
    new_rule(forms).send(do="save", capped="yes", per_day="5")
    assert entries(file)[0]["budget"] == {"max_eur_per_day": 5, "amount": "total"}


@pytest.mark.parametrize("inputs", [{"total": "number", "count": "integer"}, {"total": "string"}])
def test_a_cap_is_unfinished_until_what_it_counts_is_chosen(heddled, forms, file, inputs):
    refunding(heddled, inputs, cost_eur=0.1)
    refused = new_rule(forms).send(do="save", capped="yes", per_day="5")
    assert (refused.status_code, entries(file)) == (400, [])
    assert "Counting Choose…" in words(refused)
    FilledForm(forms, refused).send(do="save", amount="total")
    assert entries(file)[0]["budget"]["amount"] == "total"


def test_euros_added_to_a_cap_on_tokens_count_the_money(heddled, far, forms, file):
    ruled(heddled, far, {"budget": {"max_tokens_per_session": 9}})
    editing(forms).send(do="save", per_day="5")
    assert entries(file)[0]["budget"] == {"max_tokens_per_session": 9, "max_eur_per_day": 5}


def test_a_suspended_only_approver_is_warned_of(heddled, forms, file):
    heddled.person("anna", "member")
    heddled.run(heddled.services.accounts.suspend("anna"))
    warning = "anna is suspended, so nobody can approve this"
    assert warning not in words(new_rule(forms).send(ask="yes", approvers=["anna", "owner"]))
    assert warning in words(new_rule(forms).send(ask="yes", approvers="anna"))
    assert warning in words(new_rule(forms).send(do="save", ask="yes", approvers="anna"))


def test_a_cap_that_a_condition_for_asking_would_weaken_is_warned_of(forms, file):
    typed = {"ask": "yes", "capped": "yes", "per_day": "500"}
    above = {"when_input": "amount_eur", "when_value": "100"}
    warning = "put them in a second rule with no condition"
    assert warning not in words(new_rule(forms).send(**typed))
    assert warning in words(new_rule(forms).send(**typed, **above))


def test_a_condition_takes_a_euro_sign_whatever_the_input_is_called(heddled, forms, file):
    refunding(heddled, {"total": "number"})
    typed = {"tool": "pay", "ask": "yes", "when_input": "total", "when_value": "€100"}
    assert "when the total is above 100" in words(new_rule(forms).send(**typed))


def test_every_channel_is_offered(forms, file):
    offered = re.findall(r'name="deny_channels" value="(\w+)"', forms.get(f"{RULES}/new").text)
    assert offered == list(CHANNELS)
    assert {"mcp", "schedule", "poll", "jarvis"} <= set(offered)


@pytest.mark.parametrize(
    ("page", "action", "typed"),
    [("/agents/helper/actions", None, {"remove": "pay"}), ("/tools/pay", "/tools/pay/delete", {})],
)
def test_rules_for_the_whole_assistant_outlive_their_action(
    heddled, far, forms, file, page, action, typed
):
    ruled(
        heddled,
        far,
        {"budget": {"max_eur_per_day": 500}},
        {"requires_approval": True, "redact": ["iban"], "redact_fields": ["invoice"]},
        {"budget": {"max_eur_per_day": 5, "amount": "none"}, "when": {"invoice": {"is": "F-1"}}},
        {"budget": {"max_eur_per_session": 50, "per": "invoice", "max_tokens_per_session": 9}},
    )
    asked = forms.get(page)
    going, _, staying = words(asked).partition("These rules go with it")[2].partition("These stay")
    assert all(text in going for text in ("€500 a day", "waits for approval", "the invoice of"))
    assert all(text in staying and text not in going for text in ("IBANs", "€5 a day", "9 tokens"))
    FilledForm(forms, asked, action).send(**typed).raise_for_status()
    assert entries(file) == [
        {"tool": "*", "redact": ["iban"]},
        {"tool": "*", "budget": {"max_eur_per_day": 5, "amount": "none"}},
        {"tool": "*", "budget": {"max_tokens_per_session": 9}},
    ]


def test_an_input_that_a_cap_counts_is_money_whatever_its_name(heddled, model, forms):
    heddled.tool("pay", type="text", input={"amount": "number"}, config={"text": "Paid."})
    asks = {"tool": "pay", "requires_approval": True, "when": {"amount": {"above": 100}}}
    cap = {"tool": "pay", "budget": {"max_eur_per_day": 500, "amount": "amount"}}
    heddled.agent(model=MODEL, tools=["pay"], policies=[asks, cap])
    assert "when the amount is above €100." in words(forms.get(RULES))

    model.script(Use(("pay", {"amount": 85})), Use(("pay", {"amount": 240})))
    told = words(forms.get(f"/activity/{heddled.api.ask('Pay both.')['session_id']}"))
    assert all(text in told for text in ("Amount €85.00", "Amount €240.00", "is above €100."))
