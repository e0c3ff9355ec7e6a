"""A run in the console: its diagram, its account, and trying it again."""

import json
import random
import re
from functools import partial

import pytest

from heddled.definitions.workflows.values import Step, before
from heddled.web.console.workflows.layout import START, rows_of
from tests.support.browser import Forms, words
from tests.support.far_end import Answer
from tests.support.model_server import Fail, Gate, Say, Use

ASKS = {"tool": "send_update", "requires_approval": True}
EACH = """
- {id: each, run: send_update, for_each: input, with: {body: "{item}"}}
- {id: after, ask: writer, message: Sum up.}
- {id: never, needs: [], when: {input.0: {is: none}}, ask: writer, message: No.}
"""


def states(page):
    return re.findall(r'data-step="(\w+)" data-state="(\w+)"', page.text)


def test_a_failed_run_is_tried_again_from_try_it(heddled, crew, far):
    crew.hire("writer", "Fine.")
    crew.workflow(EACH)
    far.answer(400)
    forms = Forms(heddled).sign_in()
    failed = forms.submit("/agents/helper/try", text='["a"]')
    assert "The step “Each” failed." in words(failed)
    button = r'formaction="([^"]+/retry)" name="turn_id" value="(\w+)"'
    address, turn_id = re.search(button, failed.text).groups()

    far.answer(json={})
    again = partial(forms.submit, "/", address, turn_id=turn_id)
    assert again().url.path == failed.url.path
    heddled.api.wait_for(failed.url.path.rpartition("/")[2], "message.sent")
    assert "Fine." in words(forms.get(failed.url.path))
    assert again().status_code == 409


def test_a_hundred_items_read_as_a_few_lines_and_a_retry_keeps_them(heddled, crew, far):
    crew.hire("writer", "Fine.")
    crew.workflow(EACH)
    far.answer(lambda request: Answer(400 if request.json["body"] == "77" else 200, json={}))
    answer = heddled.api.ask(json.dumps([str(number) for number in range(1, 101)]))
    forms, session = Forms(heddled).sign_in(), answer["session_id"]
    page = forms.get(f"/activity/{session}")
    assert dict(states(page)) == {"each": "failed", "after": "blocked", "never": "skipped"}
    assert page.text.count('class="step"') < 10
    for said in ("99 of 100", "Item 77 of the step “Each” failed.", "Try again from “Each”"):
        assert said in words(page)
    assert 'aria-label="Item 77: Failed"' in page.text
    step = f"/activity/{session}/runs/{answer['turn_id']}"
    assert "Item 77 Failed" in words(forms.get(f"{step}/each?start=51"))
    assert forms.get(f"{step}/nothing").status_code == 404

    far.answer(json={})
    retry = f"/api/sessions/{session}/retry"
    assert heddled.api.post(retry, json={"turn_id": "t_other"}).status_code == 409
    again = heddled.api.post(retry)
    assert again.status_code == 202
    assert heddled.api.finished(again.json())["reply"] == "Fine."
    assert heddled.api.post(retry).status_code == 409
    assert len(crew.sent()) == 101
    page = forms.get(f"/activity/{session}")
    assert dict(states(page)[3:]) == {"each": "done", "after": "done", "never": "skipped"}
    assert "100 of 100" in words(page)
    assert "The assistant " not in forms.get(f"/activity/{session}/account.txt").text


def test_a_front_door_offers_its_commands_and_says_why(heddled, crew):
    crew.hire("billing", "Paid.", description="Invoices and refunds.")
    crew.hire("it_help", "Restart it.")
    crew.workflow(
        "- {id: desk, route: [{to: billing, keywords: refund}, {to: it_help, command: it}]}"
    )
    forms = Forms(heddled).sign_in()
    assert "/billing Invoices and refunds. /it" in words(forms.get("/chat/helper"))
    page = forms.get(f"/activity/{heddled.api.ask('A refund?')['session_id']}")
    assert "To Billing, because the message holds “refund”." in words(page)


def test_whoever_loses_a_race_is_stopped_and_has_not_failed(heddled, crew):
    crew.hire("hare", "Here.")
    crew.hire("snail", Say("On my way.", gate=Gate()))
    crew.workflow("- {id: race, first_of: [hare, snail], message: Go}")
    page = Forms(heddled).sign_in().get(f"/activity/{heddled.api.ask('Go')['session_id']}")
    assert "Snail : Stopped." in words(page)
    assert "Snail was stopped, as another was first." in words(page)


def test_a_stopped_run_shows_where_it_was(heddled, crew):
    gate = Gate()
    crew.hire("writer", Say("Very slowly.", gate=gate))
    crew.workflow("- {id: one, ask: writer, message: A}\n- {id: two, ask: writer, message: B}")
    answer = heddled.api.send_message("Go")
    session, forms = answer["session_id"], Forms(heddled).sign_in()
    heddled.api.wait_for(session, "tool.called")
    assert states(forms.get(f"/activity/{session}")) == [("one", "running"), ("two", "waiting")]
    heddled.api.post(f"/api/sessions/{session}/cancel")
    heddled.api.finished(answer)
    assert states(forms.get(f"/activity/{session}")) == [("one", "stopped"), ("two", "blocked")]


def test_a_step_waits_for_approval_inside_the_assistant_that_it_asked(heddled, crew):
    crew.hire("clerk", Use(("send_update", {"body": "Hi"})), tools=["send_update"], policies=[ASKS])
    crew.workflow("- {id: one, ask: clerk, message: Send it.}")
    session = heddled.api.ask("Go")["session_id"]
    assert states(Forms(heddled).sign_in().get(f"/activity/{session}")) == [("one", "approval")]


@pytest.mark.parametrize("seed", range(20))
def test_the_lines_say_exactly_what_waits_for_what(seed):
    dice, steps = random.Random(seed), []
    for number in range(dice.randint(1, 50)):
        needs = dice.sample(steps, min(len(steps), dice.randint(0, 3)))
        steps.append(Step(f"s{number}", tuple(each.id for each in needs)))
    dice.shuffle(steps)
    boxes = [cell for row in rows_of(steps)[1:-1] for cell in row if cell.id]
    drawn = [Step(b.id, tuple(name for line in b.above for name in line.sources)) for b in boxes]
    assert len(drawn) == len(steps)
    assert {s.id: before(s, drawn) - {START} for s in drawn} == {
        s.id: before(s, steps) for s in steps
    }


def test_a_way_that_was_removed_before_a_retry_is_not_told_again(heddled, crew, retry):
    crew.hire("writer", Fail(400))
    crew.hire("spare", "Here.")
    crew.workflow("- {id: door, route: [{to: writer, keywords: [go]}]}")
    answer = heddled.api.ask("Go")
    crew.workflow("- {id: door, message: Go, ask: spare}")
    retry(answer)
    said = words(Forms(heddled).sign_in().get(f"/activity/{answer['session_id']}"))
    assert "Asks Spare" in said
    assert "To Writer, because" not in said
