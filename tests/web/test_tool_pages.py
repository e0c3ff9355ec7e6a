"""Listing, making and testing actions."""

import io

import openpyxl
import pytest
import yaml

from tests.support.browser import Forms, words
from tests.support.filled_form import FilledForm
from tests.support.heddled import Heddled

INVOICES = "Invoice no\tCustomer\tStatus\nF-1\tBakery, The\tpaid\nF-2\tCycles\tunpaid\n"


@pytest.fixture
def heddled(tmp_path):
    with Heddled(tmp_path, worker=False) as heddled:
        yield heddled


@pytest.fixture
def forms(heddled):
    return Forms(heddled).sign_in()


def signed_in_as(heddled, role):
    heddled.person(role, role)
    return Forms(heddled).sign_in(role)


def form_at(forms, path):
    return FilledForm(forms, forms.get(path))


def make(forms, kind, name="Mine", **typed):
    return form_at(forms, f"/tools/new/{kind}").send(name=name, description="Does it.", **typed)


def run(forms, name="mine", **inputs):
    typed = {f"input-{key}": value for key, value in inputs.items()}
    return words(form_at(forms, f"/tools/{name}/test").send(**typed))


def manifest(heddled, name="mine"):
    return yaml.safe_load((heddled.root / "tools" / name / "tool.yaml").read_text())


def test_the_empty_list_offers_every_kind(forms):
    said = words(forms.get("/tools"))
    assert "No actions yet" in said
    for task in ("Look something up", "Call an API", "Send an email", "Write it in Python"):
        assert task in said


def test_the_list_shows_users_errors_and_missing_secrets(heddled, forms):
    headers = {"Authorization": "Bearer {{secret.shop_key}}"}
    heddled.tool("ask", type="http", config={"url": "https://example.com", "headers": headers})
    heddled.tool("bent", type="fixd")
    heddled.agent(tools=["ask", "bent"])
    page = forms.get("/tools")
    assert "Calls an API" in words(page)
    assert "Did you mean 'fixed'?" in words(page)
    assert words(page).count("Helper") == 2
    assert 'href="/settings/secrets?name=shop_key"' in page.text
    heddled.secret("shop_key", "a long enough value")
    assert "shop_key" not in words(forms.get("/tools"))
    assert forms.get("/tools/bent").url.path == "/tools/bent/raw"


def test_a_name_in_words_and_braces_are_all_that_a_sentence_needs(heddled, forms):
    made = make(forms, "text", "Issue refund", text="Paid {amount_eur} to {customer}.")
    assert made.url.path == "/tools/issue_refund/test"
    assert 'href="/agents/new?tool=issue_refund"' in made.text
    inputs = manifest(heddled, "issue_refund")["input"]
    assert inputs == {"amount_eur": "number", "customer": "string"}
    assert "Paid 12.5 to <b>." in run(forms, "issue_refund", amount_eur="12,50", customer="<b>")
    assert "Fill this in first." in run(forms, "issue_refund", amount_eur="1")


def test_a_pasted_list_is_previewed_and_searched_by_the_chosen_column(heddled, forms):
    previewed = make(forms, "lookup", rows=INVOICES, only="preview")
    assert "F-1 Bakery, The paid" in words(previewed)
    assert not (heddled.root / "tools/mine").exists()
    FilledForm(forms, previewed).send(column="Customer")
    assert "Found it" in run(forms, customer="bakery, the")
    assert "Invoice no F-2 Customer Cycles Status unpaid" in run(forms, customer="Cycles")
    assert "Close to it Cycles" in run(forms, customer="Cycle")


def test_a_lookup_can_name_its_input_and_describes_itself(heddled, forms):
    form_at(forms, "/tools/new/lookup").send(name="Mine", rows=INVOICES, key="Invoice number")
    assert "by its Invoice no, and gives its Customer and Status" in words(forms.get("/tools"))
    assert "Found it" in run(forms, invoice_number="F-1")


def test_an_uploaded_workbook_survives_a_refused_save(forms):
    book, saved = openpyxl.Workbook(), io.BytesIO()
    for row in (["Price list"], [], ["SKU", "Price"], ["A-1", 9.5], ["007", 3]):
        book.active.append(row)
    book.save(saved)
    refused = make(forms, "lookup", "", upload=("prices.xlsx", saved.getvalue()))
    assert "Give the action a name first." in words(refused)
    FilledForm(forms, refused).send(name="mine")
    assert "SKU 007 Price 3" in run(forms, sku="007")


def test_a_request_is_sent_as_typed_and_the_test_says_that_it_is_real(heddled, forms, far):
    heddled.secret("shop_key", "a long enough value")
    made = make(
        forms,
        "http",
        method="POST",
        url=far.url + "/refunds/{invoice}",
        headers="X-Key: {{secret.shop_key}}",
        body='{"sum": {amount}, "note": "for {invoice}"}',
    )
    assert "This is the real thing" in words(made)
    assert "looks like a key" not in words(made)
    assert "It worked" in run(forms, invoice="F-1", amount="40")
    assert [request.json for request in far.requests] == [{"sum": 40, "note": "for F-1"}]


@pytest.mark.parametrize(
    "typed",
    [
        {"url": "https://example.com/a?api_key=abcdef0123456789"},
        {"url": "https://example.com", "headers": "Authorization: Bearer abcdef0123456789"},
        {"url": "https://me:hunter2@example.com"},
    ],
)
def test_a_key_typed_into_a_request_is_warned_of(forms, typed):
    assert "That looks like a key" in words(make(forms, "webhook", **typed))


