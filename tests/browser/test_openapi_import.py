from playwright.sync_api import expect

from tests.support.browser import assert_fit_for_everyone, sign_in
from tests.support.shop_api import SHOP


def test_operations_are_searched_ticked_and_run(page, heddled, far):
    heddled.secret("shop_key", "s3cret-value")
    sign_in(page, "/tools/new")
    page.get_by_role("link", name="Import from an API").click()
    file = {"name": "shop.yaml", "mimeType": "text/yaml", "buffer": SHOP.encode()}
    page.get_by_label("Choose the file").set_input_files(file)
    page.get_by_role("button", name="See what it offers").click()

    expect(page.locator("[data-count]")).to_have_text("None ticked.")
    page.get_by_text("3 cannot become actions").click()
    expect(page.get_by_text("It uploads a file")).to_be_visible()
    expect(page.get_by_label("The key is sent as")).to_have_value("x-shop-key")
    expect(page.get_by_label("Client ID")).to_be_hidden()
    assert_fit_for_everyone(page)
    page.get_by_label("Search the operations").fill("order CANCEL")
    page.get_by_label("Search the operations").press("Enter")
    page.get_by_role("button", name="Tick all shown").click()
    expect(page.locator("[data-count]")).to_have_text("1 found. 1 ticked.")
    page.get_by_label("Server's address").fill(far.url)
    page.get_by_label("Way of signing in").select_option("basic_auth")
    page.get_by_label("User").fill("jo")
    page.get_by_label("Secret", exact=True).select_option("shop_key")
    page.get_by_role("button", name="Make the actions").click()

    expect(page.get_by_label("Password", exact=True)).to_have_value("{{secret.shop_key}}")
    page.get_by_role("link", name="Test", exact=True).click()
    page.get_by_role("textbox", name="Order").fill("7")
    page.get_by_role("button", name="Run").last.click()
    expect(page.locator("#outcome")).to_contain_text("It worked")
    assert far.requests[0].path == "/orders/7/cancel"
    assert far.requests[0].headers["Authorization"] == "Basic am86czNjcmV0LXZhbHVl"
