import yaml
from playwright.sync_api import expect

from tests.support.browser import assert_fit_for_everyone, sign_in, window
from tests.support.kit import order, pay, ruled


def written(heddled, name="helper"):
    return yaml.safe_load((heddled.root / f"agents/{name}.yaml").read_text())


def test_an_assistant_is_made_changed_paused_and_renamed(heddled, far, page):
    ruled(heddled, far)
    sign_in(page)
    page.get_by_role("link", name="New agent").click()
    page.get_by_label("Name", exact=True).fill("Pay desk")
    page.get_by_label("Instructions", exact=True).fill("Pay what is due.")
    expect(page.get_by_label("Ask me before “Pay”")).to_be_hidden()
    page.get_by_label("Does pay.").check()
    expect(page.get_by_label("Ask me before “Pay”")).to_be_checked()
    expect(page.get_by_label("Ask me before “Look”")).to_be_hidden()
    page.get_by_role("button", name="Create and try it").click()
    page.wait_for_url("/agents/pay_desk/try")

    tabs = page.get_by_role("navigation", name="This assistant").get_by_role("link")
    assert len({tab.bounding_box()["y"] for tab in tabs.all()}) == 1

    page.get_by_role("link", name="What it can do").click()
    page.wait_for_url("**/actions")
    page.get_by_label("Search the actions").fill("nothing")
    expect(page.get_by_text("No action has those words")).to_be_visible()
    page.get_by_label("Search the actions").fill("loo")
    page.get_by_role("button", name="Add Look").click()
    page.get_by_role("button", name="Remove Pay").click()
    expect(page.get_by_role("dialog")).to_contain_text("“Pay” waits for approval.")
    assert_fit_for_everyone(page)
    page.get_by_role("button", name="Remove it and its rules").click()
    expect(page.get_by_text("and its rule with it")).to_be_visible()

    page.get_by_role("link", name="Settings and advanced").click()
    expect(page.get_by_label("Only certain people")).to_be_hidden()
    page.get_by_label("Let colleagues chat with it").check()
    page.get_by_label("Only certain people").check()
    page.get_by_label("owner", exact=True).check()
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_text("/chat/pay_desk")).to_be_visible()
    page.get_by_role("button", name="Pause").click()
    page.get_by_role("button", name="Pause it").click()
    expect(page.get_by_text("Paused by owner.")).to_be_visible()
    assert_fit_for_everyone(page)
    page.get_by_role("button", name="Rename").click()
    page.get_by_label("New name").fill("Lookups")
    page.keyboard.press("Enter")
    page.wait_for_url("/agents/lookups")
    expect(page.get_by_text("Paused by owner.")).to_be_visible()
    made = written(heddled, "lookups")
    assert (made["adapters"]["tools"], made["chat"]) == (["look"], {"people": ["owner"]})


def test_a_rule_is_previewed_as_it_is_built_and_then_asked_about(heddled, far, page):
    ruled(heddled, far)
    for amount in (50, 150, 250):
        heddled.api.ask(order(pay(amount)))
    sign_in(page, "/agents/helper/rules/new")
    preview = page.locator("#preview")
    expect(page.get_by_label("Euros a day")).to_be_hidden()
    page.get_by_label("Ask me first").check()
    expect(preview).to_contain_text("these 3 of 3 calls")

    page.get_by_text("Apply it only in some cases").click()
    when = page.get_by_label("When", exact=True)
    page.get_by_label("Which action").select_option("look")
    expect(when.locator("option")).to_have_text(["No condition", "ID"])
    page.get_by_label("Which action").select_option("pay")
    when.select_option("amount_eur")
    page.get_by_label("Value", exact=True).fill("100")
    expect(preview).to_contain_text("these 2 of 3 calls")
    page.get_by_role("button", name="Add another condition").click()
    expect(page.get_by_label("And when")).to_be_visible()
    for fold in page.locator("#fields details:not([open]) > summary:visible").element_handles():
        fold.click()
    assert_fit_for_everyone(page)
    page.get_by_role("button", name="Save the rule").click()
    page.wait_for_url("**/rules")
    rule = {"tool": "pay", "when": {"amount_eur": {"above": 100}}, "requires_approval": True}
    assert written(heddled)["policies"] == [rule]

    page.get_by_label("Invoice").fill("F-9")
    page.get_by_label("Amount").fill("101")
    page.keyboard.press("Enter")
    expect(preview).to_contain_text("It would wait for approval")
    assert_fit_for_everyone(page)
    page.get_by_label("Amount").fill("100")
    expect(preview).to_be_empty()
    page.get_by_label("Action", exact=True).select_option("look")
    expect(page.get_by_label("ID", exact=True)).to_be_visible()


def test_without_javascript_a_button_gives_the_preview(heddled, far, browser):
    ruled(heddled, far)
    heddled.api.ask(order(pay(600)))
    with window(browser, heddled, java_script_enabled=False) as page:
        sign_in(page, "/agents/helper/rules/new")
        page.get_by_label("Cap what it may spend").check()
        page.get_by_label("Euros a day").fill("500")
        page.get_by_role("button", name="Preview").click()
        expect(page.locator("#preview")).to_contain_text("would have stopped this 1 of 1 call")
        page.get_by_role("button", name="Save the rule").click()
        expect(page.locator(".rows")).to_contain_text("“Pay” moves at most €500 a day.")
