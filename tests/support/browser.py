"""A person at the console: with a real Chromium, or with plain forms and no JavaScript."""

import html
import re
import shutil
from contextlib import contextmanager
from functools import cache
from pathlib import Path

import pytest
from axe_playwright_python.base import AXE_SCRIPT
from playwright.sync_api import expect, sync_playwright

from tests.support.heddled import ADMIN, PASSWORD, PATIENCE_S

DESK = {"width": 1360, "height": 850}
PHONE = {"width": 375, "height": 740}

# The first is the same engine without the browser's own window, and a third of the work.
_BROWSERS = ("chromium-headless-shell", "chromium", "chromium-browser")

_STAY_OFFLINE = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
]

# No page lives long enough to repay optimising its scripts, or collecting their garbage.
_SHORT_LIVED_SCRIPTS = "--js-flags=--no-turbofan --no-maglev --min-semi-space-size=64"

# The page itself, and each pane that scrolls inside it. Tables may scroll: nothing else can help.
_TOO_WIDE = """() => [document.documentElement, ...document.querySelectorAll("body *")]
    .filter((e) => e === document.documentElement || getComputedStyle(e).overflowX === "auto")
    .filter((e) => e.tagName !== "TABLE" && e.scrollWidth > e.clientWidth)
    .map((e) => `${e.tagName}.${e.className}`)"""

# Playwright can click sooner than any person: on a busy machine, before a page's scripts have run.
_NO_CLICKS_BEFORE_SCRIPTS = """{
    const sheet = new CSSStyleSheet();
    sheet.replaceSync("html { pointer-events: none }");
    document.adoptedStyleSheets = [sheet];
    addEventListener("DOMContentLoaded", () => (document.adoptedStyleSheets = []));
}"""

_AUDIT = (Path(__file__).parent / "accessibility.js").read_text("utf-8")


@contextmanager
def chromium():
    program = next(filter(None, map(shutil.which, _BROWSERS)), None)
    if program is None:
        pytest.skip("chromium is not installed")
    expect.set_options(timeout=PATIENCE_S * 1000)
    with sync_playwright() as playwright:
        options = [*_STAY_OFFLINE, _SHORT_LIVED_SCRIPTS]
        browser = playwright.chromium.launch(executable_path=program, args=options)
        yield browser
        browser.close()


@contextmanager
def window(browser, heddled, also=(), **options):
    """A page that fails the test on a script error, a CSP report or a request to another site."""
    options = {"viewport": DESK, "reduced_motion": "reduce", **options}
    context = browser.new_context(base_url=heddled.url, **options)
    if options.get("java_script_enabled", True):
        context.add_init_script(_NO_CLICKS_BEFORE_SCRIPTS)
    page, faults = context.new_page(), []

    def note_error(message):
        # Chromium logs every refused form and lost connection, which tests cause on purpose.
        lost = message.text.startswith("Failed to load resource")
        if message.type == "error" and (not lost or "/static/" in message.location["url"]):
            faults.append(message.text)

    page.on("console", note_error)
    page.on("pageerror", lambda error: faults.append(str(error)))
    page.on("request", lambda r: r.url.startswith((heddled.url, *also)) or faults.append(r.url))
    yield page
    context.close()
    assert faults == [], faults


def sign_in(page, path="/agents", name=ADMIN):
    """Sends the form without drawing it. The page shares the cookies."""
    form = {**_hidden(page.request.get("/login").text()), "username": name, "password": PASSWORD}
    assert page.request.post("/login", form=form, max_redirects=0).status == 303
    page.goto(path)


def sign_in_by_hand(page, path, name=ADMIN):
    page.goto(path)
    page.get_by_label("Username").fill(name)
    page.get_by_label("Password", exact=True).fill(PASSWORD)
    page.get_by_role("button", name="Sign in").click()
    page.wait_for_url(path)


def assert_fit_for_everyone(page):
    """No axe violation and no sideways scroll, at both sizes, in light and in dark."""
    for size in (PHONE, DESK):
        page.set_viewport_size(size)
        too_wide = page.evaluate(_TOO_WIDE)
        assert too_wide == [], f"{page.url} at {size}: {too_wide}"
        for scheme in ("dark", "light"):
            page.emulate_media(color_scheme=scheme, reduced_motion="reduce")
            assert_accessible(page, everything=scheme == "light")


def assert_accessible(page, everything=True):
    if not page.evaluate("() => 'axe' in window"):
        page.evaluate(AXE_SCRIPT)
    passed = _looks_passed(page.context.browser)
    audit = page.evaluate(_AUDIT, {"everything": everything, "passed": "\n".join(passed)})
    assert audit["found"] == [], f"{page.url}: {audit['found']}"
    passed.update(audit["passed"])


@cache
def _looks_passed(_browser):
    """The looks of text whose contrast this browser has measured, and found enough."""
    return set()


class Forms:
    """A browser with no JavaScript: it keeps cookies and sends a page's hidden fields."""

    def __init__(self, heddled):
        self.http = heddled.client()

    def get(self, path, **options):
        return self.http.get(path, follow_redirects=True, **options)

    def hidden(self, path):
        return _hidden(self.get(path).text)

    def submit(self, path, to=None, follow=True, **fields):
        data = {**self.hidden(path), **fields}
        return self.http.post(to or path, data=data, follow_redirects=follow)

    def sign_in(self, name=ADMIN):
        signed_in = self.submit("/login", follow=False, username=name, password=PASSWORD)
        assert signed_in.is_redirect, words(signed_in)
        return self


def _hidden(markup):
    fields = re.findall(r'type="hidden" name="(\w+)" value="([^"]*)"', markup)
    return {name: html.unescape(value) for name, value in fields}


def words(response):
    """What a page says, without its markup."""
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", response.text)).split())
