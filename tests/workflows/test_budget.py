import json

import pytest

from heddled.record.calls import Usage
from tests.support.model_server import Say, Use

FAN_OUT = '- {id: all, ask: writer, for_each: "{input}", concurrency: 8, message: "On {item}"}'
TEN = json.dumps(list(range(10)))


@pytest.fixture
def priced(heddled, crew):
    """An answer costs 10 cents, and the longest that could come costs 40."""
    heddled.set("price.scripted/one", "input=0 output=1000")
    heddled.set("scripted_max_output_tokens", "400")
    crew.hire("writer", Say("Written.", Usage(input=20, output=100), delay=0.02))
    return crew


def spent(heddled, answer):
    return heddled.api.get(f"/api/sessions/{answer['session_id']}").json()["cost_eur"]


def capped(budget):
    return f'policies: [{{tool: "*", budget: {{{budget}}}}}]'


@pytest.mark.parametrize(
    ("budget", "answers"),
    [("max_eur_per_session: 0.55", 5), ("max_eur_per_day: 0.35", 3)],
)
def test_one_budget_holds_for_all_its_assistants_at_once(heddled, priced, budget, answers):
    priced.workflow(FAN_OUT, capped(budget))
    answer = heddled.api.ask(TEN)
    assert "The workflow helper has one budget for all its steps." in answer["error"]
    assert len(priced.model.requests) == answers
    assert spent(heddled, answer) == pytest.approx(answers / 10)
    again = heddled.api.ask("[1]")
    assert again["status"] == ("error" if "day" in budget else "completed")


def test_what_others_have_set_aside_cuts_no_answer_short(heddled, priced):
    priced.workflow(FAN_OUT, capped("max_eur_per_session: 1.35"))
    assert heddled.api.ask(TEN)["status"] == "completed"
    limits = {
        each.get("max_tokens") or each["max_completion_tokens"] for each in priced.model.requests
    }
    assert limits == {400}


def test_tokens_are_shared_too(heddled, priced):
    priced.workflow(FAN_OUT, capped("max_tokens_per_session: 1500"))
    answer = heddled.api.ask(TEN)
    assert "Token budget" in answer["error"]
    assert 5 < len(priced.model.requests) < 10  # each uses 120, and needs room for about 800


def test_a_paid_action_two_assistants_down_is_held_to_it(heddled, priced):
    heddled.tool("credit", type="fixed", config={"value": "good"}, cost_eur=2)
    priced.hire(
        "clerk", lambda said: said[-1] if said[1:] else Use(("credit", {})), tools=["credit"]
    )
    priced.workflow("- {id: ask, ask: clerk, message: Check.}", name="inner")
    priced.workflow("- {id: ask, ask: inner, message: Check.}", capped("max_eur_per_session: 1"))
    reply = heddled.api.ask("Go")["reply"]
    assert reply.startswith("Not run: The workflow helper has one budget")
