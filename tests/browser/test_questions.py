from playwright.sync_api import expect

from tests.browser.test_chat import replies, say
from tests.support.browser import PHONE, assert_fit_for_everyone, sign_in
from tests.support.kit import amounts, shop, texts
from tests.support.model_server import Gate, Say, Use

IBAN = "NL91ABNA0417164300"
STEPS = ("Find the open invoices", "Choose the account", "Pay them")


def plan(*statuses):
    steps = [{"text": text, "status": s} for text, s in zip(STEPS, statuses, strict=True)]
    return "plan", {"steps": steps}


def test_a_colleague_follows_a_plan_steers_and_answers_on_a_card(page, heddled, model):
    hiding = [{"tool": "*", "redact": ["iban"]}]
    tools = ["ask_user", "plan"]
    heddled.agent(model="vllm/scripted", channels=["chat"], tools=tools, policies=hiding)
    choices = [f"Main, {IBAN}", "<b>Savings</b>"]
    question = "ask_user", {"question": "Which account?", "choices": choices, "default": "Main"}
    gate = Gate()
    model.script(
        Use(plan("doing", "todo", "todo")),
        Use(plan("done", "doing", "todo"), question, text="Found three.", gate=gate),
        Use(plan("done", "done", "done")),
        Say("All paid."),
        Say("You are welcome."),
    )
    sign_in(page, "/chat/helper")
    say(page, "Pay the open invoices.")
    expect(page.locator(".checklist")).to_contain_text("0 of 3 done")
    say(page, "/steer only this year's")
    expect(page.get_by_text("Added while it worked")).to_be_visible()
    say(page, "Thank you.")
    expect(page.locator(".question--queued")).to_contain_text("Queued")

    page.set_viewport_size(PHONE)
    gate.open()
    expect(page.get_by_role("button", name=choices[0])).to_be_in_viewport()
    expect(page.locator(".checklist")).to_contain_text("1 of 3 done")
    expect(page.get_by_text("Waiting for approval")).to_have_count(0)
    assert_fit_for_everyone(page)
    expect(page.get_by_role("navigation")).to_contain_text("Waiting for your answer")

    chat = page.url
    page.goto(f"/activity/{chat.rpartition('/')[2]}")
    expect(page.locator("#attention")).to_contain_text("Which account?")
    assert IBAN not in page.content()
    page.get_by_role("link", name="Answer in the chat").click()
    page.wait_for_url(chat)
    page.get_by_label("Message").fill("Half a thought")
    page.get_by_role("button", name=choices[1]).dblclick()

    expect(replies(page).last).to_have_text("You are welcome.")
    expect(page.locator(".exchange")).to_have_count(2)
    expect(page.locator(".choices")).to_have_count(0)
    expect(page.locator("#problem")).to_be_hidden()
    expect(page.get_by_label("Message")).to_have_value("Half a thought")
    assert '{"answer":"<b>Savings</b>"}' in texts(model.requests[2], "tool")


def test_switched_on_in_the_console_the_stand_in_asks_in_try_it(page, heddled, far):
    shop(heddled, far, model="mock/echo")
    sign_in(page, "/agents/helper/actions")
    page.get_by_role("button", name="Add Ask user").click()
    expect(page.get_by_role("button", name="Remove Ask user")).to_have_count(1)

    page.goto("/agents/helper/try")
    say(page, "Pay invoice F-1")
    expect(page.locator(".asking")).to_contain_text("I need the amount")
    say(page, "40 euros")
    expect(page.locator(".exchange[data-state=done] .asking--over")).to_be_visible()
    assert amounts(far) == [40]

    page.goto("/agents/helper/actions")
    page.get_by_role("button", name="Remove Ask user").click()
    expect(page.get_by_role("button", name="Add Ask user")).to_be_visible()
