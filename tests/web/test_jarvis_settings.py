"""The tab Jarvis under Settings."""

import pytest

from heddled.tools.sandbox import Sandbox
from tests.support.browser import Forms, words
from tests.support.kit import MODEL

TAB = "/settings/jarvis"


@pytest.fixture
def admin(heddled):
    return Forms(heddled).sign_in()


def test_it_is_turned_on_and_says_what_it_lacks(heddled, admin):
    on = admin.submit(TAB, form="jarvis_switch", jarvis_enabled="yes")
    assert "needs a real model" in words(on) and "Open Jarvis" in words(on)
    chosen = words(admin.submit(TAB, form="jarvis_switch", jarvis_model=MODEL))
    assert "real model" not in chosen and f"needs the price of {MODEL}" in chosen
    heddled.set(f"price.{MODEL}", "input=1 output=5")
    assert "Jarvis needs" not in words(admin.get(TAB))
    assert "Set “Jarvis” to yes" in words(admin.get("/settings/audit"))


def test_limits_are_saved_whole_or_not_at_all(owner, heddled, admin):
    limits = {"form": "jarvis_limits", "jarvis_steps": "20", "jarvis_daily_budget_eur": "0"}
    assert admin.submit(TAB, **limits, jarvis_budget_eur="lots").status_code == 400
    assert owner.read(heddled.services.engine.vault.load).stored == {}
    admin.submit(TAB, **limits, jarvis_budget_eur="2,50")
    assert owner.read(heddled.services.engine.vault.load).stored == {
        "jarvis_steps": "20",
        "jarvis_daily_budget_eur": "0",
        "jarvis_budget_eur": "2.50",
    }


def test_a_bare_process_is_offered_only_with_no_sandbox(heddled, admin):
    accept = {"form": "jarvis_bare", "jarvis_bare_python": "yes"}
    shown = words(admin.get(TAB))
    assert "runs in a sandbox" in shown and "I accept the risk" not in shown
    assert admin.submit(TAB, **accept).status_code == 409
    heddled.services.jarvis.sandbox = Sandbox(heddled.services.home, ways=())
    shown = words(admin.get(TAB))
    assert "can read your database" in shown and "I accept the risk" in shown
    assert "Not protected" in words(admin.submit(TAB, **accept))
