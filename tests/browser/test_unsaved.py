from playwright.sync_api import expect

from tests.support.browser import assert_fit_for_everyone, sign_in
from tests.support.kit import ruled


def test_leaving_a_changed_form_asks_first_and_saving_does_not(heddled, far, page):
    ruled(heddled, far)
    asked = []
    page.on("dialog", lambda dialog: (asked.append(dialog.type), dialog.dismiss()))
    sign_in(page, "/agents/helper/rules/new")
    page.get_by_label("Which action").select_option("look")
    expect(page.get_by_label("Counting")).to_have_value("none")
    page.get_by_label("Which action").select_option("pay")
    expect(page.get_by_label("Counting")).to_have_value("amount_eur")
    page.get_by_label("Ask me first").check()

    with page.expect_event("dialog"):
        page.get_by_role("link", name="Instructions").click(no_wait_after=True)
    page.get_by_role("button", name="Save the rule").click()
    page.wait_for_url("/agents/helper/rules")
    page.get_by_role("link", name="Instructions").click()
    page.wait_for_url("/agents/helper/instructions")
    assert asked == ["beforeunload"]

    page.locator("[name=instructions]").fill("An hour of work.")
    page.context.clear_cookies()
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_role("heading", name="You were signed out")).to_be_visible()
    expect(page.get_by_text("An hour of work.")).to_be_visible()
    assert_fit_for_everyone(page)
