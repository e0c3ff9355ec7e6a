import re

import pytest
from playwright.sync_api import expect

from tests.support.browser import PHONE, assert_accessible, assert_fit_for_everyone, sign_in
from tests.support.kit import payments, ruled
from tests.support.model_server import Cut, Fail, Gate, Say, Use

TRY_IT = "/agents/helper/try"


@pytest.fixture(autouse=True)
def _at_try_it(page):
    sign_in(page, TRY_IT)


def say(page, text):
    page.get_by_label("Message").fill(text)
    page.keyboard.press("Enter")
    expect(page.get_by_label("Message")).to_have_value("")


def replies(page):
    return page.locator(".exchange[data-state=done] .prose")


def draft(page):
    return page.locator(".answer__draft")


def test_words_stream_in_while_the_panel_fills(page, heddled, model):
    heddled.tool("look_up", type="fixed", config={"value": {"amount_eur": 249}})
    heddled.agent(model="vllm/scripted", tools=["look_up"])
    gate = Gate()
    model.script(Use(("look_up", {}), text="Let me look."), Say("Unpaid, **so far**.", gate=gate))
    say(page, "Is it paid?")

    expect(draft(page)).to_have_text("Unpaid,")
    expect(page.locator(".step")).to_contain_text(["Is it paid?", "Look up", "€249.00"])
    page.get_by_title("Show this step as JSON").first.click()
    gate.open()

    expect(replies(page)).to_have_text(["Let me look.", "Unpaid, so far."])
    expect(page.locator(".answer strong")).to_have_text("so far")
    expect(page.locator(".step")).to_have_count(4)
    expect(page.locator(".step pre").first).to_be_visible()
    expect(page.get_by_role("button", name="Stop")).to_be_hidden()
    expect(page.locator("p.unseen[role=status]")).to_contain_text("Unpaid, so far.")


def test_a_reload_in_the_middle_of_an_answer_loses_nothing(page, model):
    gate = Gate()
    model.script(Say("One two three.", gate=gate))
    say(page, "Count.")
    expect(draft(page)).to_have_text("One")
    page.reload()
    expect(draft(page)).to_have_text("One")
    gate.open()
    expect(replies(page)).to_have_text(["One two three."])
    expect(page.locator(".step")).to_have_count(2)


def test_a_stream_that_is_cut_and_replayed_doubles_nothing(page, model):
    model.script(Say("First answer."), Say("Second answer."))
    say(page, "One.")
    expect(replies(page)).to_have_count(1)
    stream = f"{page.url}/stream"
    everything = page.evaluate(
        """(address) => new Promise((done) => {
            const source = new EventSource(address);
            source.onmessage = ({data}) => { source.close(); done(data); };
        })""",
        stream,
    )
    replay = "".join(f"data: {line}\n" for line in everything.split("\n"))
    page.route(
        f"{stream}*",
        lambda route: route.fulfill(body=f"{replay}\n", content_type="text/event-stream"),
    )
    page.reload()
    expect(page.get_by_text("Reconnecting to Heddled")).to_be_visible()
    say(page, "Two.")
    page.unroute(f"{stream}*")

    expect(replies(page)).to_have_text(["First answer.", "Second answer."])
    expect(page.locator(".step")).to_have_count(4)
    expect(page.get_by_text("Reconnecting to Heddled")).to_be_hidden()


def test_words_from_a_failed_attempt_are_taken_back(page, model):
    gate = Gate()
    model.script(Cut("Wrong wrong wrong wrong."), Say("Right this time.", gate=gate))
    say(page, "Go.")
    expect(draft(page)).to_have_text("Right")
    gate.open()
    expect(replies(page)).to_have_text(["Right this time."])


def test_stop_ends_one_answer_and_the_queued_message_gets_its_own(page, model):
    model.script(Say("Endless talk.", gate=Gate()), Say("Short."))
    say(page, "One.")
    expect(draft(page)).to_have_text("Endless")
    say(page, "Two.")
    expect(page.locator(".exchange").last).to_contain_text("Queued")
    page.get_by_role("button", name="Stop").dblclick()
    expect(page.locator(".exchange").first).to_contain_text("stopped before it had finished")
    expect(replies(page)).to_have_text(["Short."])

    page.get_by_role("link", name="New conversation").click()
    page.wait_for_url(TRY_IT)
    expect(page.locator(".exchange")).to_have_count(0)


def test_shift_enter_breaks_a_line_and_enter_twice_sends_once(page, heddled, model):
    model.script(Say("Done."))
    page.get_by_label("Message").press_sequentially("one")
    page.keyboard.press("Shift+Enter")
    page.keyboard.type("two")
    page.keyboard.press("Enter")
    page.keyboard.press("Enter")
    expect(replies(page)).to_have_text(["Done."])
    [session] = heddled.api.get("/api/sessions").json()
    [received] = heddled.api.payloads(session["id"], "message.received")
    assert received["text"] == "one\ntwo"


