from playwright.sync_api import expect

from tests.support import kit
from tests.support.browser import assert_fit_for_everyone, sign_in


def test_a_childs_request_is_followed_in_activity_and_decided_in_try_it(page, heddled, far):
    kit.ruled(heddled, far, {"requires_approval": True}, name="billing")
    heddled.agent()
    far.answer(json={"receipt": "R-77"})
    sign_in(page, "/agents/helper/actions")
    expect(page.get_by_role("button", name="Add Ask helper")).to_have_count(0)
    page.get_by_role("button", name="Add Ask billing").click()
    expect(page.get_by_role("link", name="Ask billing")).to_be_visible()
    expect(page.locator("button[value='agent:billing']")).to_have_count(0)
    page.goto("/agents/helper/try")
    page.get_by_label("Message").fill(kit.order(("ask_billing", {"message": kit.order(kit.pay())})))
    page.keyboard.press("Enter")
    expect(page.get_by_role("button", name="Approve")).to_be_visible()
    child, parent = heddled.api.get("/api/sessions").json()

    other = page.context.new_page()
    other.goto(f"{heddled.url}/activity/{parent['id']}")
    expect(other.get_by_role("heading", name="Billing is waiting for approval")).to_be_visible()
    expect(other.get_by_text("The assistant asked Billing.")).to_be_visible()
    assert_fit_for_everyone(other)
    other.get_by_role("link", name="Open its conversation").first.click()
    expect(other.get_by_text("Helper asked.")).to_be_visible()
    other.get_by_role("link", name="Helper", exact=True).click()
    expect(other).to_have_url(f"{heddled.url}/activity/{parent['id']}")
    assert other.goto(f"{heddled.url}/agents/billing/try/{child['id']}").status == 404

    page.get_by_role("button", name="Approve").click()
    expect(page.locator(".exchange[data-state=done] .prose")).to_contain_text("R-77")
    expect(page.locator(".request")).to_have_count(0)
    assert kit.amounts(far) == [100]
