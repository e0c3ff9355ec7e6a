from playwright.sync_api import expect

from tests.support.browser import assert_fit_for_everyone, sign_in


def test_a_mailbox_asks_only_for_what_its_sign_in_needs(page):
    sign_in(page, "/settings/mail")
    form = page.locator("#mailbox-default")
    form.get_by_text("The main mailbox").click()
    expect(form.get_by_label("Client id")).to_be_hidden()
    form.get_by_label("Sign in with").select_option("Microsoft 365")
    expect(form.get_by_label("Password", exact=True)).to_be_hidden()
    form.get_by_label("Username").fill("invoices@example.com")
    form.get_by_label("Client id").fill("an-app")
    form.get_by_role("button", name="Save", exact=True).click()
    expect(form.get_by_role("link", name="Connect")).to_be_visible()
    expect(form.get_by_text("Not connected")).to_be_visible()
    assert_fit_for_everyone(page)
