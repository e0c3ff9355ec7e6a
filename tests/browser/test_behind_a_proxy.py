"""A working day through nginx, over https and under /helpers/, that begins with sign-on."""

from types import SimpleNamespace

import pytest
from playwright.sync_api import expect

from tests.support.browser import assert_fit_for_everyone, sign_in_by_hand, window
from tests.support.kit import pay
from tests.support.model_server import Gate, Say, Use
from tests.support.nginx import nginx, set_public_url
from tests.support.sign_on import CLIENT, SECRET, independent_provider


@pytest.fixture
def provider():
    with independent_provider(a1={"preferred_username": "anna", "groups": ["staff"]}) as url:
        yield url.replace("127.0.0.1", "localhost")  # so that it is another site


@pytest.fixture
def public(heddled, tmp_path):
    with nginx(tmp_path, heddled.url + "/", tls=True) as url:
        set_public_url(heddled, url)
        yield url


@pytest.fixture
def page(browser, public, provider):
    styles = "https://cdn.jsdelivr.net/"  # which the provider's page asks for, and does not get
    site = SimpleNamespace(url=public + "/")
    with window(browser, site, also=(provider, styles), ignore_https_errors=True) as page:
        page.route(styles + "**", lambda route: route.abort())
        yield page


def set_up_sign_on(page, public, provider):
    sign_in_by_hand(page, f"{public}/settings/sign-on")
    expect(page.get_by_text(f"{public}/login/sign-on/return")).to_be_visible()
    page.get_by_label("Groups of members").fill("staff")
    page.get_by_role("button", name="Save the roles").click()
    expect(page.get_by_text("Saved.", exact=True)).to_be_visible()
    page.get_by_label("Provider’s address").fill(provider)
    page.get_by_label("Client ID").fill(CLIENT)
    page.get_by_label("Client secret").fill(SECRET)
    page.get_by_role("button", name="Save and check").click()
    expect(page.get_by_text("It works")).to_be_visible()
    page.get_by_role("button", name="Sign out").click()


def test_sign_on_then_stream_approve_and_upload(page, heddled, public, provider, asking, model):
    set_up_sign_on(page, public, provider)
    page.goto("agents/helper/try#kept")
    assert_fit_for_everyone(page)
    page.get_by_role("link", name="Sign in with your work account").click()
    page.get_by_placeholder("sub").fill("a1")
    page.get_by_role("button", name="Authorize").click()
    page.wait_for_url(f"{public}/agents/helper/try#kept")
    assert {(c["path"], c["secure"]) for c in page.context.cookies(public + "/")} == {
        ("/helpers", True)
    }

    model.script(Use(pay()), Say("Paid in full today.", gate=(gate := Gate())))
    page.get_by_label("Message").fill("Pay it.")
    page.keyboard.press("Enter")
    page.get_by_role("button", name="Approve").click()
    expect(page.locator(".exchange .prose").last).to_contain_text("Paid")
    gate.open()
    expect(page.locator(".exchange[data-state=done] .prose")).to_have_text("Paid in full today.")
    assert len(asking.paid()) == 1

    heddled.agent(model="vllm/scripted", channels=["chat"], workspace=True)
    page.goto("chat/helper")
    large = {"name": "large.txt", "mimeType": "text/plain", "buffer": b"line\n" * 300_000}
    page.get_by_label("Attach files").set_input_files([large])
    page.get_by_label("Message").press("Enter")
    expect(page.get_by_label("Attached files")).to_have_text("large.txt")
    expect(page.get_by_text("That is settled.").first).to_be_visible()
