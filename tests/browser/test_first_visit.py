from playwright.sync_api import expect

from tests.support.browser import window
from tests.support.heddled import PASSWORD, Heddled


def test_from_claiming_to_a_first_answer(browser, tmp_path):
    with (
        Heddled(tmp_path, claimed=False) as heddled,
        window(browser, heddled, timezone_id="America/New_York") as page,
    ):
        page.goto("/")
        expect(page.get_by_text("your time zone, America/New York")).to_be_visible()
        page.get_by_label("Username").fill("Alex")
        page.get_by_label("Password").fill(PASSWORD)
        page.get_by_role("button", name="Claim it").click()
        page.get_by_role("button", name="Start with the example").click()
        page.wait_for_url("**/try")  # Enter sends only once the script has loaded
        expect(page.get_by_text("This is the stand-in model.")).to_be_visible()

        page.get_by_label("Message").fill("Is invoice F-2231 paid?")
        page.keyboard.press("Enter")

        expect(page.locator(".exchange[data-state=done] .prose")).to_contain_text("unpaid")
        question, lookup, found, reply = (page.locator(".step").nth(n) for n in range(4))
        expect(page.locator(".step")).to_have_count(4)
        expect(question.locator(".step__words")).to_have_text("Is invoice F-2231 paid?")
        expect(lookup).to_contain_text("The assistant used “Lookup invoice”.")
        expect(found.locator(".facts")).to_contain_text("€249.00")
        expect(reply.locator(".prose")).to_contain_text("unpaid")

        expect(lookup.locator("pre")).to_be_hidden()
        lookup.get_by_title("Show this step as JSON").click()
        expect(lookup.locator("pre")).to_be_visible()
        expect(lookup.locator("pre")).to_contain_text('"invoice_number": "F-2231"')

        services = heddled.services
        settings = heddled.run(services.store.read(services.engine.vault.load))
        assert settings.get("timezone") == "America/New_York"
        [session] = heddled.client(f"alex:{PASSWORD}").get("/api/sessions").json()
        assert (session["channel"], session["env"]) == ("webchat", "dev")
        assert page.url.endswith(session["id"])


def test_the_whole_path_works_without_javascript(browser, tmp_path):
    with (
        Heddled(tmp_path, claimed=False) as heddled,
        window(browser, heddled, java_script_enabled=False) as page,
    ):
        page.goto("/")
        page.get_by_label("Username").fill("alex")
        page.get_by_label("Password").fill(PASSWORD)
        page.get_by_role("button", name="Claim it").click()
        page.get_by_role("button", name="Start with the example").click()
        page.get_by_role("button", name="Look up invoice F-2229").click()
        expect(page.locator(".answer .prose")).to_contain_text("Example Bakery")

        page.get_by_label("Message").fill("And invoice F-2231?")
        page.get_by_role("button", name="Send").click()
        expect(page.locator(".exchange[data-state=done]")).to_have_count(2)
        expect(page.locator(".step")).to_have_count(8)
