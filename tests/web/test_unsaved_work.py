"""A change that cannot be made says why, and loses nobody's work."""

import re

import pytest

from heddled.authoring.author import TERMINAL
from heddled.turns.inbox import Incoming
from tests.support.browser import Forms, words
from tests.support.filled_form import FilledForm

REFUND = "Refund €200 for invoice F-2231"
TYPED = "An <hour> of work"
FORMS = [
    ("agent", "billing_support", "instructions", "instructions"),
    ("agent", "billing_support", "raw", "file:agents/billing_support.md"),
    ("tool", "issue_refund", "", "description"),
]


@pytest.fixture
def forms(heddled):
    heddled.take_starter()
    return Forms(heddled).sign_in()


def form_at(forms, path, action=None):
    return FilledForm(forms, forms.get(path.rstrip("/")), action)


@pytest.mark.parametrize(("kind", "name", "tab", "field"), FORMS)
def test_what_was_typed_is_shown_after_a_rename(heddled, forms, kind, name, tab, field):
    form = form_at(forms, f"/{kind}s/{name}/{tab}")
    heddled.run(heddled.services.author.rename(TERMINAL, kind, name, "other"))
    refused = form.send(**{field: TYPED})
    assert refused.status_code == 404
    assert TYPED in words(refused)
    assert form["csrf"] not in refused.text


def test_what_was_typed_is_shown_after_signing_out_and_after_signing_in_again(forms):
    form = form_at(forms, "/tools/issue_refund")
    forms.submit("/agents", "/logout")
    refused = form.send(description=TYPED)
    assert (refused.status_code, TYPED in words(refused)) == (401, True)
    assert 'href="/login?next=%2Ftools%2Fissue_refund"' in refused.text
    forms.sign_in()
    refused = form.send(description=TYPED)
    assert (refused.status_code, TYPED in words(refused)) == (403, True)


def test_neither_a_secret_nor_another_sites_words_are_shown(heddled, forms):
    forms.submit("/agents", "/logout")
    secret = forms.http.post("/settings/secrets", data={"value": TYPED})
    foreign = heddled.client().post("/tools/issue_refund", data={"description": TYPED})
    assert secret.headers["location"] == foreign.headers["location"] == "/login"


def test_a_list_that_two_people_changed_is_not_said_to_keep_both(forms):
    form_at(forms, "/tools/new/lookup").send(name="mine", rows="id,name\n1,Ann\n")
    mine, other, theirs = (form_at(forms, "/tools/mine") for _ in range(3))
    theirs.send(rows="id,name\n1,Ann\n2,Bo\n")
    refused = words(mine.send(rows="id,name\n1,Ann\n3,Cy\n"))
    assert "Their list id,name 1,Ann 2,Bo" in refused
    assert "Replace theirs with mine" in refused
    assert "your changes on top" not in refused
    assert "Replace theirs" not in words(other.send(description="Mine."))
    assert "2,Bo" in form_at(forms, "/tools/mine")["rows"]


def test_a_real_request_holds_up_a_rename_with_a_link(heddled, forms):
    waiting = heddled.api.ask(REFUND, "billing_support")
    refused = form_at(forms, "/tools/issue_refund", "/tools/issue_refund/rename").send(to="pay")
    assert refused.status_code == 409
    assert "Issue refund cannot be renamed yet, because Billing support" in words(refused)
    assert f'href="/activity/{waiting["session_id"]}"' in refused.text


def test_a_practice_request_is_stopped_by_a_rename(heddled, forms):
    incoming = Incoming("billing_support", REFUND, "webchat", "owner", practice=True)
    turn = heddled.run(heddled.services.inbox.accept(incoming))
    heddled.api.wait_for(turn.session_id, "approval.requested")
    renamed = form_at(forms, "/tools/issue_refund", "/tools/issue_refund/rename").send(to="pay")
    assert renamed.url.path == "/tools/pay"
    stopped = heddled.api.finished({"session_id": turn.session_id, "turn_id": turn.id})
    assert stopped["error"] == "Stopped by owner."


def test_a_missing_secret_is_linked_to_and_no_next_step_is_urged(heddled, forms, far):
    config = {"url": far.url, "headers": {"X-Key": "{{secret.shop_key}}"}}
    heddled.tool("mine", type="http", config=config)
    failed = form_at(forms, "/tools/mine/test").send()
    outcome = failed.text.partition('id="outcome"')[2]
    assert "The secret 'shop_key' is not set." in words(failed)
    assert 'href="/settings/secrets?name=shop_key"' in outcome
    assert "heddled secret" not in outcome
    assert "put it to work" not in outcome


@pytest.mark.parametrize("path", ["/tools/issue_refund", "/agents/billing_support/rules"])
def test_clone_rename_and_delete_are_at_the_top_of_the_page(forms, path):
    top = re.search(r'(?s)<header class="masthead">.*?</header>', forms.get(path).text)[0]
    assert re.findall(r'class="dialog" id="(\w+)"', top) == ["clone", "rename", "delete"]
