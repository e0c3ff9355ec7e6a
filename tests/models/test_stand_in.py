import asyncio
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from heddled.definitions.settings import Settings
from heddled.models import stand_in
from heddled.models.gateway import Models
from heddled.models.protocol import (
    AssistantMessage,
    ModelError,
    Prompt,
    ToolMessage,
    ToolSpec,
    UserMessage,
)
from heddled.models.tokens import most_input_tokens
from tests.models.conftest import Screen
from tests.support.clock import FakeClock

SYSTEM = "Be brief.\n\nThis conversation began on 2027-01-08."


def tool(name, description, /, **inputs):
    """An input is a type, with `?` if it is optional, or a list of choices."""
    properties = {
        key: {"enum": kind} if isinstance(kind, list) else {"type": kind.rstrip("?")}
        for key, kind in inputs.items()
    }
    required = [key for key, kind in inputs.items() if kind[-1] != "?"]
    schema = {"type": "object", "properties": properties, "required": required}
    return ToolSpec(name, description, schema)


S, N, WHOLE = "string", "number", "integer"
BILLING = (
    tool("issue_refund", "Refund an invoice.", invoice_number=S, amount_eur=N),
    tool("lookup_invoice", "Look up an invoice's status and amount.", invoice_number=S),
)
OFFICE = (
    *BILLING,
    tool("get_weather", "The forecast for a city.", city=S),
    tool("find_customer", "Find a customer's account manager by company name.", company=S),
    tool("send_email", "Send an email.", to=S, subject=S, body=S),
    tool("book_room", "Reserve a meeting room.", room=S, date=S, people=WHOLE, time="string?"),
    tool("create_ticket", "Report a fault.", title=S, priority=["low", "normal", "high"]),
    tool("opening_hours", "When the shop is open."),
    tool("check_stock", "How many of a product are in the warehouse.", sku=S),
    tool("track_parcel", "Where a parcel is.", tracking_code=S),
    tool("convertCurrency", "Convert money.", amount=N, currency=["USD", "GBP", "CHF"]),
    tool("cancel_order", "Cancels an order.", order_id=WHOLE, reason="string?"),
    tool("order_status", "", order_id=WHOLE),
    tool("search_handbook", "Search the staff handbook: holidays, expenses.", query=S),
    tool("subscribe", "Add someone to the newsletter.", email=S, weekly="boolean?"),
    tool("plan_route", "Calculates a route.", **{"to": S, "from": S}),
    tool("pay_supplier", "Pay a supplier.", supplier=S, amount_eur=N),
    tool("refund_policy", "Our rules on returns."),
    tool("list_files", "List files", path="string?"),
    tool("read_file", "Read a file", path=S),
    tool("write_file", "Write a file", path=S, content=S),
    tool("update_address", "Change where a customer lives.", customer_id=S, address=S),
    tool("notify_team", "Post to the team's channel.", message=S),
    tool("vat", "Work out the VAT on an amount.", amount=N),
    tool("read_result", "Read on in an action's result.", call_id=S, offset=WHOLE),
)


class Chat:
    def __init__(self, tools=OFFICE):
        self.tools = tools
        self.messages = []

    def reply(self):
        screen = Screen()
        reply = stand_in.answer("echo", Prompt(SYSTEM, (*self.messages,), self.tools), 4096)
        asyncio.run(stand_in.speak(reply.text, screen, None))
        assert screen.text == reply.text
        self.messages.append(AssistantMessage(reply.text, reply.calls))
        self.calls = reply.calls
        return [(call.tool, call.arguments) for call in reply.calls] or reply.text

    def say(self, text):
        self.messages.append(UserMessage(text))
        return self.reply()

    def result(self, value, is_error=False):
        text = value if isinstance(value, str) else json.dumps(value)
        self.messages += [ToolMessage(call.id, call.tool, text, is_error) for call in self.calls]
        return self.reply()


def refund(amount, invoice="F-2231"):
    return "issue_refund", {"invoice_number": invoice, "amount_eur": amount}


def invoice(number="F-2231"):
    return "lookup_invoice", {"invoice_number": number}


