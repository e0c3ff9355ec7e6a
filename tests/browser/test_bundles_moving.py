from playwright.sync_api import expect

from tests.support.browser import assert_fit_for_everyone, sign_in


def test_an_assistant_is_exported_deleted_and_imported_again(page, heddled, tmp_path_factory):
    heddled.tool("ledger", "def handle(args, ctx):\n    return ctx.secret('ledger_key')\n")
    address = "https://example.com/" + "long" * 30 + "/{{secret.hook}}"
    heddled.tool("post_invoice", type="webhook", config={"url": address})
    heddled.agent(
        tools=["ledger", "post_invoice"],
        policies=[{"tool": "post_invoice", "requires_approval": True}],
        triggers=[{"schedule": "0 9 * * 1-5", "message": "Go.", "deliver_to": "jo@example.com"}],
    )
    heddled.secret("hook", "a-long-private-value")
    sign_in(page, "/agents/helper/instructions")
    page.get_by_role("link", name="Export").click()
    with page.expect_download() as download:
        page.get_by_role("button", name="Download").click()
    file = tmp_path_factory.mktemp("downloads") / download.value.suggested_filename
    download.value.save_as(file)
    (heddled.root / "agents/helper.yaml").unlink()

    page.goto("/agents")
    page.get_by_role("link", name="Import").click()
    page.get_by_label("The exported file").set_input_files(file)
    page.get_by_role("button", name="See what it brings").click()
    page.get_by_text("Read it", exact=True).click()
    expect(page.get_by_text("def handle")).to_be_visible()
    assert_fit_for_everyone(page)
    page.get_by_role("button", name="Import").click()

    expect(page.get_by_text("Paused by owner.")).to_be_visible()
    assert file.name == "helper.heddled.zip"