def test_an_email_says_that_it_has_no_mail_server(heddled, forms):
    made = make(forms, "email", to="a@example.com", subject="About {order}", body="{question}")
    assert 'href="/settings/mail"' in made.text
    assert list(manifest(heddled)["input"]) == ["order", "question"]


@pytest.mark.parametrize(
    ("typed", "value"),
    [("9 to 5", "9 to 5"), ("1.50", "1.50"), ("42", 42), ('{"open": true}', {"open": True})],
)
def test_a_fixed_answer_is_words_or_json(heddled, forms, typed, value):
    make(forms, "fixed", value=typed)
    assert heddled.services.catalogue.tool("mine").config.value == value


def test_python_left_empty_runs_with_its_inputs(forms):
    rows = {"input_name": ["Order number", "note"], "input_type": ["integer", "string"]}
    made = make(forms, "python", **rows, input_need=["", "optional"])
    assert "secret" not in words(made)
    said = run(forms, order_number="7")
    assert "Received › Order number 7" in said
    assert "Its log mine ran" in said


@pytest.mark.parametrize(
    ("kind", "typed", "cause"),
    [
        ("python", {"code": "def handle(args, ctx)\n    pass"}, "handler.py, line 1"),
        ("python", {"code": "def other(): pass"}, "handle"),
        ("http", {"url": "example.com/a"}, "must be a web address"),
        ("http", {"url": "https://example.com", "headers": "oops"}, "a name, a colon and a value"),
        ("webhook", {"url": "https://example.com", "payload": '{"a": 1'}, "not valid JSON"),
        ("text", {"text": "Hello", "cost_eur": "free"}, "This is not a number"),
        ("fixed", {"value": " "}, "“Answer” is empty"),
        ("lookup", {"rows": "Invoice, Status"}, "only one row"),
        ("lookup", {"rows": ""}, "There is no list"),
    ],
)
def test_a_refused_save_names_the_cause_and_keeps_the_text(heddled, forms, kind, typed, cause):
    refused = make(forms, kind, **typed)
    assert refused.status_code in (400, 409)
    assert cause in words(refused)
    kept = FilledForm(forms, refused)
    assert {name: kept[name] for name in [*typed, "name"]} == {**typed, "name": "Mine"}
    assert not (heddled.root / "tools/mine").exists()


def test_a_name_that_is_taken_is_not_written_over(heddled, forms):
    make(forms, "fixed", value="first")
    assert "already an action called 'mine'" in words(make(forms, "fixed", value="second"))
    assert manifest(heddled)["config"] == {"value": "first"}


def test_an_action_may_be_called_new(heddled, forms):
    assert make(forms, "fixed", "New", value="first").url.path == "/tools/new/test"
    assert 'href="/tools/new/edit"' in forms.get("/tools").text
    form_at(forms, "/tools/new/edit").send(value="second")
    assert "Result second" in run(forms, "new")
    assert "value: second" in form_at(forms, "/tools/new/raw")["file:tools/new/tool.yaml"]


def test_a_member_is_told_about_code_up_front_and_can_save_none(heddled, forms):
    make(forms, "python")
    code = (heddled.root / "tools/mine/handler.py").read_bytes()
    member = signed_in_as(heddled, "member")
    assert "Only admins may save code" in words(member.get("/tools/new/python"))
    assert member.submit("/tools", "/tools/new/python", name="theirs").status_code == 403
    typed = {"file:tools/mine/handler.py": "def handle(args, ctx):\n    return 1\n"}
    assert form_at(member, "/tools/mine/raw").send(**typed).status_code == 403
    assert "Saved." in words(form_at(member, "/tools/mine").send(description="Theirs."))
    assert (heddled.root / "tools/mine/handler.py").read_bytes() == code
    heddled.set("members_write_code", "yes")
    assert make(member, "python", "theirs").url.path == "/tools/theirs/test"


def test_a_viewer_looks_and_has_no_controls(heddled, forms):
    make(forms, "text", text="Hello {name}")
    heddled.agent(tools=["mine"], policies=[{"tool": "mine", "requires_approval": True}])
    viewer = signed_in_as(heddled, "viewer")
    for path in ("/tools", "/tools/mine", "/tools/mine/raw", "/tools/mine/used-by"):
        main = viewer.get(path).raise_for_status().text.partition("<main")[2]
        assert 'class="button' not in main, path
    assert "approval" in words(viewer.get("/tools/mine/used-by")).partition("Helper")[2]
    assert form_at(viewer, "/tools/mine").send(text="Bye").status_code == 403


def test_clone_rename_and_delete(heddled, forms):
    make(forms, "lookup", rows=INVOICES)
    heddled.agent(tools=["mine"])

    def press(name, verb, **typed):
        return FilledForm(forms, forms.get(f"/tools/{name}"), f"/tools/{name}/{verb}").send(**typed)

    assert press("mine", "clone").url.path == "/tools/mine_copy"
    assert "Found it" in run(forms, "mine_copy", invoice_no="F-1")
    refused = press("mine", "rename", to="Mine copy")
    assert "already an action" in words(refused)
    assert FilledForm(forms, refused).send(to="Find invoice").url.path == "/tools/find_invoice"
    assert heddled.services.catalogue.version("helper").agent.tools == ("find_invoice",)

    assert "taken away from Helper" in words(forms.get("/tools/find_invoice"))
    assert "now used by Helper" in words(press("find_invoice", "delete", used_by=[]))
    assert "Deleted Find invoice." in words(press("find_invoice", "delete"))
    assert heddled.services.catalogue.version("helper").agent.tools == ()
    assert forms.get("/tools/find_invoice").status_code == 404