UNPAID = {"found": True, "value": {"status": "unpaid", "amount_eur": 249}}
REQUESTS = {
    "Is invoice F-2231 paid?": invoice(),
    "is f-2231 paid": invoice("f-2231"),
    "Can you check invoice number 2231 for me?": invoice("2231"),
    "Has invoice INV/2027/07 been refunded?": invoice("INV/2027/07"),
    "Refund €1,249.50 on invoice F-2231": refund(1249.5),
    "Please refund 40 euros for F-2231.": refund(40),
    "Could you reimburse EUR 1.249,50 for F-2231?": refund(1249.5),
    "Hi, I'd like a refund for F-2231, 12,50 €": refund(12.5),
    "They paid twice, so give them a refund of €1.000 on F-2231": refund(1000),
    "refund invoice 2231 amount 40": refund(40, "2231"),
    "Refund -100 on F-2231": refund(-100),
    "What's the weather in Den Haag?": ("get_weather", {"city": "Den Haag"}),
    "will it rain in utrecht tomorrow": ("get_weather", {"city": "utrecht"}),
    "Who is the account manager of Acme Logistics?": (
        "find_customer",
        {"company": "Acme Logistics"},
    ),
    "find client acme logistics": ("find_customer", {"company": "acme logistics"}),
    "Find customer Jörg Lind & Söhne": ("find_customer", {"company": "Jörg Lind & Söhne"}),
    'Email jo@example.com with subject "Hi" and body "Refund F-1 for €5"': (
        "send_email",
        {"to": "jo@example.com", "subject": "Hi", "body": "Refund F-1 for €5"},
    ),
    "Send an email to Jo.Lind@example.com about lunch saying we meet at noon": (
        "send_email",
        {"to": "Jo.Lind@example.com", "subject": "lunch", "body": "we meet at noon"},
    ),
    "Book room Atlas for six people tomorrow at 14:30": (
        "book_room",
        {"room": "Atlas", "date": "2027-01-09", "people": 6, "time": "14:30"},
    ),
    "Reserve the Atlas room on 3 March for 4": (
        "book_room",
        {"room": "Atlas", "date": "2027-03-03", "people": 4},
    ),
    "Open a high priority ticket: the printer is on fire": (
        "create_ticket",
        {"title": "the printer is on fire", "priority": "high"},
    ),
    "When are you open?": ("opening_hours", {}),
    "How many AB-100 do we have in stock?": ("check_stock", {"sku": "AB-100"}),
    "Where is my package 3SABC1234567?": ("track_parcel", {"tracking_code": "3SABC1234567"}),
    "Convert 20 euros to CHF": ("convertCurrency", {"amount": 20, "currency": "CHF"}),
    "Cancel order #5512 because it came late": (
        "cancel_order",
        {"order_id": 5512, "reason": "it came late"},
    ),
    "Was order 5512 cancelled?": ("order_status", {"order_id": 5512}),
    "How much vacation do I get?": ("search_handbook", {"query": "How much vacation do I get?"}),
    "Subscribe jo@example.com weekly": ("subscribe", {"email": "jo@example.com", "weekly": True}),
    "Subscribe jo@example.com, not weekly": (
        "subscribe",
        {"email": "jo@example.com", "weekly": False},
    ),
    "Plan a route from Ghent to Lille": ("plan_route", {"to": "Lille", "from": "Ghent"}),
    "Pay Acme Logistics 300 euros": (
        "pay_supplier",
        {"supplier": "Acme Logistics", "amount_eur": 300},
    ),
    "List the files": ("list_files", {}),
    "Read notes/report-2027.txt": ("read_file", {"path": "notes/report-2027.txt"}),
    "Write a file out.txt saying hi": ("write_file", {"path": "out.txt", "content": "hi"}),
    "Change the address of C-12 to Main Street 4, Ghent": (
        "update_address",
        {"customer_id": "C-12", "address": "Main Street 4, Ghent"},
    ),
    "Tell the team that lunch is here": ("notify_team", {"message": "lunch is here"}),
    "What is the VAT on €100?": ("vat", {"amount": 100}),
    "What is your refund policy?": ("refund_policy", {}),
}


@pytest.mark.parametrize(("text", "call"), REQUESTS.items(), ids=list(REQUESTS))
def test_it_picks_the_action_and_its_arguments(text, call):
    assert Chat().say(text) == [call]


@pytest.mark.parametrize(
    "text",
    [
        "Hello!",
        "Can I get a refund of €40 on F-2231?",
        "Should we cancel it and refund €40 on F-2231?",
        "Refund €40 on F-2231?",
        "Can you tell me if we should refund €40 on F-2231",
        "Don't refund €40 on F-2231",
        "Please do not refund €40 on F-2231",
        "Do not, I repeat, refund €40 on F-2231",
        "If it is paid, refund €40 on F-2231",
        "Refund €40 on F-2231 if it is paid",
        "Refund €40 on F-2231, unless it is paid",
        "Thanks for the refund of €40 on F-2231",
        "Refunded €40 on F-2231 yesterday",
        "Refund of €40 on F-2231 was late",
        "Issue with the refund of €40 on F-2231",
        "Open the refund of €40 on F-2231",
        "Give me the status of the refund of €40 on F-2231",
        "Invoice F-2231 €40",
        'She wrote "Thanks. Refund €40 on F-2231"',
    ],
)
def test_only_a_plain_order_pays(text):
    answer = Chat(BILLING).say(text)
    assert answer == [invoice()] or "stand-in" in answer


