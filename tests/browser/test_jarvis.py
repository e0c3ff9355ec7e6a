import shutil

import pytest
from playwright.sync_api import expect

from tests.support import quoting
from tests.support.browser import PHONE, assert_fit_for_everyone, sign_in
from tests.support.kit import pay, payments, shop
from tests.support.model_server import Gate, Say, Use

needs_bubblewrap = pytest.mark.skipif(not shutil.which("bwrap"), reason="bubblewrap is missing")


@pytest.fixture(autouse=True)
def _at_jarvis(page, heddled):
    quoting.switch_on(heddled)
    sign_in(page, "/jarvis")


def say(page, text):
    page.wait_for_load_state()  # until its script has loaded, Enter only breaks the line
    page.get_by_label("Message").fill(text)
    page.keyboard.press("Enter")


def answer(page):
    return page.locator(".exchange[data-state=done]").last


def things(page):
    return page.locator(".thing__name:visible")


@needs_bubblewrap
def test_from_a_spreadsheet_to_an_assistant_of_ones_own(page, heddled, model):
    sheet = {"name": "prices.xlsx", "mimeType": "text/plain", "buffer": quoting.price_list()}
    page.get_by_label("Add files").set_input_files(sheet)
    expect(page.get_by_role("link", name="Download prices.xlsx")).to_be_visible()

    *work, last_words = quoting.building()
    last_words.gate = gate = Gate()
    model.script(*work, last_words, *quoting.answering())
    say(page, quoting.REQUEST)
    expect(page.locator(".deed__words")).to_have_text(
        [
            "Read data/prices.xlsx",
            "Wrote the action Find price",
            "Tried it: it worked",
            "The action Add VAT had a mistake, and was not saved",
            "Wrote the action Add VAT",
            "Tried it: it worked",
            "Wrote the assistant Quotes",
            "Tried it: it answered",
        ]
    )
    expect(things(page)).to_have_text([quoting.REQUEST, "Quotes", "Add VAT", "Find price"])
    gate.open()
    expect(answer(page)).to_contain_text("Quotes is ready")
    expect(page.locator(".deed").nth(2)).to_contain_text("Lamp")
    expect(page.locator(".deed").nth(3)).to_contain_text("nummer")
    expect(page.locator(".deed").nth(5)).to_contain_text("€121.00")
    expect(page.locator("#budget-figure")).not_to_contain_text("€0.00 of")
    expect(page.locator("#protection")).to_contain_text("sandbox")
    assert not (heddled.root / "agents/quotes.yaml").exists()
    page.locator(".deed summary").nth(3).click()
    assert_fit_for_everyone(page)

    page.get_by_role("link", name="Look inside Quotes").click()
    page.get_by_role("button", name="Make it mine").click()
    expect(page.get_by_text("Quotes is yours.")).to_be_visible()
    page.get_by_role("link", name="What it checks with you first").click()
    page.get_by_role("link", name="Add a rule").click()
    page.get_by_label("Ask me first").check()
    page.get_by_label("Which action").select_option("add_vat")
    page.get_by_role("button", name="Save the rule").click()
    page.wait_for_url("**/rules")

    page.get_by_role("link", name="Try it", exact=True).click()
    say(page, "What does D-100 cost?")
    page.get_by_role("button", name="Approve").click()
    expect(answer(page)).to_contain_text("The oak desk costs €484.00")
    found, total = heddled.api.outcomes(page.url.rpartition("/")[2])
    assert found["result"]["value"]["product"] == "Oak desk"
    assert total["result"] == {"total_eur": 484}


