"""The stand-in, asked by a workflow."""

import json

import pytest

from heddled.models import stand_in
from heddled.models.protocol import AssistantMessage, Prompt, ToolMessage, ToolSpec, UserMessage
from heddled.record import step_words
from heddled.turns.workflows.answers import fitting

TEXT, NUMBER = {"type": "string"}, {"type": "number"}


def record(**fields):
    return {"type": "object", "properties": fields, "required": list(fields)}


def reply(*messages, **prompt):
    said = tuple(UserMessage(each) if isinstance(each, str) else each for each in messages)
    return stand_in.answer("echo", Prompt("", said, **prompt), 1000)


@pytest.mark.parametrize(
    ("words", "schema", "data"),
    [
        (
            "Find news on: tea, rice and oats",
            record(topics={"type": "array"}),
            {"topics": ["tea", "rice", "oats"]},
        ),
        (
            "Sort: It is urgent, order 77 of €5.50",
            record(level={"enum": ["low", "urgent"]}, total=NUMBER, summary=TEXT),
            {"level": "urgent", "total": 5.5, "summary": "It is urgent, order 77 of €5.50"},
        ),
        (
            "Split:\n- Acme owes €4\n- Bolt owes €6",
            {"type": "array", "items": record(customer=TEXT, amount=NUMBER)},
            [{"customer": "Acme", "amount": 4}, {"customer": "Bolt", "amount": 6}],
        ),
        (
            "hm",
            record(ok={"type": "boolean"}, it=record(score={"type": "integer", "minimum": 1})),
            {"ok": False, "it": {"score": 1}},
        ),
    ],
)
def test_it_answers_with_data_that_fits(words, schema, data):
    assert fitting(reply(step_words.asking_for(words, schema)).text, schema) == data


def test_data_comes_from_an_action_where_one_fits():
    tools = (ToolSpec("lookup_invoice", "Look up an invoice.", record(invoice_number=TEXT)),)
    asked = step_words.asking_for("Is invoice F-1 paid?", record(status=TEXT, invoice_number=TEXT))
    [call] = reply(asked, tools=tools).calls
    found = ToolMessage(call.id, call.tool, '{"found": true, "value": {"status": "paid"}}')
    answer = reply(asked, AssistantMessage("", (call,)), found, tools=tools)
    assert json.loads(answer.text) == {"status": "paid", "invoice_number": "F-1"}


@pytest.mark.parametrize(
    ("criteria", "accepted"),
    [("", True), ('It says "hello".', True), ('Never "sorry".', True), ("It says “Bye”.", False)],
)
def test_as_a_reviewer_it_looks_for_quoted_words(criteria, accepted):
    verdict = reply(step_words.to_check("Say Bye", "Hello there", criteria)).text
    assert json.loads(verdict)["accepted"] is accepted


def test_it_routes_by_the_descriptions_or_not_at_all():
    ways = (ToolSpec("billing", "Invoices and refunds.", {}), ToolSpec("it", "Computers.", {}))
    [call] = reply("My computer is slow", tools=ways, purpose="route").calls
    assert call.tool == "it"
    assert not reply("Yes, please", tools=ways, purpose="route").calls
