from playwright.sync_api import expect

from tests.support.browser import assert_fit_for_everyone, sign_in
from tests.support.crm_server import CrmServer


def test_adding_a_server_and_ticking_its_actions(page, heddled):
    sign_in(page, "/agents/helper/actions")
    page.get_by_role("link", name="Add an MCP server").click()
    with CrmServer() as crm:
        page.get_by_label("A short name").fill("crm")
        page.get_by_label("Address", exact=True).fill(crm.url)
        page.get_by_role("button", name="Add it").click()
        find = page.get_by_role("group", name="Find")
        find.get_by_label("Find a customer").check()
    find.get_by_label("It only reads").check()
    page.get_by_label("Pay money back").check()
    page.get_by_role("button", name="Save").click()
    page.get_by_role("button", name="Check it now").click()
    expect(page.get_by_text("Could not connect")).to_be_visible()
    assert_fit_for_everyone(page)
    (server,) = heddled.services.catalogue.version("helper").agent.mcp_servers
    assert (server.only, server.read_only) == (("find", "refund"), ("find",))
