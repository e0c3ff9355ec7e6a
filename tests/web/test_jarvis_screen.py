"""The Jarvis screen in a browser with no JavaScript."""

import re
import shutil

import pytest

from heddled.record.calls import Outcome
from heddled.record.events import Event, ToolResult
from heddled.record.fencing import fenced
from heddled.web.console.jarvis.reading import pages_read
from heddled.web.rendering import fragment
from tests.support import kit
from tests.support.browser import Forms, words
from tests.support.model_server import Say, Use
from tests.support.quoting import switch_on

BENCH = "/jarvis/bench"


@pytest.fixture
def admin(heddled):
    switch_on(heddled, model=kit.MODEL)
    return Forms(heddled).sign_in()


def upload(admin, to, name, content, **fields):
    data = {**admin.hidden("/jarvis"), **fields}
    return admin.http.post(to, data=data, files={"files": (name, content)}, follow_redirects=True)


def test_while_it_is_off_the_screen_says_so_and_nothing_else_answers(heddled):
    admin = Forms(heddled).sign_in()
    heddled.write("jarvis/workbench/out/a.txt", "a")
    shown = admin.get("/jarvis")
    assert "Jarvis is off" in words(shown) and 'href="/settings/jarvis"' in shown.text
    for path in ("beside", "terminal", "download?path=out/a.txt"):
        assert admin.get(f"{BENCH}/{path}").status_code == 403
    for path in ("fold", "files", "terminal", "terminal/stop", "browser"):
        assert admin.submit("/jarvis", f"{BENCH}/{path}").status_code == 403
    assert admin.submit("/jarvis", text="Hello").status_code == 403


def test_it_is_for_admins_and_each_has_their_own_conversations(admin, heddled, model):
    model.script(Use(("write_note", {"name": "vat", "summary": "21%", "text": "."})), Say("Noted."))
    mine = admin.submit("/jarvis", text="My own idea").url.path
    heddled.person("anna", "member")
    heddled.person("bo", "admin")
    member, other = Forms(heddled).sign_in("anna"), Forms(heddled).sign_in("bo")

    assert 'href="/jarvis"' not in member.get("/").text
    assert member.get("/jarvis").status_code == 403
    assert "My own idea" not in other.get("/jarvis").text
    assert mine not in other.get("/jarvis/things/note/vat").raise_for_status().text
    assert other.get(mine).status_code == 404
    assert other.get(f"{BENCH}/beside?conversation={mine.rpartition('/')[2]}").status_code == 404


def test_without_a_real_model_it_points_to_settings_and_keeps_the_message(admin, heddled):
    heddled.set("jarvis_model", "mock/echo")
    assert "needs a real model" in words(admin.get("/jarvis"))
    refused = admin.submit("/jarvis", text="Build me a thing")
    assert refused.status_code == 409 and "Build me a thing" in refused.text

    heddled.set("jarvis_model", "scripted/unpriced")
    assert "needs the price of scripted/unpriced" in words(admin.get("/jarvis"))


def test_an_attachment_lands_in_data_and_what_it_writes_can_be_downloaded(admin, heddled, model):
    model.script(Use(("write_file", {"path": "out/sum.txt", "content": "3"})), Say("It is 3."))
    shown = upload(admin, "/jarvis", "n.csv", b"1\n2\n", text="Add these up.")

    assert (heddled.root / "jarvis/workbench/data/n.csv").read_bytes() == b"1\n2\n"
    assert "Wrote out/sum.txt" in words(shown)
    link = re.search(r'href="(/jarvis/\w+/files/\d+)"', shown.text)[1]
    assert admin.get(link).text == "3"


def test_a_used_up_budget_says_so_until_more_is_added(admin, heddled, model):
    switch_on(heddled, model=kit.MODEL, budget_eur="1")
    heddled.set(f"price.{kit.MODEL}", "input=0 output=10")
    model.script(Say("Costly.", usage={"prompt_tokens": 1, "completion_tokens": 100_000}))
    here = admin.submit("/jarvis", text="Think hard.").url.path
    assert "budget is used up" in words(admin.get(here))
    assert admin.submit(here, text="More").status_code == 409

    assert "Nothing was added" in words(admin.submit(here, f"{here}/budget", amount="-1"))
    shown = words(admin.submit(here, f"{here}/budget", amount="€ 2"))
    assert "of €3.00" in shown and "used up" not in shown