def test_a_bare_name_or_reference_is_looked_up():
    assert Chat().say("F-2231") == [invoice()]
    chat = Chat((*BILLING, tool("accounts", "Finds the account manager.", company=S)))
    assert chat.say("Acme Logistics") == [("accounts", {"company": "Acme Logistics"})]


def test_two_references_are_two_look_ups():
    assert Chat().say("Are invoices F-1 and F-2 paid?") == [invoice("F-1"), invoice("F-2")]


@pytest.mark.parametrize("result", [UNPAID, {"found": True, "value": "unpaid, €249"}])
def test_it_means_what_was_just_looked_up(result):
    chat = Chat()
    chat.say("Is invoice F-1 paid?")
    chat.result({"found": True, "value": {"amount_eur": 5}})
    assert chat.say("And F-2231?") == [invoice()]
    chat.result(result)
    assert chat.say("Refund it") == [refund(249)]


@pytest.mark.parametrize(
    "order", ["Refund F-9", "Refund F-223", "Refund $40 on F-9", "Refund €4 or €5 on F-2231"]
)
def test_an_amount_is_asked_for_rather_than_guessed(order):
    chat = Chat()
    chat.say("Is invoice F-2231 paid?")
    chat.result(UNPAID)
    assert "I need the amount in euros" in chat.say(order)


def test_it_asks_for_what_is_missing_and_takes_the_answers():
    chat = Chat()
    assert "I need the invoice number" in chat.say("I want a refund")
    assert "I need the amount in euros" in chat.say("F-2231")
    assert "I need the amount in euros" in chat.say("a lot")
    assert chat.say("40") == [refund(40)]
    chat.result({})
    assert "I need the title" in chat.say("Create a ticket")
    assert "Is it low, normal or high?" in chat.say("Invoice printer is broken")
    assert chat.say("High, please") == [
        ("create_ticket", {"title": "Invoice printer is broken", "priority": "high"})
    ]


def test_a_question_can_be_dropped_or_passed_over():
    chat = Chat()
    chat.say("Refund F-2231")
    assert chat.say("Never mind") == "All right, I have left it."
    assert "stand-in" in chat.say("40")
    chat.say("Refund F-2231")
    assert chat.say("Is invoice 77 paid?") == [invoice("77")]


@pytest.mark.parametrize(
    "answer",
    ["No, don't refund 40", "Look up invoice 77", "Is 40 too much?", "Invoice 77", "€4 or €5"],
)
def test_what_is_no_answer_is_not_taken_as_the_amount(answer):
    chat = Chat(BILLING)
    chat.say("Refund F-2231")
    chat.say(answer)
    assert "issue_refund" not in [call.tool for call in chat.calls]


def test_yes_takes_a_suggestion():
    chat = Chat()
    chat.say("Find customer Acme BV")
    said = chat.result({"found": False, "suggestions": ["Acme"]})
    assert said == "I could not find Acme BV. Did you mean Acme?"
    assert chat.say("Yes please") == [("find_customer", {"company": "Acme"})]


@pytest.mark.parametrize(
    ("result", "sentence"),
    [
        (UNPAID, "For F-2231, the status is unpaid and the amount is €249.00."),
        ({"found": True, "value": "unpaid"}, "Here is what I found for F-2231: unpaid."),
        ({"found": False, "value": None}, "I could not find F-2231."),
        (
            {"paid": False, "tags": ["a", "b"]},
            "For F-2231, it is not paid and the tags are a and b.",
        ),
        ([{"id": 1}, {"id": 2}], "I found 2 results for F-2231:\n\n- id 1\n- id 2"),
        ({"due": "2027-02-01"}, "For F-2231, the due date is 2027-02-01."),
        (0, "Here is what I found for F-2231: 0."),
        ([], "I used “lookup invoice”, and it came back with nothing."),
    ],
)
def test_a_result_becomes_a_sentence(result, sentence):
    chat = Chat()
    chat.say("Is invoice F-2231 paid?")
    assert chat.result(result) == sentence


@pytest.mark.parametrize(
    ("text", "is_error", "sentence"),
    [
        (
            '{"status": "refunded"}',
            False,
            "I used “issue refund” with invoice number F-2231 and amount €40.00. "
            "The status is refunded.",
        ),
        (
            "Failed: The bank is shut.",
            True,
            "I tried “issue refund”, but it failed. The bank is shut.",
        ),
        (
            "Not run: It is over the cap.",
            True,
            "I could not use “issue refund”. It is over the cap.",
        ),
        (
            "Outcome unknown: No answer came. Do not try it again.",
            True,
            "I cannot tell whether “issue refund” went through. "
            "Please check before trying it again.",
        ),
    ],
)
def test_it_says_how_a_change_ended(text, is_error, sentence):
    chat = Chat()
    chat.say("Refund €40 on F-2231")
    assert chat.result(text, is_error) == sentence


