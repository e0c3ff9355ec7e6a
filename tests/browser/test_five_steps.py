"""From a first visit to an approved action of one's own making, counting the effort."""

from collections import Counter

from playwright.sync_api import expect

from tests.support.browser import window
from tests.support.heddled import PASSWORD, Heddled


class Newcomer:
    def __init__(self, page):
        self.page, self.effort = page, Counter()
        page.on("load", lambda _: self.effort.update(["screens"]))

    def type(self, label, text):
        self.effort["fields"] += 1
        self.page.get_by_label(label, exact=True).fill(text)

    def click(self, role, name):
        self.effort["clicks"] += 1
        self.page.get_by_role(role, name=name).last.click()


def test_an_action_an_assistant_a_try_an_approval_and_the_record(browser, tmp_path, far):
    with (
        Heddled(tmp_path, claimed=False) as heddled,
        window(browser, heddled, reduced_motion="no-preference") as page,
    ):
        me = Newcomer(page)
        page.goto("/")
        me.type("Username", "alex")
        me.type("Password", PASSWORD)
        me.click("button", "Claim")

        me.click("link", "New tool")
        me.click("link", "Send a webhook")
        me.type("Name", "Cancel order")
        me.type("Address", far.url + "/orders/{order_number}")
        me.click("button", "Create and test")

        me.click("link", "Make an assistant with it")
        me.type("Name", "Order desk")
        me.type("Instructions", "Cancel an order when a customer asks.")
        expect(page.get_by_label("Ask me before “Cancel order”")).to_be_checked()
        me.click("button", "Create and try it")

        page.wait_for_url("/agents/order_desk/try")
        me.type("Message", "Cancel order 5512")
        me.click("button", "Send")
        expect(page.get_by_role("button", name="Approve")).to_be_visible()
        assert not far.requests
        me.click("button", "Approve")
        expect(page.locator(".exchange[data-state=done]")).to_be_visible()

        assert [request.path for request in far.requests] == ["/orders/5512"]
        assert me.effort == {"clicks": 8, "fields": 7, "screens": 7}
        page.goto("/activity?q=5512")
        page.get_by_role("link", name="Cancel order 5512").click()
        expect(page.get_by_text("alex approved “Cancel order” in Try it.")).to_be_visible()
        page.get_by_role("link", name="Every step").click()
        expect(page.get_by_role("link", name="Every step")).to_have_attribute(
            "aria-current", "page"
        )
