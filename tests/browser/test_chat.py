import re

import pytest
from playwright.sync_api import expect

from heddled.web.console.transcript import TURNS_PER_PAGE
from tests.support.browser import PHONE, assert_fit_for_everyone, sign_in
from tests.support.kit import pay, payments, shop
from tests.support.long_record import lengthen
from tests.support.model_server import Gate, Say, Use

CHAT = "/chat/helper"


def say(page, text):
    page.wait_for_load_state()  # until its script has loaded, Enter only breaks the line
    page.get_by_label("Message").fill(text)
    page.keyboard.press("Enter")


def replies(page):
    return page.locator(".exchange[data-state=done] .prose")


def test_a_colleagues_chat_through_an_approval(page, heddled, model, far):
    policies = [{"tool": "pay", "requires_approval": True}]
    about = "Settles invoices, once someone in finance has signed them off."
    shop(
        heddled, far, model="vllm/scripted", channels=["chat"], policies=policies, description=about
    )
    heddled.person("anna", "viewer")
    gate = Gate()
    model.script(Use(pay(), text="I will ask."), Say("Settled, **in full**.", gate=gate))
    sign_in(page, "/chat", "anna")
    assert_fit_for_everyone(page)
    page.set_viewport_size(PHONE)
    page.get_by_role("link", name="Helper").click()
    say(page, "Please settle the bakery's invoice.")

    expect(page.get_by_text("Someone has to sign this off first.")).to_be_in_viewport()
    expect(page.get_by_role("button", name="Approve")).to_have_count(0)
    assert_fit_for_everyone(page)
    expect(page.get_by_role("navigation").get_by_role("link")).to_contain_text("Waiting")

    page.set_viewport_size(PHONE)
    page.get_by_role("link", name="New conversation").click()
    page.wait_for_url(CHAT)
    assert_fit_for_everyone(page)
    page.set_viewport_size(PHONE)
    page.get_by_role("link", name="Please settle").click()
    [request] = heddled.api.approvals()
    heddled.api.decide(request).raise_for_status()
    expect(page.locator(".answer__draft")).to_have_text("Settled,")
    page.reload()
    expect(page.locator(".answer__draft")).to_have_text("Settled,")
    gate.open()
    expect(replies(page)).to_have_text(["I will ask.", "Settled, in full."])
    expect(page.get_by_text("Waiting for approval")).to_have_count(0)
    assert len(payments(far)) == 1

    heddled.write("agents/helper.yaml", "name: helper\nmodle: mock/echo\n")
    say(page, "Thank you.")
    expect(page.get_by_role("alert")).to_contain_text("Helper is unavailable right now.")
    expect(page.get_by_label("Message")).to_have_value("Thank you.")

    page.get_by_role("button", name="Your conversations").click()
    expect(page.get_by_role("navigation").get_by_role("link")).to_contain_text("Answered today")
    page.get_by_role("button", name="Sign out").click()
    page.wait_for_url(re.compile("/login"))


@pytest.mark.parametrize("root", [CHAT, "/agents/helper/try"])
def test_earlier_messages_come_in_above_and_new_ones_below(page, heddled, root):
    heddled.agent(channels=["chat", "webchat"])
    sign_in(page, root)
    say(page, "Question 1?")
    expect(replies(page)).to_have_count(1)
    lengthen(heddled, page.url.rpartition("/")[2], 2 * TURNS_PER_PAGE + 1)
    page.reload()
    questions = page.locator(".question__words")
    expect(questions.last).to_be_in_viewport()

    for count in (2 * TURNS_PER_PAGE, 2 * TURNS_PER_PAGE + 2):
        reading = questions.first.inner_text()
        page.get_by_role("link", name="Show earlier messages").click()
        expect(questions).to_have_count(count)
        expect(questions.get_by_text(reading)).to_be_in_viewport()
    say(page, f"Question {count + 1}?")
    expect(questions).to_have_text([f"Question {number + 1}?" for number in range(count + 1)])
    expect(page.get_by_role("link", name="Show earlier messages")).to_have_count(0)
