from playwright.sync_api import expect

from tests.support.browser import assert_fit_for_everyone, sign_in
from tests.support.model_server import Say, Use
from tests.support.model_server_checks import pictures_in
from tests.support.pictures import phone_photo
from tests.support.search_server import searxng


def test_search_is_set_up_and_tried(page, far):
    far.answer(searxng)
    sign_in(page, "/settings/reading")
    page.get_by_label("Search with").select_option("SearXNG")
    page.get_by_label("SearXNG address").fill(far.url)
    page.get_by_role("button", name="Save and try a search").click()

    expect(page.get_by_text("The first result is “VAT & you”")).to_be_visible()
    assert_fit_for_everyone(page)


def test_a_photo_attached_in_chat_is_read_by_the_assistants_own_model(page, heddled, model):
    heddled.agent(model="vllm/scripted", channels=["chat"], tools=["read_picture"], workspace=True)
    look = Use(("read_picture", {"path": "attachments/receipt.jpg"}))
    model.script(look, Say("Total 12.50"), Say("It comes to €12.50."))
    sign_in(page, "/chat/helper")
    photo = {"name": "receipt.jpg", "mimeType": "image/jpeg", "buffer": phone_photo()}
    page.get_by_label("Attach files").set_input_files([photo])
    page.get_by_label("Message").press("Enter")

    expect(page.get_by_text("It comes to €12.50.").first).to_be_visible()
    assert [len(pictures_in(body)) for body in model.requests] == [0, 1, 0]
    assert "Total 12.50" in model.requests[-1]["messages"][-1]["content"]