def test_a_file_is_only_ever_saved_and_never_replaced(admin):
    upload(admin, f"{BENCH}/files", "page.html", b"<h1>One</h1>")
    shown = upload(admin, f"{BENCH}/files", "page.html", b"<h1>Two</h1>")
    assert "Added data/page (2).html" in words(shown)

    got = admin.get(f"{BENCH}/download?path=data/page.html")
    assert got.content == b"<h1>One</h1>"
    assert got.headers["content-type"] == "application/octet-stream"
    assert got.headers["content-disposition"].startswith("attachment")


def test_hidden_files_and_links_are_neither_listed_nor_handed_over(admin, heddled):
    heddled.write("planted/secret.txt", "planted words")
    heddled.write("jarvis/workbench/out/.history", "planted words")
    heddled.write("jarvis/workbench/out/real.txt", "real")
    out = heddled.root / "jarvis/workbench/out"
    (out / "to_file").symlink_to(heddled.root / "planted/secret.txt")
    (out / "to_folder").symlink_to(heddled.root / "planted")
    (out / "to_neighbour").symlink_to(out / "real.txt")

    listed = words(admin.get("/jarvis?tab=files&folder=out"))
    assert "real.txt" in listed and "to_" not in listed and ".history" not in listed
    assert "secret.txt" not in admin.get("/jarvis?tab=files&folder=out/to_folder").text
    paths = (".history", "to_file", "to_neighbour", "to_folder/secret.txt", "../../../planted")
    for path in paths:
        assert admin.get(f"{BENCH}/download?path=out/{path}").status_code in (400, 404)


def test_folding_and_filtering(admin, heddled):
    heddled.write("jarvis/memory/vat_rate.md", "It is 21%.")
    heddled.write("jarvis/memory/suppliers.md", "There are four.")
    assert "data-folded" in admin.submit("/jarvis", f"{BENCH}/fold", part="resources").text
    assert "data-folded" not in admin.submit("/jarvis", f"{BENCH}/fold", part="resources").text

    found = words(admin.get("/jarvis?q=vat_rate"))
    assert "VAT rate" in found and "Suppliers" not in found


def test_the_browser_keeps_off_the_owners_network_and_keeps_the_address(admin, far):
    refused = admin.submit("/jarvis", f"{BENCH}/browser", address=far.url)
    assert "not on the public internet" in words(refused)
    assert f'value="{far.url}"' in refused.text and not far.requests


def test_pages_that_it_read_are_shown_once_as_someone_elses_text():
    def read(url, text):
        outcome = Outcome("ok", {"url": url, "text": fenced(text)})
        return Event("s", 1, "t", 0, ToolResult("c", "read_page", outcome))

    events = [read("a", "Old\n\nOne"), read("b", "\n\nBare"), read("a", "Rates\n\n<b>21%</b>")]
    rates, bare = pages_read(events)

    assert (rates.title, bare.title, bare.text) == ("Rates", "", "Bare")
    shown = fragment("jarvis/reader.html", "reading", rates)
    assert "Someone else's words" in shown and "&lt;b&gt;21%" in shown


@pytest.mark.parametrize("to", [f"{BENCH}/files", "/jarvis"])
def test_discard_spares_an_upload_named_like_a_file_of_its_own(admin, heddled, model, to):
    model.script(Use(("write_file", {"path": "data/n.csv", "content": "1"})), Say("A sample."))
    model.respond(lambda _: Say("Thanks."))
    here = admin.submit("/jarvis", text="Make a sample.").url.path
    assert "data/n.csv" in words(admin.get(f"{here}/discard"))
    (heddled.root / "jarvis/workbench/data/n.csv").unlink()
    upload(admin, to, "n.csv", b"real", text="The real one.")
    admin.submit(f"{here}/discard")
    assert (heddled.root / "jarvis/workbench/data/n.csv").read_bytes() == b"real"


@pytest.mark.skipif(not shutil.which("bwrap"), reason="bubblewrap is missing")
def test_discard_takes_what_its_python_wrote_until_that_is_deleted(admin, heddled, model):
    code = "def handle(args, ctx):\n    open('out/a.txt', 'w').close()"
    saving = {"name": "save", "manifest": "description: Saves.", "code": code}
    model.script(Use(("write_tool", saving)), Use(("try_tool", {"name": "save"})), Say("Saved."))
    here = admin.submit("/jarvis", text="Save it.").url.path
    assert "out/a.txt" in words(admin.get(f"{here}/discard"))
    (heddled.root / "jarvis/workbench/out/a.txt").unlink()
    admin.submit(here, f"{BENCH}/terminal", command="true")
    heddled.write("jarvis/workbench/out/a.txt", "My own.")
    assert "out/a.txt" not in words(admin.get(f"{here}/discard"))
