from playwright.sync_api import expect

from tests.support import kit
from tests.support.browser import PHONE, assert_fit_for_everyone, sign_in
from tests.support.releasing import Owner


def test_reviewing_publishing_and_rolling_back(page, heddled, far):
    kit.ruled(heddled, far, {"budget": {"max_eur_per_day": 100}})
    first = Owner(heddled).publish()
    kit.ruled(heddled, far, {"budget": {"max_eur_per_day": 500}}, {"requires_approval": True})
    sign_in(page, "/agents/helper/versions")
    expect(page.get_by_text("A stricter rule is not live yet.")).to_be_visible()
    assert_fit_for_everyone(page)

    page.get_by_role("link", name="Review", exact=True).click()
    expect(page.get_by_text("1 change lets it do more than before")).to_be_visible()
    assert_fit_for_everyone(page)
    page.get_by_label("Why publish without passing tests?").fill("Month end.")
    page.get_by_role("button", name="Publish anyway").click()
    expect(page.get_by_text("Prod is up to date")).to_be_visible()
    assert_fit_for_everyone(page)

    page.get_by_role("button", name="Roll back prod").click()
    expect(page.get_by_text(f"Version {first[:8]} runs in prod again.")).to_be_visible()


def test_renaming_and_deleting_what_is_published_from_the_menu_on_a_phone(page, heddled):
    heddled.agent()
    Owner(heddled).publish()
    sign_in(page, "/agents/helper")
    page.set_viewport_size(PHONE)
    expect(page.get_by_role("button", name="Rename")).to_be_hidden()
    page.get_by_role("button", name="More").click()
    page.get_by_role("button", name="Rename").click()
    expect(page.get_by_text("its old address keeps working")).to_be_visible()
    page.get_by_label("New name").fill("clerk")
    page.keyboard.press("Enter")
    page.wait_for_url("/agents/clerk")
    assert heddled.api.ask("Hi")["status"] == "completed"

    page.get_by_role("button", name="More").click()
    page.get_by_role("button", name="Delete").click()
    expect(page.get_by_text("Deleting it unpublishes it too")).to_be_visible()
    page.get_by_role("dialog").get_by_role("button", name="Delete").click()
    page.wait_for_url("/agents")
    for name in ("helper", "clerk"):
        assert (
            heddled.api.post(f"/api/agents/{name}/webhook", json={"text": "Hi"}).status_code == 404
        )
