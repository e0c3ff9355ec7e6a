from playwright.sync_api import expect

from tests.support.browser import assert_fit_for_everyone, sign_in
from tests.support.model_server import Say, Use


def file(name, content):
    return {"name": name, "mimeType": "application/octet-stream", "buffer": content}


def test_from_the_tick_to_a_restored_file(page, heddled):
    sign_in(page, "/agents/helper/files")
    page.get_by_role("link", name="Turn it on in Settings").click()
    page.get_by_label("Let it work with files").check()
    page.get_by_role("button", name="Save").click()
    page.get_by_role("link", name="Files", exact=True).click()
    name = f"{'a-long-name-' * 8}.txt"
    for content in (b"First prices", b"Second prices"):
        page.get_by_label("Choose files").set_input_files([file(name, content)])
        page.get_by_label("Replace files").check()
        with page.expect_navigation():
            page.get_by_role("button", name="Add", exact=True).click()

    page.get_by_role("link", name=name, exact=True).click()
    page.get_by_role("button", name="Restore").click()
    expect(page.get_by_text("First prices")).to_be_visible()
    assert_fit_for_everyone(page)
    page.get_by_role("button", name="Delete", exact=True).last.click()
    page.get_by_role("dialog", name=f"Delete {name}").get_by_text("Delete it").click()
    expect(page.get_by_text("Nothing here yet")).to_be_visible()


def test_a_colleague_attaches_a_file_and_downloads_the_answer(page, heddled, model):
    heddled.agent(model="vllm/scripted", channels=["chat"], workspace=True)
    heddled.person("anna", "viewer")
    model.script(Use(("write_file", {"path": "total.txt", "content": "42"})), Say("Here it is."))
    sign_in(page, "/chat/helper", "anna")
    chooser = page.get_by_label("Attach files")

    chooser.set_input_files([file(f"{number}.txt", b"x") for number in range(11)])
    expect(page.get_by_role("alert")).to_contain_text("at most 10 files")
    chooser.set_input_files([file("Zürich.csv", b"a\n40\n2"), file("wrong.txt", b"x")])
    page.get_by_role("button", name="Remove wrong.txt").click()
    page.keyboard.press("Enter")

    expect(page.get_by_label("Attached files")).to_have_text("Zürich.csv")
    expect(page.locator("#attached li")).to_have_count(0)
    with page.expect_download() as saving:
        page.get_by_role("link", name="Download total.txt").click()
    assert (saving.value.suggested_filename, saving.value.path().read_text()) == ("total.txt", "42")
    attached = (heddled.root / "work/helper/attachments").iterdir()
    assert [each.read_bytes() for each in attached] == [b"a\n40\n2"]
