from functools import partial

from playwright.sync_api import expect

from tests.support.browser import assert_fit_for_everyone, sign_in
from tests.support.crew import Crew, verdict
from tests.support.model_server import Gate, Say


def test_a_workflow_is_built_in_the_form_and_watched_as_it_runs(page, heddled, model, far):
    crew, gate = Crew(heddled, model, far), Gate()
    hire = partial(crew.hire, model="vllm/scripted")
    hire("researcher", '{"topics": ["tea", "rice"]}')
    hire("writer", lambda said: Say("Rice is up.", gate=gate) if "rice" in said[0] else "Tea.")
    hire("reviewer", verdict(True))
    crew.workflow('- {id: first, ask: researcher, message: "{input}"}')
    far.answer(json={})

    def save():
        page.get_by_role("button", name="Save the step").click()
        expect(page.get_by_text("Saved.")).to_be_visible()

    sign_in(page, "/agents/helper/steps")
    page.get_by_role("link", name="Change First").click()
    page.get_by_label("Name of the step").fill("Facts")
    page.get_by_label("Ask for separate parts").check()
    page.get_by_role("textbox", name="Part").fill("topics")
    page.locator("[name=part_type]").select_option("A list")
    save()

    page.get_by_role("link", name="Ask an assistant").click()
    page.get_by_label("Do it for each item").check()
    expect(page.get_by_role("button", name="{item}")).to_be_visible()
    expect(page.get_by_label("Which list")).to_have_value("{facts.topics}")
    page.get_by_label("Who is asked").select_option("Writer")
    page.get_by_label("The message").fill("Write on {fcts}")
    expect(page.locator("#preview")).to_contain_text("Did you mean 'facts'?")
    page.get_by_label("The message").fill("Write on ")
    page.get_by_role("button", name="{item}").click()
    expect(page.get_by_label("The message")).to_have_value("Write on {item}")
    page.get_by_label("Have another assistant check it").check()
    page.get_by_label("Who checks").select_option("Reviewer")
    expect(page.locator("[data-step=writer]")).to_contain_text("Checked by Reviewer")
    assert_fit_for_everyone(page)
    save()

    page.get_by_role("link", name="Run an action").click()
    page.get_by_label("Which action").select_option("Send update")
    page.get_by_role("button", name="{writer}").click()
    save()
    assert_fit_for_everyone(page)
    page.goto("/agents/helper/rules/new?tool=send_update")
    page.get_by_role("button", name="Save the rule").click()

    page.goto("/agents/helper/try")
    page.get_by_label("Message").fill("Prices")
    page.keyboard.press("Enter")
    writing, sending = page.locator("[data-step=writer]"), page.locator("[data-step=send_update]")
    expect(writing).to_contain_text("Running 1 of 2")
    expect(sending).to_have_attribute("data-state", "waiting")
    other = page.context.new_page()
    other.goto(page.get_by_role("link", name="Open in Activity").get_attribute("href"))
    gate.open()
    expect(other.locator("[data-step=send_update]")).to_contain_text("Waiting for approval")
    assert_fit_for_everyone(other)
    page.get_by_role("button", name="Approve").click()
    expect(sending).to_have_attribute("data-state", "done")
    assert crew.sent() == ["Tea.\n\nRice is up."]
    assert_fit_for_everyone(page)

    writing.get_by_role("link", name="Item 2: Done").click()
    expect(page.get_by_text("Rice is up.")).to_be_visible()
    other.locator("[data-step=writer]").get_by_role("link", name="Writer").click()
    expect(other.get_by_text("Reviewer accepted it.")).to_have_count(2)
    assert_fit_for_everyone(other)
