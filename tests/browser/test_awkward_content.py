"""Errors, unbroken words and wide tables, which a tidy company's data never shows."""

import pytest
from playwright.sync_api import expect

from tests.support.browser import assert_fit_for_everyone, sign_in, window
from tests.support.heddled import PASSWORD, Heddled
from tests.support.model_server import Gate, Say, Use

UNBROKEN = "w" * 60

RICH_REPLY = f"""# Invoices

| Invoice | Customer | Department | Reference | Amount |
|---|---|---|---|--:|
| F-2231 | Logistics | Procurement | {UNBROKEN} | €249.00 |

- See [the terms](https://example.com/terms) and `{UNBROKEN}`

```
{UNBROKEN * 3}
```
"""


def test_the_pages_of_a_first_visit(browser, tmp_path):
    with Heddled(tmp_path, claimed=False) as heddled, window(browser, heddled) as page:
        page.goto("/setup")
        page.get_by_label("Username").fill("two words")
        page.get_by_label("Password").fill(PASSWORD)
        page.keyboard.press("Enter")
        expect(page.get_by_role("alert")).to_contain_text("no spaces")
        assert_fit_for_everyone(page)

        page.get_by_label("Username").fill("alex")
        page.get_by_label("Password").fill(PASSWORD)
        page.keyboard.press("Enter")
        expect(page.get_by_text("Meet your first assistant")).to_be_visible()
        assert_fit_for_everyone(page)


@pytest.mark.parametrize("path", ["/login", "/nowhere"])
def test_a_page_for_strangers(page, path):
    page.goto(path)
    assert_fit_for_everyone(page)


@pytest.mark.parametrize(
    "path", ["/agents", "/agents/billing_support", "/agents/billing_support/try", "/agents/broken"]
)
def test_a_page_about_assistants(page, heddled, path):
    heddled.take_starter()
    heddled.agent(UNBROKEN, description=UNBROKEN * 2)
    heddled.write("agents/broken.yaml", f"name: broken\n{UNBROKEN}: 1\n")
    sign_in(page, path)
    for summary in page.locator("summary:visible").all():
        summary.click()
    assert_fit_for_everyone(page)


def test_a_conversation_with_everything_in_it(page, heddled, model):
    heddled.tool("look_up", type="fixed", config={"value": {UNBROKEN: UNBROKEN}})
    heddled.tool("fail", code="def handle(args, ctx):\n    raise ValueError('No such thing.')\n")
    heddled.agent(model="vllm/scripted", tools=["look_up", "fail"])
    calls = ("look_up", {}), ("fail", {}), ("not_there", {})
    model.script(Use(*calls), Say(RICH_REPLY), Say("Still going.", gate=Gate()))
    sign_in(page, "/agents/helper/try")
    for count, text in enumerate((UNBROKEN * 2, "Two.", "Three."), 1):
        page.get_by_label("Message").fill(text)
        page.keyboard.press("Enter")
        expect(page.locator(".exchange")).to_have_count(count)
        expect(page.get_by_label("Message")).to_have_value("")
    expect(page.locator(".answer__draft")).to_have_text("Still")
    page.get_by_title("Show this step as JSON").first.click()
    assert_fit_for_everyone(page)


def test_the_webhook_address_can_be_copied(page, heddled):
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    sign_in(page, "/agents/helper/settings")
    page.get_by_role("button", name="Copy the webhook’s address").click()
    expect(page.get_by_role("status")).to_have_text("Copied.")
    copied = page.evaluate("() => navigator.clipboard.readText()")
    assert heddled.api.post(copied, json={"text": "Hello"}).status_code == 202
