import csv
import io

from heddled.record.calls import Usage
from heddled.web.spreadsheets import csv_download
from tests.support.browser import Forms, words
from tests.support.company import run_a_month
from tests.support.kit import MODEL, order, pay, ruled
from tests.support.model_server import Say

DAY = 86_400


def test_an_empty_home_shows_the_three_steps_and_the_example(heddled):
    home = words(Forms(heddled).sign_in().get("/"))

    for expected in ("Start with the example", "Give it something to do", "Make the assistant"):
        assert expected in home
    assert "five" not in home


def test_a_viewer_is_led_to_chat_and_is_not_told_to_edit(heddled):
    heddled.agent()
    heddled.person("ann", "viewer")
    admin, viewer = Forms(heddled).sign_in(), Forms(heddled).sign_in("ann")

    assert 'href="/chat"' in admin.get("/spending").text
    assert "Chat with an assistant" in words(viewer.get("/"))
    heddled.api.ask("Hello")
    assert "Chat with an assistant" in words(viewer.get("/"))
    assert "Brief it" in words(admin.get("/agents/helper"))
    assert "Brief it" not in words(viewer.get("/agents/helper"))


def test_home_in_use_leads_with_what_needs_a_person(timed, model, far):
    run_a_month(timed, model, far, days=2)
    timed.write("agents/typo.yaml", "modle: mock/echo\n")

    home = words(Forms(timed).sign_in().get("/"))

    assert "Waiting for approval 1" in home
    assert "Conversations 7 1 did not finish" in home
    assert "Money moved €1,232.00" in home
    assert "Billing support wants to use “Issue refund”" in home
    assert "An action may or may not have happened" in home
    assert "Typo cannot run" in home
    assert "Nearly used up: €268.00 is left today." in home
    assert "0417" not in home


def test_home_asks_nobody_to_decide_what_is_not_theirs(heddled, far):
    ruled(heddled, far, {"requires_approval": True, "approvers": ["ann"]})
    heddled.person("ann", "viewer")
    heddled.key("shop").ask(order(pay()))

    assert "Waiting for you" not in words(Forms(heddled).sign_in().get("/"))
    theirs = words(Forms(heddled).sign_in("ann").get("/"))
    assert "Waiting for you Helper wants to use “Pay” F-1 · €100.00 Decide" in theirs


def test_money_moved_stands_apart_from_running_costs_over_each_period(timed, model, far):
    ruled(timed, far)
    timed.agent("talker", model=MODEL)
    timed.set(f"price.{MODEL}", "input=1000 output=1000")
    model.respond(lambda _: Say("Hello.", Usage(input=200, output=50)))
    for amount, days in ((1000, 60), (200, 23), (30, 6), (4.5, 0)):
        timed.api.ask(order(pay(amount)))
        timed.api.ask("Hi", "talker")
        timed.skip(days * DAY)
    browser = Forms(timed).sign_in()

    for days, cost, moved in (
        (7, "0.50", "34.50"),
        (30, "0.75", "234.50"),
        (90, "1.00", "1,234.50"),
    ):
        page = browser.get(f"/spending?days={days}")
        assert f"Running costs €{cost} " in words(page)
        assert f"Money moved €{moved} " in words(page)
        assert page.text.count("<svg><title>") == 2 * days
    rows = list(
        csv.DictReader(io.StringIO(browser.get("/spending.csv?days=7").content.decode("utf-8-sig")))
    )
    assert [row["Money moved (EUR)"] for row in rows if row["Kind"] == "action"] == ["30", "4.5"]
    assert browser.get("/spending?days=8").status_code == 400


def test_a_cap_turns_amber_at_eighty_per_cent_and_red_when_it_is_used_up(heddled, far):
    per_invoice = {"budget": {"max_eur_per_day": 400, "per": "invoice"}}
    ruled(heddled, far, {"budget": {"max_eur_per_day": 500}}, per_invoice)
    browser, seen = Forms(heddled).sign_in(), []

    for amount, invoice in ((399, "a"), (1, "b"), (100, "c")):
        heddled.api.ask(order(pay(amount, invoice)))
        page = browser.get("/spending")
        seen.append([page.text.count(f"meter tone-{tone}") for tone in ("accent", "warn", "bad")])

    assert seen == [[1, 1, 0], [0, 2, 0], [0, 1, 1]]
    assert "€399.00 of €400.00" in words(page)


def test_a_model_without_a_price_is_never_shown_as_free(heddled, model):
    heddled.agent(model=MODEL)
    model.script(Say("Hello."))
    heddled.api.ask("Hi")

    assert f"The price of {MODEL} is not known" in words(Forms(heddled).sign_in().get("/spending"))


def test_no_text_in_a_download_becomes_a_formula():
    cells = ["=1+1", " @SUM(A1)", "\t-2", "a;=b", -3]

    content = csv_download("test", ["x"], [cells]).content.decode("utf-8-sig")

    assert content.splitlines()[1] == '"\'=1+1","\' @SUM(A1)","\'\t-2","a;\'=b",-3'
