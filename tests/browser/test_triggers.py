from playwright.sync_api import expect

from tests.support.browser import assert_fit_for_everyone, sign_in, window
from tests.support.night_shift import run_a_night_shift


def test_a_schedule_is_built_with_a_live_preview_and_run(browser, timed):
    timed.agent()
    with window(browser, timed) as page:
        sign_in(page, "/agents/helper/triggers")
        page.get_by_role("link", name="On a schedule").click()
        preview = page.locator("#preview")
        expect(page.get_by_label("Day of the week")).to_be_hidden()

        page.get_by_label("How often").select_option("cron")
        page.get_by_label("Schedule", exact=True).fill("0 25 * * *")
        expect(preview).to_contain_text("hour cannot be")
        page.get_by_label("How often").select_option("weekly")
        page.get_by_label("Day of the week").select_option("Friday")
        page.get_by_label("At", exact=True).fill("16:30")
        page.get_by_label("Time zone").select_option("Asia/Tokyo")
        page.get_by_label("To Slack").check()
        expect(preview).to_contain_text("Every Friday at 16:30")
        expect(preview).to_contain_text("16:30 JST")
        expect(preview).to_contain_text("No Slack address is set up")

        page.get_by_label("To Slack").uncheck()
        page.get_by_label("What should it do?").fill("Sum up the week.")
        page.get_by_role("button", name="Save the schedule").click()
        page.get_by_role("button", name="Run now").click()
        expect(page.get_by_text("owner ran its schedule by hand.")).to_be_visible()


def test_the_tab_shows_a_find_without_a_reload_and_fits_everyone(browser, timed):
    run_a_night_shift(timed)
    with window(browser, timed) as page:
        sign_in(page, "/agents/night_clerk/triggers")
        timed.write("work/scans/F-2241.txt", "Invoice F-2241")
        page.get_by_role("button", name="Check now").first.click()

        timed.skip_until(page.get_by_role("link", name="F-2241.txt").is_visible, 0.1)

        assert_fit_for_everyone(page)
