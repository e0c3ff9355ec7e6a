import re

from playwright.sync_api import expect

from tests.support.browser import PHONE, assert_fit_for_everyone, sign_in
from tests.support.kit import pay
from tests.support.model_server import Gate, Say, Use

TRY_IT = "/agents/helper/try"
IBAN = "NL91ABNA0417164300"


def say(page, text):
    page.get_by_label("Message").fill(text)
    page.keyboard.press("Enter")
    expect(page.get_by_label("Message")).to_have_value("")


def replies(page):
    return page.locator(".exchange[data-state=done] .prose")


def test_the_starter_leads_to_an_approval_in_place(page, heddled):
    heddled.take_starter()
    sign_in(page, "/agents/billing_support/try")
    page.set_viewport_size(PHONE)
    page.get_by_role("button", name="Issue a refund of €40").click()

    expect(page.get_by_role("heading", name="Issue refund €40.00")).to_be_in_viewport()
    expect(page.get_by_text("This is your own request.")).to_be_visible()
    assert_fit_for_everyone(page)
    expect(page.get_by_role("link", name="Approvals 1 waiting")).to_be_visible()

    page.get_by_role("button", name="Approve").dblclick()
    expect(replies(page)).to_contain_text("Refunded €40")
    expect(page.locator(".request")).to_have_count(0)
    expect(page.get_by_role("link", name="Approvals", exact=True)).to_be_visible()


def test_it_carries_on_after_a_decision_made_elsewhere(page, heddled, asking, model):
    model.script(Use(pay(1), pay(2)), Say("Both settled."), Say("No other news."))
    sign_in(page, TRY_IT)
    say(page, "Pay both.")
    page.get_by_label("Note").last.fill("Not the second.")
    say(page, "Any news?")
    expect(page.locator(".exchange").last).to_contain_text("Queued until the wait above is over")

    anna, first = heddled.person("anna", "viewer"), asking.waiting()[0]
    anna.post(f"/api/approvals/{first}", json={"decision": "approved"}).raise_for_status()
    expect(page.locator(".request")).to_have_count(1)
    page.get_by_role("button", name="Refuse").click()
    expect(replies(page)).to_have_text(["Both settled.", "No other news."])
    expect(page.locator(".answer .notice")).to_contain_text("Their note: Not the second.")
    assert asking.paid() == [{"invoice": "F-1", "amount_eur": 1}]


def test_stop_withdraws_the_request(page, asking, model):
    model.script(Use(pay()))
    sign_in(page, TRY_IT)
    say(page, "Pay it.")
    expect(page.locator(".request")).to_be_visible()
    with page.expect_request("**/stop") as sent:
        page.get_by_role("button", name="Stop").click()

    expect(page.locator(".answer")).to_contain_text("stopped before it had finished")
    assert sent.value.post_data_json["turn_id"].startswith("t_")
    assert (asking.waiting(), asking.paid()) == ([], [])


def test_the_asker_sees_real_values_and_the_steps_do_not(page, asking, model):
    asking.rule({"tool": "*", "redact": ["iban"]})
    gate = Gate()
    model.script(Use(pay(invoice=IBAN), text=f"Paying {IBAN}."), Say(f"{IBAN} is paid.", gate=gate))
    sign_in(page, TRY_IT)
    say(page, f"Pay {IBAN}")
    expect(page.locator(".values")).to_contain_text(IBAN)
    page.get_by_role("button", name="Approve").click()
    expect(page.locator(".answer__draft")).to_have_text(IBAN)
    gate.open()

    for _ in ("as it arrived", "after a reload"):
        expect(replies(page)).to_have_text([f"Paying {IBAN}.", f"{IBAN} is paid."])
        expect(page.locator(".question__words")).to_have_text(f"Pay {IBAN}")
        expect(page.locator(".step__words").first).to_have_text("Pay hidden IBAN")
        page.get_by_title("Show this step as JSON").last.click()
        expect(page.locator(".step pre").last).to_contain_text(re.compile(r"\[iban #[a-p]{10}\]"))
        assert IBAN not in page.locator("#panel").inner_html()
        page.reload()
    assert_fit_for_everyone(page)