def test_carrying_on_a_question_a_stop_and_the_end_of_the_budget(page, heddled, model):
    quoting.switch_on(heddled, steps="1")
    question = ("ask_person", {"question": "Net or gross?", "choices": ["Net", "Gross"]})
    model.script(Use(("list_made", {})), Use(question), Say("One moment", gate=Gate()))
    page.get_by_role("link", name="Check a VAT number").click()
    page.keyboard.press("Enter")
    page.get_by_role("button", name="Carry on").click()
    expect(page.locator(".asking")).to_contain_text("Net or gross?")
    expect(page.get_by_role("button", name="Carry on")).to_be_hidden()

    page.get_by_role("button", name="Net", exact=True).click()
    expect(page.locator(".answer__draft")).to_have_text("One")
    expect(page.get_by_role("button", name="Gross")).to_be_hidden()
    say(page, "/steer in euros")
    expect(page.locator(".answer .question__words")).to_have_text("in euros")
    page.get_by_role("button", name="Stop").click()
    expect(answer(page)).to_contain_text("Jarvis stopped before it had finished.")

    heddled.set(f"price.{quoting.MODEL}", "input=100000 output=0")
    say(page, "Go on")
    page.get_by_label("Message").fill("Half a thought")
    expect(page.locator("#hindrance")).to_contain_text("budget is used up")
    page.get_by_role("button", name="Add more").click()
    page.get_by_label("Euros to add").fill("lots")
    page.keyboard.press("Enter")
    expect(page.get_by_role("dialog")).to_contain_text("This is not a number")
    page.get_by_label("Euros to add").fill("1,50")
    page.keyboard.press("Enter")
    expect(page.locator("#budget-figure")).to_contain_text("of €3.50")
    expect(page.get_by_label("Message")).to_have_value("Half a thought")
    expect(page.get_by_role("button", name="Carry on")).to_be_visible()


def test_it_waits_calmly_while_an_assistant_waits_for_approval(page, heddled, model, far):
    shop(heddled, far, model=quoting.MODEL, policies=[{"tool": "pay", "requires_approval": True}])
    ask = ("ask_assistant", {"name": "helper", "message": "Pay F-1."})
    model.script(Use(ask), Use(pay()), Say("Paid."), Say("Your assistant has paid it."))
    say(page, "Have F-1 paid.")
    expect(page.locator("[data-waits]")).to_contain_text("Jarvis carries on by itself")
    expect(page.locator("#waiting-count")).to_contain_text("1")
    assert payments(far) == []

    heddled.person("anna", "member").decide(heddled.api.approvals()[0]).raise_for_status()
    expect(answer(page)).to_contain_text("Asked your assistant Helper")
    expect(page.locator("[data-waits]")).to_have_count(0)


def test_folds_are_remembered_one_box_filters_and_a_phone_has_tabs(page, heddled):
    heddled.write("jarvis/memory/vat_rate.md", "It is 21%.")
    heddled.write("jarvis/tools/vat_check/tool.yaml", "type: nothing")
    heddled.write("jarvis/memory/suppliers.md", "There are four.")
    page.locator("summary", has_text="Knowledge").click()
    page.get_by_role("button", name="Workbench").click()
    page.reload()
    expect(page.get_by_label("Add files")).to_be_hidden()
    expect(things(page)).to_have_text(["VAT check"])

    page.get_by_label("Filter resources").fill("vat")
    expect(things(page)).to_have_text(["VAT check", "VAT rate"])
    page.get_by_label("Filter resources").fill("")
    expect(things(page)).to_have_text(["VAT check"])

    page.set_viewport_size(PHONE)
    expect(things(page)).to_have_count(0)
    page.get_by_role("link", name="Workbench").click()
    expect(page.get_by_label("Message")).to_be_hidden()
    page.get_by_role("link", name="scripts").click()
    expect(page.get_by_text("This folder is empty.")).to_be_visible()
    assert_fit_for_everyone(page)


@needs_bubblewrap
def test_one_terminal_for_both_with_live_output_and_stop(page, model):
    model.script(Use(("run_command", {"command": "echo 42 > out/sum.txt"})), Say("Done."))
    say(page, "Add it up.")
    expect(page.get_by_role("link", name="Download sum.txt")).to_be_visible()

    page.get_by_role("link", name="Terminal").click()
    page.get_by_label("Command", exact=True).fill("cat out/sum.txt; echo '<b>'; sleep 60")
    page.keyboard.press("Enter")
    expect(page.locator(".command__output")).to_have_text("42 <b>")
    expect(page.locator(".command__by")).to_have_text(["Jarvis", "owner"])
    assert_fit_for_everyone(page)
    page.get_by_role("button", name="Stop this command").click()
    expect(page.locator(".command[data-over]")).to_have_count(2)
