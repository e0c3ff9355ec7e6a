from playwright.sync_api import expect

from tests.support.browser import assert_fit_for_everyone, sign_in


def test_from_the_gallery_to_a_paid_invoice(page):
    sign_in(page, "/agents/new")
    page.get_by_role("link", name="Start from a workflow").click()
    assert_fit_for_everyone(page)
    page.get_by_role("button", name="Add it: Invoice inbox").click()
    page.get_by_role("button", name="Send").click()
    page.get_by_role("button", name="Approve", exact=True).click()
    expect(page.get_by_text("no money moved").first).to_be_visible()
