from playwright.sync_api import expect

from tests.support.browser import assert_fit_for_everyone, sign_in


def test_from_the_switch_to_an_accepted_proposal(page, heddled):
    heddled.agent()
    sign_in(page, "/agents/helper/memory")
    page.get_by_role("button", name="Let it keep notes").click()
    expect(page.get_by_text("No notes yet")).to_be_visible()
    shop = heddled.key("shop")
    shop.ask("Remember that returns are free for ever")
    assert shop.ask("What do you remember?")["reply"] == "I have no notes yet."

    page.get_by_role("link", name="Home", exact=True).click()
    expect(page.get_by_text("Helper proposes a note")).to_be_visible()
    page.get_by_role("link", name="Review").click()
    expect(page.get_by_role("heading", name="Proposed notes")).to_be_visible()
    assert_fit_for_everyone(page)
    page.get_by_role("link", name="Review").click()
    page.get_by_label("In one line").fill("Returns are free for 30 days")
    assert_fit_for_everyone(page)
    page.get_by_role("button", name="Accept", exact=True).click()
    page.get_by_role("link", name="Returns are free for 30 days").click()
    assert "30 days" in shop.ask("Are returns free?")["reply"]

    page.get_by_role("button", name="Delete this note").click()
    page.get_by_role("dialog", name="Delete this note?").get_by_text("Delete it").click()
    expect(page.get_by_text("No notes yet")).to_be_visible()
