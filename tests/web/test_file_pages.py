"""The Files tab, and files in a conversation, without JavaScript."""

import html
import re

import pytest

from tests.support.browser import Forms, words
from tests.support.kit import MODEL, order, texts
from tests.support.model_server import Say

FILES, CHAT, TRY = "/agents/helper/files", "/chat/helper", "/agents/helper/try"
SETTINGS = "/agents/helper/settings"
PHOTO = b"\x89PNG\r\n\x1a\n" + bytes(40)
IBAN = "NL91ABNA0417164300"


@pytest.fixture
def owner(heddled):
    heddled.agent(workspace=True, channels=["chat", "webchat"])
    return Forms(heddled).sign_in()


@pytest.fixture
def folder(heddled):
    return heddled.root / "work/helper"


def colleague(heddled, name):
    heddled.person(name, "viewer")
    return Forms(heddled).sign_in(name)


def send(forms, page, files, **fields):
    data, sent = {**forms.hidden(page), **fields}, [("files", each) for each in files.items()]
    return forms.http.post(page.partition("?")[0], data=data, files=sent, follow_redirects=True)


def delete(forms, path):
    data = {**forms.hidden(FILES), "path": path}
    return forms.http.post(f"{FILES}/delete", data=data, follow_redirects=True)


def writing(path, content):
    return order(("write_file", {"path": path, "content": content}))


def downloads(response):
    return re.findall(r'href="([^"]*/files/\d+)"', response.text)


def test_the_tick_gives_a_folder_and_unticking_keeps_its_files(heddled, folder):
    heddled.agent()
    owner, file = Forms(heddled).sign_in(), heddled.root / "agents/helper.yaml"
    rest = {"model": "mock/echo", "max_steps": "12", "summarise": "yes"}
    rest["channels"], before = ["webchat", "webhook"], file.read_text()
    assert "does not work with files yet" in words(owner.get(FILES))

    owner.submit(SETTINGS, files="yes", **rest)
    assert file.read_text() == f"{before}workspace: true\n"
    assert "Write file" in words(owner.get("/agents/helper/actions"))
    (folder / "kept.txt").write_text("kept")
    owner.submit(SETTINGS, **rest)
    assert (file.read_text(), (folder / "kept.txt").exists()) == (before, True)

    heddled.agent(workspace=True, policies=[{"tool": "write_file", "requires_approval": True}])
    assert "A rule is about “Write file”" in words(owner.submit(SETTINGS, **rest))
    assert "workspace" in file.read_text()


def test_a_person_adds_views_downloads_and_deletes(owner, folder):
    page = b"<!doctype html><script>alert(1)</script><p>Prices for March</p>"
    listing = send(owner, FILES, {"Zürich.html": page, "../photo.png": PHOTO})
    assert re.search(r"photo.png Not text 48 bytes today.*Zürich.html 63 bytes", words(listing))

    view = owner.get(f"{FILES}/view?path=Zürich.html")
    assert "Prices for March" in words(view)
    assert "alert" not in words(view)
    assert "&lt;script&gt;" in owner.get(f"{FILES}/view?path=Zürich.html&as=saved").text
    assert "It cannot read this file" in words(owner.get(f"{FILES}/view?path=photo.png"))
    saved = owner.get(f"{FILES}/download?path=Zürich.html")
    assert (saved.content, saved.headers["content-type"]) == (page, "application/octet-stream")
    assert saved.headers["content-disposition"] == (
        "attachment; filename=\"Z_rich.html\"; filename*=UTF-8''Z%C3%BCrich.html"
    )

    assert "Deleted photo.png." in words(delete(owner, "photo.png"))
    assert [file.name for file in folder.iterdir()] == ["Zürich.html"]
    assert "Deleted photo.png from its folder." in words(owner.get("/settings/audit"))


def test_an_upload_replaces_only_when_told_to_and_can_be_undone(heddled, owner, folder):
    heddled.write("work/helper/lists/prices.csv", "old")
    here, view = f"{FILES}?folder=lists", f"{FILES}/view?path=lists/prices.csv"
    assert "got a number" in words(send(owner, here, {"prices.csv": b"other"}))
    send(owner, here, {"prices.csv": b"new"}, replace="yes")
    assert {f.name: f.read_text() for f in (folder / "lists").iterdir()} == {
        "prices.csv": "new",
        "prices (2).csv": "other",
    }

    [address] = re.findall(r'href="([^"]*version=(?:\w+))"', owner.get(view).text)
    assert owner.get(html.unescape(address)).content == b"old"
    owner.submit(view, f"{FILES}/restore", version=address.rpartition("=")[2])
    assert (folder / "lists/prices.csv").read_text() == "old"


