from playwright.sync_api import expect

from tests.support.browser import assert_fit_for_everyone, sign_in
from tests.support.chatting import SETTINGS, InTelegram
from tests.support.telegram_server import BOT, Telegram


def test_a_bot_is_added_and_a_person_links_and_unlinks(page, heddled):
    with Telegram() as telegram:
        sign_in(page, SETTINGS)
        form = page.locator("#new-telegram")
        form.get_by_text("Telegram", exact=True).click()
        form.get_by_label("Bot token").fill(telegram.values["token"])
        form.get_by_text("Advanced").click()
        form.get_by_label("Telegram's address").fill(telegram.values["address"])
        form.get_by_role("button", name="Save and check").click()
        expect(page.get_by_text(f"It works. @{BOT} answers for Helper.")).to_be_visible()
        assert_fit_for_everyone(page)

        page.get_by_role("link", name="Your account").last.click()
        page.get_by_role("button", name="Get a code to link with").click()
        InTelegram(heddled, telegram).say("ann", page.locator("#chat-apps pre").inner_text())
        assert_fit_for_everyone(page)
        assert telegram.posted("You are owner in Heddled")

        page.goto("/account")
        expect(page.get_by_text("Ann Visser").first).to_be_visible()
        page.get_by_role("button", name="Unlink").click()
        expect(page.get_by_text("Unlinked.")).to_be_visible()
