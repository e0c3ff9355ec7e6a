"""What is hidden on the way into the record is gone from it, and comes back as it was."""

import hashlib

import msgspec
from hypothesis import given
from hypothesis import strategies as st

from heddled.record.calls import Outcome
from heddled.record.detecting import KINDS
from heddled.record.events import ToolResult
from heddled.record.redaction import Hiding, Redactor
from tests.support.fuzzing import examples, json_of, text_of

CARD, IBAN, EMAIL = "4111 1111 1111 1111", "NL91ABNA0417164300", "ann@example.com"
TEXT = text_of(
    *(f" ({value}) " for value in (CARD, IBAN, EMAIL)),
    *("4111", IBAN[:9], "@", "+31 6 1234 5678", "ssn 536-90-4399", "pin", '"pin": "9731"', "9731"),
    *'[]#"\\ \n',
    "[iban #abcdefghij]",
)
HIDING = Hiding(frozenset(KINDS), frozenset({r"K-\d+"}), frozenset({("*", "pin")}))


def redactor():
    return Redactor(HIDING, lambda text: hashlib.sha256(text.encode()).hexdigest())


@examples(200)
@given(st.lists(json_of(TEXT), min_size=1, max_size=3))
def test_hiding_loses_nothing_and_leaves_nothing(results):
    writer, reader = redactor(), redactor()
    events = [ToolResult("c1", "lookup", Outcome("ok", result)) for result in results]
    stored = [writer.hide(event) for event in events]
    at_rest = msgspec.json.encode(stored).decode()
    assert not any(f"({value})" in at_rest for value in (CARD, IBAN, EMAIL))
    reader.learn(writer.unsaved)
    assert [reader.reveal(event) for event in stored] == events
