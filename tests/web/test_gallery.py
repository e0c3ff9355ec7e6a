"""The gallery on the New agent page, and a blank workflow."""

import pytest

from heddled.authoring.checks import every_problem
from heddled.definitions.home import Home
from heddled.web import gallery
from tests.support.browser import Forms, words

REPLIES = {
    "invoice_inbox": "Paid €480 to Example Paper for invoice INV-2041.",
    "weekly_report": "The report is ready: weekly-report.docx.",
    "draft_and_review": "What now?\n\nKind regards",
    "front_desk": "Choose Forgot password",
}


@pytest.fixture
def forms(heddled):
    return Forms(heddled).sign_in()


def add(forms, name, **fields):
    return forms.submit("/agents/new", "/gallery", example=name, **fields)


@pytest.mark.parametrize("name", gallery.SHOWN)
def test_each_runs_on_the_stand_in_and_its_tests_pass(heddled, forms, owner, name):
    landed = add(forms, name)
    assert landed.url.path == f"/agents/{name}/try"
    assert every_problem(Home(heddled.root), heddled.services.catalogue) == []
    answer = heddled.api.ask(landed.url.params["text"], name)
    waiting = heddled.api.approvals()
    assert len(waiting) == (name == "invoice_inbox")
    for approval in waiting:
        heddled.person("mia", "member").decide(approval).raise_for_status()
    assert REPLIES[name] in heddled.api.finished(answer)["reply"]
    assert {result.summary for result in owner.run(name)} == {""}
    assert "You have this one" in words(forms.get("/agents/new"))


def test_nothing_is_replaced_and_a_model_can_be_chosen(heddled, forms, owner):
    heddled.agent("reception", description="Mine.")
    refused = add(forms, "front_desk")
    assert "A different assistant called 'reception' is here already" in words(refused)
    assert [path.name for path in heddled.root.glob("[at]*/*")] == ["reception.yaml"]
    assert add(forms, "../starter").status_code == 404

    for _ in range(2):  # a second click changes nothing
        add(forms, "draft_and_review", thinks_with="scripted/real")
    version = heddled.services.catalogue.version("draft_and_review")
    assert {each.model for each in version.others} == {"scripted/real"}
    assert owner.failure("draft_and_review") is None


def test_the_invoice_inbox_goes_beside_the_owners_own_payments(heddled, forms):
    for name in ("pay_invoice", "find_supplier"):
        heddled.tool(name, type="text", config={"text": "Mine."})
    assert add(forms, "invoice_inbox").url.path == "/agents/invoice_inbox/try"


def test_a_blank_workflow(heddled, forms):
    made = forms.submit("/workflows/new", name="Order intake", asks="")
    assert made.url.path.startswith("/agents/order_intake")
    assert "placeholder" in heddled.api.ask("Write a poem", "order_intake")["reply"]
    again = forms.submit("/workflows/new", name="Order intake", asks="")
    assert again.status_code == 409
    assert 'value="Order intake"' in again.text
