"""An action's form and Raw file tab change only what the person changed."""

import difflib

import pytest

from tests.support.browser import Forms, words
from tests.support.filled_form import FilledForm
from tests.support.heddled import Heddled

REQUEST = """\
# Ours.
description: 'Pays an invoice.'   # keep it short
name: mine
timeout_s: 1.1250
input: {invoice: string, "note?": string, sum: number}
type: http
config:
    url: "https://example.com/pay/{invoice}"
    method: post
    query: {dry: "no"}
    headers:
        X-Key: '{{secret.key}}'  # from finance
        Accept: text/plain
    body: {sum: "{sum}", since: 2027-01-08, code: 007}
"""
TABLE = """\
name: mine
description: Finds an invoice.
input:
  invoice: string
type: lookup
config:
  table:
    F-1: {customer: "Bakery, The", amount_eur: 120, code: "007"}  # late
    F-2: {customer: Cycles, amount_eur: 89.50}
"""
PLAIN_TABLE = "input: {code: string}\ntype: lookup\nconfig:\n  table: {1: one, NO: Norway}\n"
MAIL = """\
input: {order: string}
type: email
config:
  to: [a@example.com, b@example.com]
  subject: >
    About {order}
  body: |

    Hello,
      {order}
"""
FIXED = '{"type": "fixed", "cost_eur": 0.002, "config": {"value": "42"}}'


@pytest.fixture(scope="module")
def heddled(tmp_path_factory):
    with Heddled(tmp_path_factory.mktemp("home"), worker=False) as heddled:
        yield heddled


@pytest.fixture(scope="module")
def forms(heddled):
    return Forms(heddled).sign_in()


@pytest.fixture
def file(heddled):
    path = heddled.root / "tools/mine/tool.yaml"
    path.parent.mkdir(exist_ok=True)
    for left in path.parent.iterdir():
        left.unlink()
    return path


def opened(forms, file, text, tab=""):
    file.write_bytes(text.encode())
    return FilledForm(forms, forms.get(f"/tools/mine{tab}"))


def changes(before, file):
    lines = difflib.ndiff(before.splitlines(True), file.read_bytes().decode().splitlines(True))
    return [line.rstrip("\n") for line in lines if line[0] in "+-"]


@pytest.mark.parametrize("end", ["\n", "\r\n"])
@pytest.mark.parametrize("tab", ["", "/raw"])
@pytest.mark.parametrize("text", [REQUEST, TABLE, PLAIN_TABLE, MAIL, FIXED])
def test_an_untouched_form_saves_no_byte(forms, file, text, tab, end):
    text = text.replace("\n", end)
    assert "Nothing had changed." in words(opened(forms, file, text, tab).send())
    assert file.read_bytes() == text.encode()


@pytest.mark.parametrize(
    ("typed", "old", "new"),
    [
        ({"description": "Pays."}, "'Pays an invoice.'", "'Pays.'"),
        ({"url": "https://example.org/{invoice}"}, ".com/pay/", ".org/"),
        ({"method": "PUT"}, "post", "PUT"),
        ({"timeout_s": "5"}, "1.1250", "5"),
        ({"headers": "X-Key: {{secret.key}}\nAccept: text/csv"}, "text/plain", "text/csv"),
        ({"headers": "X-Key: {{secret.key}}"}, "        Accept: text/plain\r\n", ""),
        ({"untrusted": "yes"}, "007}\r\n", "007}\r\nuntrusted: true\r\n"),
    ],
)
def test_one_changed_field_is_one_changed_line(forms, file, typed, old, new):
    text = REQUEST.replace("\n", "\r\n")
    opened(forms, file, text).send(**typed).raise_for_status()
    assert file.read_bytes().decode() == text.replace(old, new)


def test_inputs_are_added_changed_and_removed(heddled, forms, file):
    form = opened(forms, file, REQUEST)
    form.send(
        input_name=["invoice", "", "sum"],
        input_type=["string", "string", "integer"],
        input_need=["", "optional", "optional"],
        url="https://example.com/{shop}/{invoice}",
    ).raise_for_status()
    schema = heddled.services.catalogue.tool("mine").input_schema
    assert schema["required"] == ["invoice", "shop"]
    assert schema["properties"]["sum"] == {"type": "integer"}
    assert "note" not in schema["properties"]


def test_a_table_in_the_file_is_edited_as_rows(forms, file):
    form = opened(forms, file, TABLE)
    form.send(rows=form["rows"].replace("120", "125") + "F-3, Demo, 5\n").raise_for_status()
    first, second, *added = changes(TABLE, file)
    assert second[1:] == first[1:].replace("120", "125")
    assert " ".join(added).count("F-") == 1
    assert "amount_eur: 5" in " ".join(added)
    twice = opened(forms, file, TABLE).send(rows=form["rows"] + "F-1, Again\n")
    assert "'F-1' is in the list twice" in words(twice)