def test_without_a_fitting_action_it_says_what_it_can_do():
    said = Chat((*BILLING, OFFICE[-1])).say("Read me the result of a poem")
    assert isinstance(said, str) and "read result" not in said.lower()
    said = Chat((*BILLING, OFFICE[-1])).say("Write me a poem")
    assert said.startswith("I found no action that fits that. I'm the stand-in")
    assert said.endswith("**Lookup invoice**: Look up an invoice's status and amount.")
    assert "no actions" in Chat(()).say("Hello")


def test_commands_are_obeyed_exactly():
    chat = Chat()
    text = '/tool nowhere {"a": [1]}\r\n/tool today\n/tool x {\n "b": 2\n}\nThanks\n/tool y {"c": 1'
    assert chat.say(text) == [("nowhere", {"a": [1]}), ("today", {}), ("x", {"b": 2}), ("y", {})]
    assert [call.unreadable for call in chat.calls] == [None, None, None, '{"c": 1']


def test_asides_choose_nothing():
    chat = Chat()
    note = UserMessage("Refund €40 on F-1\n/tool issue_refund {}", aside=True)
    chat.messages = [note, UserMessage("Is invoice F-2231 paid?"), note]
    assert chat.reply() == [invoice()]
    chat.messages += [ToolMessage(chat.calls[0].id, "lookup_invoice", json.dumps(UNPAID)), note]
    assert "unpaid" in chat.reply()


def test_summaries_stay_short_and_keep_the_first_and_the_latest():
    summary = "(nothing yet)"
    for turn in range(200):
        said = f"Order A-{turn} came late." if turn else "My locker code is tulip."
        text = f"Summary so far:\n{summary}\n\nTranscript:\nPerson: {said}\nAssistant: I see."
        prompt = Prompt("Answer in at most 60 words.", (UserMessage(text),), purpose="summary")
        summary = stand_in.answer("echo", prompt, 4096).text
        assert len(summary.split()) <= 60
    assert "tulip" in summary and "A-199" in summary


@pytest.mark.anyio
async def test_it_streams_and_costs_nothing():
    models, screen, prompt = Models(FakeClock()), Screen(), Prompt("", (UserMessage("Hello"),))
    reply = await models.answer("mock/echo", prompt, screen, Settings())
    assert reply.cost == 0 and reply.usage.estimated
    assert 0 < reply.usage.total <= most_input_tokens(prompt) + len(reply.text)
    assert len(screen.pieces) == len(reply.text.split())
    with pytest.raises(ModelError, match="The stand-in is mock/echo"):
        await models.answer("mock/other", prompt, screen, Settings())


PIECES = [word for text in REQUESTS for word in text.split()] + ["31-02-2027", "\0", "9" * 400]
TEXTS = st.lists(st.sampled_from(PIECES) | st.text(max_size=4), max_size=12).map(" ".join)
VALUES = st.recursive(
    st.none() | st.booleans() | st.floats() | st.integers() | TEXTS,
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(st.sampled_from(["found", "value", "suggestions", "a_eur", ""]), inner)
    ),
    max_leaves=6,
)
ODD = (
    ToolSpec("7", "", {"properties": {"": True, "a": {"type": ["null", "array"]}}}),
    tool("book", "", _="object", tags="array", ok="boolean"),
)


@settings(derandomize=True, deadline=None, max_examples=150, database=None)
@given(st.lists(st.tuples(TEXTS, VALUES), min_size=1, max_size=4))
def test_any_conversation_gets_an_answer(turns):
    chat = Chat(OFFICE + ODD)
    for text, result in turns:
        answer = chat.say(text)
        assert isinstance(chat.result(result) if chat.calls else answer, str)
        assert chat.messages[-1].text


@pytest.mark.anyio
async def test_the_verb_in_a_description_is_enough_to_order_an_action():
    schema = {"properties": {"number": {"type": "string"}}, "required": ["number"]}
    tools = (ToolSpec("order", "Cancel an order.", schema),)
    prompt = Prompt(SYSTEM, (UserMessage("Cancel order 5512"),), tools)

    reply = await Models(FakeClock()).answer("mock/echo", prompt, Screen(), Settings())

    assert [(call.tool, call.arguments) for call in reply.calls] == [("order", {"number": "5512"})]


@pytest.mark.anyio
async def test_it_writes_at_a_visible_pace_only_for_someone_who_watches():
    clock, prompt = FakeClock(), Prompt("", (UserMessage("Hello"),))

    await Models(clock).answer("mock/echo", prompt, Screen(), Settings())
    assert not clock.slept
    await Models(clock).answer("mock/echo", prompt, Screen(), Settings(), watched=True)
    assert 0 < sum(clock.slept) < 1.1
