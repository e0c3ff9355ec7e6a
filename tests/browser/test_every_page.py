"""Every page that a link leads to, with a company's real data on it."""

import pytest
from playwright.sync_api import expect

from heddled.web.stylesheet import stylesheet
from tests.support.browser import PHONE, Forms, assert_fit_for_everyone, sign_in, window
from tests.support.company import run_a_month
from tests.support.jarvis_work import build_a_checker
from tests.support.model_server import Say
from tests.support.pages import every_page

_BROKEN_FIGURES = """() => [...document.querySelectorAll(".stat__figure")].filter((figure) => {
    figure.textContent = "€12,345,678.90";
    const text = document.createRange();
    text.selectNodeContents(figure);
    const [line, ...more] = text.getClientRects();
    return more.length || line.right > figure.parentElement.getBoundingClientRect().right;
}).length"""


def one_of_each(paths):
    """The two assistants' pages are the same pages, and so are the actions'."""
    twins = ("/agents/payables", "/tools/issue_refund", "/jarvis/things/tool/notify")
    return [path for path in paths if not path.startswith(twins)]


@pytest.mark.timeout(600)
def test_no_axe_violation_and_no_sideways_scroll(browser, timed, model, far):
    run_a_month(timed, model, far, days=3)
    timed.write("jarvis/workbench/data/invoices.csv", "Invoice,Net\nF-2231,249")
    build_a_checker(timed, model)
    build_a_checker(timed, model)
    paths = one_of_each(every_page(Forms(timed).sign_in()))
    assert {"/", "/spending", "/activity", "/tools", "/people", "/settings"} <= set(paths)

    with window(browser, timed) as page:
        sign_in(page, "/")
        for path in paths:
            page.goto(path)
            assert_fit_for_everyone(page)


def test_faint_text_is_caught_among_looks_that_have_passed(page):
    page.goto("/login")
    assert_fit_for_everyone(page)

    for faint in ("color: light-dark(black, #222)", "background: var(--ink-soft)", "opacity: 0.1"):
        page.locator("label").first.evaluate("(e, css) => e.style.cssText = css", faint)
        with pytest.raises(AssertionError, match="color-contrast"):
            assert_fit_for_everyone(page)


def test_a_link_that_looks_like_the_words_around_it_is_caught(page):
    page.goto("/login")
    markup = "<p>Some words that go before <a href='/'>a link</a> and after it.</p>"
    page.locator("form").evaluate("(e, html) => e.insertAdjacentHTML('beforeend', html)", markup)
    assert_fit_for_everyone(page)

    page.get_by_text("a link", exact=True).evaluate("(e) => e.style.textDecoration = 'none'")
    with pytest.raises(AssertionError, match="link-in-text-block"):
        assert_fit_for_everyone(page)


def test_light_and_dark_differ_in_colours_alone():
    """Which lets axe's other rules run in one of the two: `light-dark()` takes only colours."""
    assert b"prefers-color-scheme" not in stylesheet().content


def test_a_long_figure_stays_whole_and_an_arrow_has_room_on_a_phone(page, heddled, model):
    model.script(Say("Hello."))
    heddled.api.ask("Hello")
    page.set_viewport_size(PHONE)
    sign_in(page, "/")
    expect(page.locator(".stat__figure")).to_have_count(4)
    assert page.evaluate(_BROKEN_FIGURES) == 0
    assert page.evaluate("() => document.documentElement.scrollWidth") == PHONE["width"]

    page.goto("/activity")
    expect(page.locator("select").first).to_have_css("appearance", "none")
    expect(page.locator("select").first).to_have_css("padding-right", "32px")


@pytest.mark.parametrize("role", ["viewer", "member"])
def test_nobody_is_shown_a_link_that_they_may_not_follow(timed, model, far, role):
    run_a_month(timed, model, far, days=1)
    build_a_checker(timed, model)
    timed.person("someone", role)

    paths = every_page(Forms(timed).sign_in("someone"))

    assert "/activity" in paths
    assert "/settings" not in paths
