import re

from playwright.sync_api import expect

from tests.support.browser import assert_fit_for_everyone, sign_in

PRODUCTS = "SKU\tProduct\tPrice\tSupplier\tWarehouse shelf\n" + "".join(
    f"A-{n}\tLinen towel {n}\t€{n}.50\tSample Weavers and Daughters\tB{n}\n" for n in range(1, 9)
)


def press(page, name):
    page.get_by_role("button", name=name, exact=True).last.click()


def test_a_list_is_pasted_searched_replaced_and_renamed(page):
    sign_in(page, "/tools")
    assert_fit_for_everyone(page)
    page.get_by_role("link", name="Look something up").click()
    page.wait_for_url("/tools/new/lookup")
    page.get_by_label("Name", exact=True).fill("Find product")
    page.get_by_label("Paste it").fill(PRODUCTS)
    page.get_by_label("Column to search").select_option("Product")
    expect(page.locator("th[data-searched]")).to_have_text("Product")
    assert_fit_for_everyone(page)

    page.get_by_label("Name", exact=True).press("Enter")
    page.get_by_role("textbox", name="Product").fill("linen towel 2")
    press(page, "Run")
    expect(page.locator("#outcome .facts")).to_contain_text("€2.50")
    page.get_by_text("Exactly what the assistant gets").click()
    assert_fit_for_everyone(page)

    page.get_by_role("link", name="Set-up").click()
    press(page, "Save")
    expect(page.locator(".said")).to_have_text("Nothing had changed.")
    page.wait_for_load_state()
    file = {"name": "new.csv", "mimeType": "text/csv", "buffer": b"Price;Product\n4;Apron\n"}
    page.get_by_label("replace it with a file").set_input_files(file)
    expect(page.locator("td[data-searched]")).to_have_text(["Apron"])
    press(page, "Save")
    expect(page.get_by_label("Rows", exact=True)).to_have_value("Price,Product\n4,Apron\n")

    page.locator("[popovertarget=rename]").first.click()
    page.get_by_label("New name").fill("Price check")
    assert_fit_for_everyone(page)
    press(page, "Rename")
    expect(page).to_have_url(re.compile("/tools/price_check$"))


def test_braces_become_inputs_and_a_typed_key_is_warned_of(page, heddled, far):
    sign_in(page, "/tools/new/http")
    names, warning = page.get_by_label("Name of the input"), page.locator("#key-warning")
    page.get_by_label("Name", exact=True).fill("Refund")
    expect(page.get_by_label("What to send")).to_be_hidden()
    page.get_by_label("Method").select_option("POST")
    page.get_by_label("Address").fill(far.url + "/{oops}")
    expect(names).to_have_value("oops")
    page.get_by_label("Address").fill(far.url + "/{order}")
    expect(names).to_have_value("order")
    press(page, "Add an input")
    page.keyboard.type("Amount eur")
    page.get_by_label("Type of the input").last.select_option("Number")
    page.get_by_label("Headers").fill("Authorization: Bearer abcdef0123456789")
    expect(warning).to_be_visible()
    page.get_by_text("Advanced").click()
    assert_fit_for_everyone(page)
    page.get_by_label("Headers").fill("Authorization: Bearer {{secret.shop_key}}")
    expect(warning).to_be_hidden()

    press(page, "Create and test")
    expect(page.get_by_role("link", name="Add this secret")).to_be_visible()
    heddled.secret("shop_key", "a long enough value")
    page.get_by_label("Order").fill("7")
    page.get_by_label("Amount (€)").fill("12,50")
    press(page, "Run it for real")
    expect(page.get_by_role("heading", name="It worked")).to_be_visible()
    assert [request.json for request in far.requests] == [{"order": "7", "amount_eur": 12.5}]


def test_the_list_a_conflict_and_the_other_tabs_are_fit_for_everyone(page, heddled):
    heddled.tool("greet", type="text", input={"who": "string"}, config={"text": "{{secret.a}}"})
    heddled.tool("bent", type="fixd", description="A line that is wider than a phone. " * 2)
    heddled.agent(tools=["greet"], policies=[{"tool": "greet", "requires_approval": True}])
    sign_in(page, "/tools")
    for path in ("/tools", "/tools/bent", "/tools/greet/used-by"):
        page.goto(path)
        assert_fit_for_everyone(page)

    page.get_by_role("link", name="Set-up").click()
    page.get_by_label("What it does").fill("Says hello.")
    heddled.tool("greet", type="text", input={"who": "string"}, config={"text": "Hi {who}"})
    press(page, "Save")
    expect(page.locator(".diff")).to_contain_text("+description: Says hello.")
    expect(page.get_by_label("Sentence")).to_have_value("Hi {who}")
    assert_fit_for_everyone(page)