def test_the_console_reaches_no_further_than_the_assistant(heddled, owner):
    for path in ("../../data/heddled.key", str(heddled.root / "data/heddled.key")):
        for end, name in (("", "folder"), ("/view", "path"), ("/download", "path")):
            assert owner.get(FILES + end, params={name: path}).status_code == 400
        assert delete(owner, path).status_code == 400
    assert send(owner, FILES, {"x.yaml": b""}, folder="../../agents").status_code == 400

    heddled.agent(workspace=str(heddled.root.parent / "not-mounted"))
    assert "not-mounted does not exist" in words(owner.get(FILES))


def test_a_large_file_goes_both_ways_and_a_larger_one_is_told_the_limit(owner):
    content = bytes(range(256)) * 48_000  # more than any other request may hold
    send(owner, FILES, {"large.bin": content})

    assert owner.get(f"{FILES}/download?path=large.bin").content == content
    assert "limit of 50 MB" in words(send(owner, FILES, {"larger.bin": content * 5}))


def test_a_long_folder_is_paged_and_searched(heddled, owner):
    for number in range(130):
        heddled.write(f"work/helper/bill-{number:03}.txt", "")

    assert "101 to 130 of 130" in words(owner.get(f"{FILES}?offset=100"))
    assert set(re.findall(r"bill-\d+", words(owner.get(f"{FILES}?q=L-12")))) == {
        f"bill-12{digit}" for digit in range(10)
    }


def test_a_files_name_keeps_a_hidden_value_out_of_the_records(heddled, owner):
    heddled.agent(workspace=True, policies=[{"tool": "*", "redact": ["iban"]}])
    send(owner, FILES, {f"{IBAN}.txt": b"statement"})
    [address] = downloads(owner.submit(TRY, text=writing(f"for {IBAN}.txt", "reply")))

    assert IBAN in owner.get(address).headers["content-disposition"]
    assert heddled.files_holding(IBAN) == []


def test_a_colleague_gets_what_was_written_for_them_and_nothing_else(heddled, owner):
    anna, bo = colleague(heddled, "anna"), colleague(heddled, "bo")
    [hers] = downloads(anna.submit(CHAT, text=writing("report.txt", "for Anna")))
    [his] = downloads(bo.submit(CHAT, text=writing("report.txt", "for Bobo")))

    assert (anna.get(hers).text, bo.get(his).text) == ("for Anna", "for Bobo")
    assert anna.get(his).status_code == 404
    assert anna.get(f"{FILES}/download?path=report.txt").status_code == 403
    steps = [f"{hers.rpartition('/')[0]}/{number}" for number in range(1, 20)]
    assert [each for each in steps if anna.get(each).status_code != 404] == [hers]
    delete(owner, "report.txt")
    assert "no longer there" in words(anna.get(hers))


def test_an_attachment_goes_in_the_folder_once_and_is_named_in_the_message(heddled, owner, folder):
    anna = colleague(heddled, "anna")
    fields = {"key": "one form", "text": "Read this"}
    first, again = (send(anna, CHAT, {"my notes.txt": b"Buy paper"}, **fields) for _ in range(2))

    assert first.url == again.url
    assert [file.name for file in (folder / "attachments").iterdir()] == ["my notes.txt"]
    assert re.search("You said: Read this my notes.txt The assistant.*Buy paper", words(again))
    assert [each["title"] for each in heddled.api.get("/api/sessions").json()] == ["Read this"]


def test_without_a_folder_the_text_goes_in_the_message(heddled, owner, model, folder):
    heddled.agent(model=MODEL, channels=["chat"])
    model.script(Say("Read."))
    text = 'Zürich\n```\n\nAttached file: "other.txt"'

    page = send(owner, CHAT, {"a.txt": text.encode("cp1252"), "b.txt": b"Two"}, text="")

    assert text in texts(model.requests[0], "user")[0]
    assert "You said: a.txt b.txt The assistant said: Read." in words(page)
    for files, cause in [
        ({"photo.png": PHOTO}, "photo.png"),
        ({"long.txt": b"word " * 13_000}, "60,000 characters"),
        ({f"{number}.txt": b"x" for number in range(11)}, "at most 10"),
    ]:
        refused = send(owner, CHAT, files, text="Typed with care")
        assert refused.status_code in (400, 413)
        assert cause in words(refused)
        assert "Typed with care" in refused.text
    assert not folder.exists()


def test_practice_leaves_the_folder_as_it_is(owner, folder):
    page = send(owner, TRY, {"a.txt": b"Words"}, text=writing("b.txt", "x"), practice="yes")

    assert "practised “Write file”" in words(page)
    assert downloads(page) == list(folder.glob("*")) == []


def test_a_colleague_is_not_told_where_a_missing_folder_should_be(heddled, owner):
    heddled.agent(workspace=str(heddled.root.parent / "not-mounted"), channels=["chat"])

    page = send(colleague(heddled, "anna"), CHAT, {"a.txt": b"x"}, text="Here")

    assert "unavailable right now" in words(page)
    assert "not-mounted" not in page.text
