import msgspec
import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from heddled.record.errors import BadInput, TooLarge
from heddled.record.events import Used
from heddled.record.redaction import Hiding
from heddled.replay.files import MOST_FILE_BYTES, from_yaml, import_tests, to_yaml
from heddled.replay.script import Approval, Check, Exchange, Script, ToolCall, digest_of
from heddled.store import saved_tests
from heddled.store.saved_tests import SavedTest
from tests.support import kit

IBAN = "NL91ABNA0417164300"
BY_HAND = """\
tests:
  - name: A refund
    agent: helper
    turns:
      - message: Refund F-1.
        at: 2026-03-02T10:30:00+01:00
        calls:
          - tool: pay
            arguments: {invoice: 0123, amount_eur: 249.50}
            approval: denied
            used: {day_eur: 12.50}
        checks:
          - contains: 249
"""

AWKWARD = ["", " ", "no", "null", "1.10", "0123", "<<", "a: b", "a #1", "“x”", "\u00a0x", "- a,b"]
AWKWARD += ["a\n", "\n a\n\n", "a\r\nb", "\ta\n b ", "a\n---\nb", "2026-01-01", "{x}", "a\n\u00a0"]
texts = st.sampled_from(AWKWARD) | st.text(
    st.characters(codec="utf-8", min_codepoint=1), max_size=8
)
maybe = st.none() | texts
keys = texts | st.sampled_from(["k" * 2000, "\0"])
numbers = st.integers(-(2**63), 2**63) | st.floats(allow_nan=False, allow_infinity=False)
values = st.recursive(
    st.none() | st.booleans() | numbers | keys,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(keys, inner, max_size=3),
    max_leaves=4,
)
arguments = st.dictionaries(keys, values, max_size=2)


def some(strategy, least=0):
    return st.lists(strategy, min_size=least, max_size=2).map(tuple)


def one_of(words):
    return st.sampled_from(words.split())


approvals = st.builds(
    Approval,
    one_of("approved denied expired waiting"),
    *(st.integers(1, 3), some(texts), maybe, maybe, st.none() | arguments),
)
used = st.builds(
    Used, one_of("day session once cost rate"), st.integers(0, 10**9) | st.just(1_234_000)
)
calls = st.builds(
    ToolCall,
    *(texts, arguments, st.integers(0, 2), st.none() | approvals),
    one_of("ok failed unknown refused not_run unrecorded"),
    *(values, maybe, st.booleans(), st.booleans(), st.none() | used),
)
checks = st.builds(Check, one_of("exact contains not_contains pattern judge"), texts)
exchanges = st.builds(
    Exchange,
    *(texts, st.none() | st.integers(0, 2**42), st.booleans(), some(texts), some(calls)),
    *(maybe, maybe, some(checks), st.booleans()),
)
hidings = st.builds(
    Hiding,
    st.frozensets(one_of("iban email")),
    st.frozensets(texts, max_size=2),
    st.frozensets(st.tuples(one_of("* pay"), one_of("pin a.b"))),
)
scripts = st.builds(Script, some(exchanges, 1), one_of("webchat cli"), maybe, some(texts), hidings)


def saved(script, report=None):
    return SavedTest(
        "c", "helper", "No", msgspec.json.encode(script).decode(), "", "sam", 0, None, report
    )


def exactly(script):
    """Equality alone would take 1.0 for 1, and 1 for true."""
    return script, repr(script.exchanges)


@settings(derandomize=True, max_examples=60, deadline=None)
@given(scripts)
def test_every_script_comes_back_exactly(script):
    text = to_yaml([saved(script, "Wrong."), saved(script)])
    first, second = from_yaml(text.encode(), "t.yaml")
    assert exactly(first.script) == exactly(second.script) == exactly(script)
    assert (first.name, first.report, first.reported_by) == ("No", "Wrong.", "sam")
    assert yaml.safe_load(text)["tests"][0]["turns"][0]["message"] == (script.exchanges[0].message)


