from playwright.sync_api import expect

from tests.support import kit
from tests.support.browser import assert_fit_for_everyone, sign_in
from tests.support.releasing import Owner


def test_reviewing_publishing_and_rolling_back(page, heddled, far):
    kit.ruled(heddled, far, {"budget": {"max_eur_per_day": 100}})
    first = Owner(heddled).publish()
    kit.ruled(heddled, far, {"budget": {"max_eur_per_day": 500}}, {"requires_approval": True})
    passed = set()
    sign_in(page, "/agents/helper/versions")
    expect(page.get_by_text("A stricter rule is not live yet.")).to_be_visible()
    assert_fit_for_everyone(page, passed)

    page.get_by_role("link", name="Review", exact=True).click()
    expect(page.get_by_text("1 change lets it do more than before")).to_be_visible()
    assert_fit_for_everyone(page, passed)
    page.get_by_label("Why publish without passing tests?").fill("Month end.")
    page.get_by_role("button", name="Publish anyway").click()
    expect(page.get_by_text("Prod is up to date")).to_be_visible()
    assert_fit_for_everyone(page, passed)

    page.get_by_role("button", name="Roll back prod").click()
    expect(page.get_by_text(f"Version {first[:8]} runs in prod again.")).to_be_visible()