def test_a_send_whose_answer_is_lost_keeps_the_words_and_retries_as_one_turn(page, heddled, model):
    def lose_the_answer(route):
        route.fetch()
        route.abort()

    model.script(Say("Once."))
    page.route(f"**{TRY_IT}", lose_the_answer, times=1)
    page.get_by_label("Message").fill("Pay it.")
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("Heddled could not be reached")
    expect(page.get_by_label("Message")).to_have_value("Pay it.")

    page.keyboard.press("Enter")
    expect(replies(page)).to_have_text(["Once."])
    expect(page.get_by_role("alert")).to_be_hidden()
    assert len(heddled.api.get("/api/sessions").json()) == 1


def test_a_refused_send_says_why_and_keeps_the_words(page, heddled):
    heddled.write("agents/helper.yaml", "name: helper\nmodle: mock/echo\n")
    page.get_by_label("Message").fill("Hello?")
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("Did you mean 'model'?")
    expect(page.get_by_label("Message")).to_have_value("Hello?")


def test_an_unknown_outcome_and_a_failure_are_plain_in_the_chat(page, heddled, model):
    heddled.tool("pay", code="import os\ndef handle(args, ctx):\n    os._exit(1)\n")
    heddled.agent(model="vllm/scripted", tools=["pay"])
    model.script(Use(("pay", {})), Fail(400, body="The model is retired."))
    say(page, "Pay it.")
    expect(page.locator(".answer .notice")).to_contain_text(
        ["Outcome unknown: “Pay” was started", "The model is retired."]
    )


def test_what_people_and_models_write_stays_text(page, heddled, model):
    markup = '<img src=x onerror="document.title=1"><script>document.title=1</script>'
    heddled.tool("echo", input={"q": "string"}, type="fixed", config={"value": {markup: markup}})
    heddled.agent(model="vllm/scripted", tools=["echo"])
    picture = f"![chart]({model.url}/pixel.png) [press](javascript:alert(1))"
    model.script(Use(("echo", {"q": markup})), Say(f"{markup}\r\n\r\nevent: x\n\n{picture}"))
    say(page, markup)

    for _ in ("as it arrived", "after a reload"):
        expect(replies(page)).to_contain_text([markup])
        expect(page.locator(".question__words")).to_have_text(markup)
        expect(page.locator(".step dd")).to_have_text([markup, markup])
        expect(page.locator("main :is(img, script, a[href^=javascript])")).to_have_count(0)
        expect(page.locator(".answer").get_by_role("link")).to_have_text(["Image: chart"])
        page.reload()


def test_the_newest_words_stay_in_view_unless_the_reader_has_scrolled_away(page, model):
    gate, long = Gate(), "\n\n".join(f"Paragraph {n}." for n in range(60))
    model.script(Say(long), Say(long, gate=gate))
    say(page, "One.")
    expect(replies(page).get_by_text("Paragraph 59.")).to_be_in_viewport()
    page.set_viewport_size(PHONE)
    expect(replies(page).get_by_text("Paragraph 59.")).to_be_in_viewport()
    say(page, "Two.")
    expect(draft(page)).to_be_in_viewport()
    page.locator(".question").first.scroll_into_view_if_needed()
    gate.open()
    expect(replies(page)).to_have_count(2)
    expect(page.locator(".question").first).to_be_in_viewport()


def test_the_steps_and_the_menu_are_within_reach_on_a_phone(page, heddled):
    heddled.take_starter()
    page.set_viewport_size(PHONE)
    page.goto("/agents/billing_support/try")
    page.get_by_role("button", name="Look up invoice F-2229").click()
    expect(replies(page)).to_contain_text("Example Bakery")
    expect(page.locator(".step").last).to_be_hidden()

    page.get_by_role("button", name="Steps").click()
    expect(page.locator(".step").last).to_be_in_viewport()
    assert_accessible(page)
    page.get_by_role("button", name="Close").click()

    page.get_by_role("button", name="Menu").click()
    assert_accessible(page)
    page.get_by_role("button", name="Sign out").click()
    page.wait_for_url("/login")


def test_practice_is_one_press_away_and_says_so(page, heddled, far):
    ruled(heddled, far)
    page.reload()
    page.get_by_role("link", name="Pay €40").click()
    expect(page.get_by_label("Message")).to_have_value(re.compile("^Pay €40"))
    page.get_by_role("button", name="Practice").click()
    expect(page.get_by_role("button", name="Practice", pressed=True)).to_be_visible()
    page.get_by_role("button", name="Send").click()

    expect(page.locator(".answer")).to_contain_text("The assistant practised “Pay”.")
    page.reload()
    expect(page.get_by_text("Changes are simulated.")).to_be_visible()
    assert_fit_for_everyone(page)
    assert payments(far) == []

    page.get_by_role("button", name="For real").click()
    page.wait_for_url(TRY_IT)
    say(page, "Hello")
    expect(replies(page)).to_have_count(1)
    link = page.get_by_role("link", name="Open in Activity")
    assert link.evaluate("(a) => a.pathname") == f"/activity/{page.url.rpartition('/')[2]}"
