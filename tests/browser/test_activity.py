import re

from playwright.sync_api import expect

from tests.support.browser import assert_fit_for_everyone, sign_in, window
from tests.support.kit import look, pay, shop
from tests.support.model_server import Fail, Gate, Say, Use

SCRIPTED = "vllm/scripted"


def test_find_a_conversation_and_walk_its_steps_by_keyboard(page, heddled, model, far):
    shop(heddled, far, model=SCRIPTED, policies=[{"tool": "*", "redact": ["iban"]}])
    sign_in(page, "/activity")
    expect(page.get_by_text("Nothing has happened yet")).to_be_visible()
    assert_fit_for_everyone(page)
    table = "| Invoice | Due |\n|---|--:|\n| F-2231 | €249 |"
    model.script(Use(look("F-2231"), text="One moment."), Say(table), Fail(401))
    heddled.api.ask("What is due from NL91ABNA0417164300?")
    heddled.api.ask("Something else")

    page.reload()
    page.get_by_label("Status").select_option("Did not finish")
    expect(page).to_have_url("/activity?status=error")
    assert_fit_for_everyone(page)
    page.get_by_role("link", name="Clear").click()
    page.get_by_label("Search conversations").fill("F-2231")
    page.keyboard.press("Enter")
    expect(page).to_have_url("/activity?q=F-2231")
    page.locator(".conversations a").click()
    expect(page.get_by_role("cell", name="€249")).to_be_visible()
    assert_fit_for_everyone(page)

    page.get_by_role("link", name="Every step").click()
    page.wait_for_load_state()
    for key in (*"jjjjk", "Enter"):
        page.keyboard.press(key)
    expect(page.locator("#step-3")).to_contain_text("Actions on offer")
    assert_fit_for_everyone(page)
    page.get_by_role("link", name="Link to this step").click()
    expect(page.get_by_role("heading", name="Instructions")).to_be_visible()
    assert_fit_for_everyone(page)


def test_follow_live_step_in_settle_stop_and_try_again(page, heddled, model, far):
    shop(heddled, far, model=SCRIPTED)
    far.answer(504)
    first, second = Gate(), Gate()
    model.script(Use(pay(40), gate=first), Say("Never.", gate=second), Say("All done."))
    session = heddled.api.send_message("Pay F-1")["session_id"]
    first.wait_reached()
    sign_in(page, f"/activity/{session}")

    page.get_by_role("button", name="Step in").click()
    page.get_by_label("Your note").fill("Just keep it short.")
    first.open()
    expect(page.get_by_role("heading", name="Did “Pay” happen?")).to_be_visible()
    page.get_by_role("button", name="Add the note").dblclick()
    expect(page.get_by_text("owner stepped in")).to_have_count(1)

    page.get_by_role("link", name="Every step").click()
    page.get_by_role("button", name="Stop").click()
    expect(page.get_by_role("heading", name="It was stopped")).to_be_visible()
    expect(page).to_have_url(f"/activity/{session}/steps")
    page.get_by_role("link", name="What happened").click()
    assert_fit_for_everyone(page)
    page.get_by_label("What you found").fill("It is on the statement.")
    page.get_by_role("button", name="It happened").click()
    expect(page.get_by_text("owner checked: “Pay” did happen.")).to_be_visible()

    page.get_by_role("button", name="Try again").click()
    expect(page.locator(".chapter").last).to_contain_text("All done.")
    expect(page.locator("#state")).to_have_text("Done")
    page.get_by_role("button", name="Branch from here").last.click()
    assert_fit_for_everyone(page)
    page.get_by_role("button", name="Open in Try it").click()
    expect(page).to_have_url(re.compile("/agents/helper/try/s_"))
    expect(page.get_by_label("Message", exact=True)).to_have_value("Pay F-1")


def test_new_turns_and_steps_join_the_page_once(page, heddled):
    heddled.agent()
    session = heddled.api.ask("One")["session_id"]
    sign_in(page, f"/activity/{session}")
    heddled.api.ask("Two", session_id=session)
    expect(page.locator(".chapter [data-kind=reply]")).to_have_count(2)

    page.goto(f"/activity/{session}/steps")
    heddled.api.ask("Three", session_id=session)
    numbers = [str(event["seq"]) for event in heddled.api.events(session)]
    expect(page.locator(".ledger__seq")).to_have_text(numbers)


def test_a_step_opens_without_javascript(browser, heddled):
    heddled.agent()
    session = heddled.api.ask("Hello")["session_id"]
    with window(browser, heddled, java_script_enabled=False) as page:
        sign_in(page, f"/activity/{session}/steps")
        page.locator("#step-3 summary").click()
        page.get_by_role("link", name="Open step 3").click()
        expect(page.get_by_role("heading", name="The person asking")).to_be_visible()
