from playwright.sync_api import expect

from tests.support.browser import assert_fit_for_everyone, sign_in, sign_in_by_hand, window
from tests.support.heddled import PASSWORD
from tests.support.model_server import Say


def press(within, name):
    within.get_by_role("button", name=name, exact=True).click()


def test_a_colleague_is_invited_joins_and_is_suspended(browser, heddled, page):
    sign_in_by_hand(page, "/people")
    page.get_by_label("Username").fill("sam")
    press(page, "Make an invitation link")
    link = page.locator(".copyable .code").inner_text()
    assert_fit_for_everyone(page)
    with window(browser, heddled) as sam:
        sam.goto(link)
        assert_fit_for_everyone(sam)
        sam.get_by_label("Password").fill(PASSWORD)
        press(sam, "Save it and sign in")
        sam.get_by_role("link", name="sam Viewer").click()
        expect(sam.get_by_label("Current password")).to_be_visible()
        assert_fit_for_everyone(sam)

        page.goto("/people")
        page.locator("summary", has_text="sam").click()
        assert_fit_for_everyone(page)
        press(page, "Suspend")
        press(page, "Suspend them")
        expect(page.get_by_text("Suspended sam.")).to_be_visible()
        sam.reload()
        expect(sam.get_by_role("button", name="Sign in")).to_be_visible()


def test_settings_are_filled_in_and_tested(heddled, page, model, far):
    config = {"url": far.url, "headers": {"X-Key": "{{secret.billing}}"}}
    heddled.tool("look_up", type="http", config=config)
    model.script(Say("OK"))

    def tab(name):
        assert_fit_for_everyone(page)
        page.get_by_role("navigation", name="Settings").get_by_role("link", name=name).click()

    sign_in(page, "/settings")
    tab("Models")
    page.locator("summary", has_text="vLLM").click()
    press(page, "Save and test")
    expect(page.get_by_text("vllm/scripted answered")).to_be_in_viewport()

    tab("Secrets")
    page.get_by_role("link", name="Add billing").click()
    page.get_by_label("Value").fill("s3cret-value")
    page.get_by_label("Only send it to").fill("127.0.0.1")
    press(page, "Save the secret")
    page.locator("summary", has_text="billing").click()
    press(page, "Save and test")
    expect(page.get_by_text("may send it to 127.0.0.1")).to_be_in_viewport()

    tab("Mail")
    tab("Where things go")
    page.get_by_label("Webhook address").fill(far.url)
    press(page.get_by_role("region", name="Another system"), "Save and send a test")
    expect(page.get_by_text("The webhook took a signed notice")).to_be_in_viewport()

    tab("Integration keys")
    page.get_by_label("Which system is it for?").fill("webshop")
    press(page, "Make the key")
    expect(page.get_by_text("Copy the key now")).to_be_in_viewport()

    tab("Audit")
    expect(page.get_by_text("Tied the secret billing to 127.0.0.1.")).to_be_visible()
    assert_fit_for_everyone(page)
