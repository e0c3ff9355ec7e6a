import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from heddled.record import events
from heddled.record.account import tell
from heddled.record.calls import Outcome, Reply
from heddled.record.labels import LONGEST_VALUE, MOST_DETAILS, details, in_words


def told(payload):
    return tell(events.Event("s", 1, "t", 0, payload))


def ended(cost=0, **outcome):
    return told(events.ToolResult("c", "lookup_invoice", Outcome(**outcome), cost))


def pairs(found):
    return [(detail.label, detail.value) for detail in found]


def test_a_question_and_its_reply_keep_their_words():
    question = told(events.MessageReceived("Is F-2231 paid?"))
    reply = told(events.MessageSent("Not yet."))
    assert (question.kind, pairs(question.details)) == (
        "question",
        [("Message", "Is F-2231 paid?")],
    )
    assert (reply.kind, pairs(reply.details)) == ("reply", [("Reply", "Not yet.")])


def test_a_call_names_the_action_and_labels_its_inputs():
    line = told(events.ToolCalled("c", "issue_refund", {"invoice_id": "F-1", "amount_eur": 1249.5}))
    assert line.sentence == "The assistant used “Issue refund”."
    assert pairs(line.details) == [("Invoice ID", "F-1"), ("Amount", "€1,249.50")]


@pytest.mark.parametrize(
    "payload",
    [
        events.TurnStarted("v", "2027-01-08", 8000),
        events.ContextBuilt(1, 2, "digest"),
        events.ModelInvoked("mock/echo"),
        events.ModelResponded("mock/echo", Reply("Hello"), 3),
        events.ModelResponded("mock/echo", Reply("So far", finish="length"), 3, "summary"),
        events.TurnCompleted("completed"),
    ],
)
def test_machinery_is_left_out(payload):
    assert told(payload) is None


def test_a_match_shows_the_row_and_what_the_action_cost():
    row = {"status": "unpaid", "amount_eur": "249", "overdue": False}
    line = ended(status="ok", result={"found": True, "value": row}, cost=20_000)
    assert line.sentence == "“Lookup invoice” found a match."
    assert pairs(line.details) == [
        ("Status", "unpaid"),
        ("Amount", "€249.00"),
        ("Overdue", "No"),
        ("Cost of this action", "€0.02"),
    ]


def test_a_miss_says_so_and_offers_what_came_close():
    line = ended(status="ok", result={"found": False, "value": None, "suggestions": ["A", "B"]})
    assert line.sentence == "“Lookup invoice” found no match."
    assert pairs(line.details) == [("Suggestions", "A, B")]


@pytest.mark.parametrize(
    ("outcome", "kind", "words"),
    [
        ({"status": "refused"}, "refused", "did not let “Lookup invoice” run"),
        ({"status": "failed"}, "failed", "did not work."),
        ({"status": "failed", "surely_not_done": True}, "failed", "changed nothing"),
        ({"status": "unknown"}, "unknown", "Check whether it happened"),
    ],
)
def test_each_bad_ending_is_told_apart_with_its_reason(outcome, kind, words):
    line = ended(error="Because.", **outcome)
    assert (line.kind, pairs(line.details)) == (kind, [("Reason", "Because.")])
    assert words in line.sentence


def test_being_stopped_is_no_failure():
    assert told(events.CancelRequested("alex")).sentence == "alex asked it to stop."
    assert told(events.ErrorRaised("cancelled", "Stopped.")).kind == "stopped"
    assert told(events.ErrorRaised("model", "No key.")).kind == "failed"


def test_an_answer_that_was_cut_off_says_so():
    line = told(events.ModelResponded("m/x", Reply("Half", finish="length"), 3))
    assert "cut off" in line.sentence


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        ({"total_eur": -5}, [("Total", "-€5.00")]),
        ({"amount_eur": "1.234,50"}, [("Amount eur", "1.234,50")]),
        ({"amount_eur": True}, [("Amount eur", "Yes")]),
        ({"amount_eur": float("nan")}, [("Amount eur", "nan")]),
        ({"chauffeur": 7}, [("Chauffeur", "7")]),
        ({"count": 0, "note": None}, [("Count", "0"), ("Note", "(empty)")]),
        ({"customer": {"name": "Acme"}}, [("Customer › Name", "Acme")]),
        ({"rows": [{"n": 1}, {"n": 2}]}, [("Rows 1 › N", "1"), ("Rows 2 › N", "2")]),
        (0, [("Result", "0")]),
    ],
)
def test_values_read_as_a_person_would_write_them(value, expected):
    assert pairs(details(value)) == expected


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("billing_support", "Billing support"),
        ("vatNumber", "VAT number"),
        ("_", "_"),
        ("it_desk", "IT desk"),
        ("send_it_back", "Send it back"),
        ("E-mail", "E-mail"),
        ("get-the-user", "Get the user"),
    ],
)
def test_names_read_as_words(name, words):
    assert in_words(name) == words


def test_a_large_result_is_cut_short_and_says_so():
    found = details({f"field{n}": "x" * 5000 for n in range(500)})
    assert len(found) == MOST_DETAILS + 1
    assert found[0].value.endswith("…")
    assert found[-1].label == "And more"


_names = st.sampled_from(["found", "value", "amount_eur", ""]) | st.text(max_size=5)
_json = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(_names, inner, max_size=3),
    max_leaves=8,
)


@settings(derandomize=True, max_examples=100, deadline=None, database=None)
@given(_json)
def test_any_result_can_be_told(result):
    line = ended(status="ok", result=result)
    assert all(0 < len(detail.value) <= LONGEST_VALUE for detail in line.details)
