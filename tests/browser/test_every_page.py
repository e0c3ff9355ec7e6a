"""Every page that a link leads to, with a company's real data on it."""

import pytest

from tests.support.browser import Forms, assert_fit_for_everyone, sign_in, window
from tests.support.company import run_a_month
from tests.support.pages import every_page

SHARES = 3


def one_of_each(paths):
    """The two assistants' pages are the same pages, and so are the actions'."""
    return [
        path for path in paths if not any(name in path for name in ("payables", "issue_refund"))
    ]


@pytest.mark.timeout(600)
@pytest.mark.parametrize("share", range(SHARES))
def test_no_axe_violation_and_no_sideways_scroll(browser, timed, model, far, share):
    run_a_month(timed, model, far, days=3)
    paths = one_of_each(every_page(Forms(timed).sign_in()))
    assert {"/", "/spending", "/activity", "/tools", "/people", "/settings"} <= set(paths)

    with window(browser, timed) as page:
        sign_in(page, "/")
        for path in paths[share::SHARES]:
            page.goto(path)
            assert_fit_for_everyone(page)


@pytest.mark.parametrize("role", ["viewer", "member"])
def test_nobody_is_shown_a_link_that_they_may_not_follow(timed, model, far, role):
    run_a_month(timed, model, far, days=1)
    timed.person("someone", role)

    paths = every_page(Forms(timed).sign_in("someone"))

    assert "/activity" in paths
    assert "/settings" not in paths