def test_an_upload_replaces_a_table_and_keeps_the_input(heddled, forms, file):
    form = opened(forms, file, TABLE)
    form.send(upload=("new.csv", "Nr;Klant\n9;Café\n".encode("cp1252"))).raise_for_status()
    ran = heddled.api.post("/api/tools/mine/test", json={"args": {"invoice": "9"}}).json()
    assert ran["result"]["value"] == {"Nr": "9", "Klant": "Café"}


def test_a_list_in_a_file_keeps_its_bytes_and_another_column_renames_the_input(
    heddled, forms, file
):
    text = "input: {nr: string}\ntype: lookup\nconfig: {file: ./l.csv}\n"
    (file.parent / "l.csv").write_bytes(b"Nr;Klant\r\n1;Caf\xe9\r\n2;Bar\r\n")
    form = opened(forms, file, text)
    form.send(rows=form["rows"].replace("Bar", "Pub")).raise_for_status()
    assert (file.parent / "l.csv").read_bytes() == b"Nr;Klant\r\n1;Caf\xe9\r\n2;Pub\r\n"
    assert file.read_text() == text
    opened(forms, file, text).send(column="Klant").raise_for_status()
    ran = heddled.api.post("/api/tools/mine/test", json={"args": {"klant": "pub"}}).json()
    assert ran["result"]["value"]["Nr"] == "2"


def test_renaming_the_input_of_a_lookup_leaves_it_on_the_same_column(heddled, forms, file):
    (file.parent / "l.csv").write_text("Nr,Klant\n1,Bar\n")
    form = opened(forms, file, "input: {klant: string}\ntype: lookup\nconfig: {file: l.csv}\n")
    form.send(key="customer").raise_for_status()
    ran = heddled.api.post("/api/tools/mine/test", json={"args": {"customer": "bar"}}).json()
    assert ran["result"]["value"]["Nr"] == "1"


def test_a_file_changed_meanwhile_is_a_conflict_and_both_changes_can_be_kept(forms, file):
    form = opened(forms, file, REQUEST)
    theirs = REQUEST.replace("example.com", "example.org")
    file.write_text(theirs)
    refused = form.send(description="Mine.")
    assert refused.status_code == 409
    assert "+description: 'Mine.'" in words(refused)
    assert file.read_text() == theirs
    FilledForm(forms, refused).send().raise_for_status()
    assert file.read_text() == theirs.replace("Pays an invoice.", "Mine.")


def test_a_file_broken_meanwhile_keeps_what_was_typed(forms, file):
    form = opened(forms, file, REQUEST)
    file.write_text("type: [")
    refused = form.send(description="Mine.")
    assert (refused.status_code, file.read_text()) == (409, "type: [")
    assert FilledForm(forms, refused)["description"] == "Mine."


def test_a_raw_file_is_checked_and_never_written_over_unseen(forms, file):
    field = "file:tools/mine/tool.yaml"
    refused = opened(forms, file, TABLE, "/raw").send(**{field: TABLE + "timout_s: 5\n"})
    assert "Did you mean 'timeout_s'?" in words(refused)
    assert "timout_s" in FilledForm(forms, refused)[field]
    file.write_text(TABLE + "# theirs\n")
    conflict = FilledForm(forms, refused).send(**{field: TABLE + "timeout_s: 5\n"})
    assert "-# theirs +timeout_s: 5" in words(conflict)
    assert file.read_text() == TABLE + "# theirs\n"
    assert "Saved." in words(FilledForm(forms, conflict).send())
    assert file.read_text() == TABLE + "timeout_s: 5\n"


@pytest.mark.parametrize(
    ("text", "why"),
    [
        (
            "input: {type: object, properties: {a: {type: string, enum: [x]}}}\n"
            "type: text\nconfig: {text: '{a}'}\n",
            "full JSON Schema",
        ),
        ("description: &d Hello\ntype: text\nconfig: {text: *d}\n", "shares a value"),
        (PLAIN_TABLE.replace("one", "[1, 2]"), "more than rows and columns"),
    ],
)
def test_what_a_form_cannot_represent_makes_it_read_only(forms, file, text, why):
    form = opened(forms, file, text)
    page = forms.get("/tools/mine")
    assert why in words(page)
    assert '<fieldset class="tool-form__parts" disabled>' in page.text
    assert form.send(description="Changed.").status_code == 409
    assert file.read_text() == text
