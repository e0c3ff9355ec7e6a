from playwright.sync_api import expect

from tests.support import kit
from tests.support.browser import PHONE, sign_in, window
from tests.support.model_server import Say

WRONG, RIGHT = "We are open all night.", "We close at five."


def shopkeeper(body):
    brief = body["messages"][0]["content"]
    if "PASS" in brief:
        return Say("PASS" if RIGHT in kit.texts(body, "user")[-1] else "FAIL")
    return Say(RIGHT if "close at five" in brief else WRONG)


def press(page, name, role="button"):
    page.get_by_role(role, name=name, exact=True).click()


def ask(page, expected):
    page.get_by_label("Message").fill("When do you close?")
    press(page, "Send")
    expect(page.locator("[data-state=done] .answer")).to_contain_text(expected)


def test_not_right_mend_pass_publish_and_roll_back(browser, page, heddled, owner, model):
    heddled.agent(model="vllm/scripted", channels=["chat", "webchat"])
    heddled.person("sam", "viewer")
    owner.publish()
    model.respond(shopkeeper)

    with window(browser, heddled, viewport=PHONE, has_touch=True, is_mobile=True) as sam:
        sign_in(sam, "/chat/helper", "sam")
        ask(sam, WRONG)
        expect(sam.get_by_role("link", name="Not right")).to_have_css("opacity", "1")
        press(sam, "Not right", "link")
        sam.get_by_label("What should have happened?").fill("It should say five o’clock.")
        expect(sam.get_by_role("heading", name="Thank you")).to_be_hidden()
        press(sam, "Report it")
        expect(sam.get_by_role("heading", name="Thank you")).to_be_visible()

        sign_in(page, "/")
        page.get_by_role("listitem").filter(has_text="sam reported").get_by_role("link").click()
        press(page, "Run")
        expect(page.get_by_role("heading", name="1 of 1 failed")).to_be_visible()
        press(page, "When do you close?", "link")
        expect(page.locator(".notice").first).to_contain_text("It gave the reported answer again")

        page.goto("/agents/helper")
        page.locator("textarea[name=instructions]").fill("Say that we close at five.")
        page.get_by_role("button", name="Save").first.click()
        expect(page.locator(".said")).to_be_visible()
        page.goto("/agents/helper/publish")
        press(page, "Publish to prod", "link")
        press(page, "Run the tests")
        expect(page.get_by_role("heading", name="The test passed")).to_be_visible()
        press(page, "Continue", "link")
        press(page, "Publish to prod")
        expect(page.get_by_role("button", name="Roll back prod")).to_be_visible()
        sam.goto("/chat/helper")
        ask(sam, RIGHT)

        press(page, "Roll back prod")
        expect(page.get_by_text("Rolled back by")).to_be_visible()
        sam.goto("/chat/helper")
        ask(sam, WRONG)


def test_a_conversation_begun_in_try_it_can_be_saved_at_once(page, model):
    model.respond(shopkeeper)
    sign_in(page, "/agents/helper/try")
    expect(page.get_by_role("button", name="Save as a test")).to_be_hidden()
    ask(page, WRONG)
    press(page, "Save as a test")
    press(page, "Save the test")
    expect(page.get_by_role("heading", level=1)).to_have_text("When do you close?")