@pytest.mark.parametrize("depth", [21, 22, 23, 60])
def test_a_deep_value_comes_back(depth):
    value = 1
    for _ in range(depth):
        value = {"a": value}
    script = Script((Exchange("Hi", calls=(ToolCall("a", approval=Approval(corrected=value)),)),))
    assert from_yaml(to_yaml([saved(script)]).encode(), "t")[0].script == script


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_file_written_by_hand(encoding):
    (test,) = from_yaml(BY_HAND.replace("\n", "\r\n").encode(encoding), "t.yaml")
    (exchange,) = test.script.exchanges
    asked = {"invoice": "0123", "amount_eur": 249.5}
    assert exchange.calls == (
        ToolCall("pay", asked, 0, Approval("denied"), "not_run", used=Used("day", 12_500_000)),
    )
    assert (exchange.at, exchange.checks) == (1772443800000, (Check("contains", "249"),))


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("contains", "contain", "t.yaml:13: 'contain' is not a key here. Did you mean 'contains'?"),
        ("contains: 249", "contains:", "t.yaml:13: 'contains' has no value."),
        ("contains: 249", "contains: order #12", "t.yaml:13: From ' #' on"),
        ("checks:\n          - ", "", "t.yaml:12: 'contains' is not a key here. Put it in a list"),
        ("+01:00", "", "t.yaml:6: 'at' must be a time with its zone"),
        ("denied", "deny", "t.yaml:10: 'deny' is not a decision."),
        ("12.50", "1.250", "t.yaml:11: '1.250' could mean thousands or decimals."),
        ("    agent: helper\n", "", "t.yaml:2: 'agent' is missing."),
        ("arguments:", "arguments_json: '{'\n            result:", "t.yaml:9: 'arguments_json'"),
        (BY_HAND, "# nothing\n", "t.yaml:1: The file is empty."),
        (BY_HAND, "a,b\n", "t.yaml:1: This is not a file of tests."),
    ],
)
def test_a_mistake_is_named_with_its_line(old, new, expected):
    with pytest.raises(BadInput) as refusal:
        from_yaml(BY_HAND.replace(old, new).encode(), "t.yaml")
    assert expected in str(refusal.value)


def test_no_tests_and_too_many():
    assert from_yaml(to_yaml([]).encode(), "t.yaml") == []
    with pytest.raises(TooLarge):
        from_yaml(b" " * (MOST_FILE_BYTES + 1), "t.yaml")


def test_a_file_holds_markers_and_importing_again_adds_nothing(heddled, owner, far):
    kit.ruled(heddled, far, {"redact": ["iban"]})
    text = to_yaml([owner.save(heddled.api.ask(kit.order(kit.pay(5, IBAN))))])
    assert "[iban #" in text
    assert IBAN not in text
    tests = from_yaml(text.encode(), "a") + from_yaml(BY_HAND.replace("F-1", IBAN).encode(), "b")
    assert owner.do(import_tests, tests, "sam").sentence == "Added 1 test. 1 was here already."
    assert owner.do(import_tests, tests, "sam").sentence == "Added 0 tests. 2 were here already."
    assert len(owner.read(saved_tests.every)) == 2
    assert heddled.files_holding(IBAN) == []


def test_an_edited_test_replaces_its_original_and_no_namesake(heddled, owner, far):
    kit.ruled(heddled, far)
    first, second = (owner.save(heddled.api.ask("Hi"), "Hello") for _ in range(2))
    edited = from_yaml(f"{to_yaml([first])}        checks: [contains: Hi]\n".encode(), "t.yaml")
    assert owner.do(import_tests, edited, "sam").sentence == "Added 0 tests. Updated 1."
    assert owner.script(first).exchanges[0].checks == (Check("contains", "Hi"),)
    assert owner.read(saved_tests.every)[1:] == [second]


def test_equal_scripts_have_one_digest():
    plain = Script((Exchange("Hi"),))
    spelt_out = Script(plain.exchanges, "WEBCHAT".lower(), hides=Hiding() | Hiding())
    assert digest_of(plain) == digest_of(spelt_out) != digest_of(Script(plain.exchanges, "chat"))


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [("helper", "helpr", "Did you mean 'helper'"), ("contains: 249", "pattern: (", "The pattern")],
)
def test_an_import_is_all_or_nothing(heddled, owner, far, old, new, expected):
    kit.ruled(heddled, far)
    text = BY_HAND + BY_HAND.removeprefix("tests:\n").replace(old, new)
    with pytest.raises(BadInput, match=f"t.yaml:14: .*{expected}"):
        owner.do(import_tests, from_yaml(text.encode(), "t.yaml"), "sam")
    assert owner.read(saved_tests.every) == []
