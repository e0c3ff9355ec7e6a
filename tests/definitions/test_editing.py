import codecs
import json
from decimal import Decimal

import pytest
import yaml

from heddled.definitions.editing import (
    Append,
    CannotEdit,
    Remove,
    Set,
    edit,
    read_document,
    rewrite_text,
    why_not_editable,
    write_document,
)
from heddled.record.errors import BadInput

AGENT = """\
# Ours.
description: 'Refunds'   # keep it short
model: "mock/echo"
instructions: |  # for the model
      Be kind.
      Be brief.

adapters:
    channels: [webchat, webhook]  # ways in
    tools:
    - lookup  # first
    # The risky one.
    - refund

policies:
- tool: refund
  budget: {max_eur_per_day: 500, per: customer}
"""


def edited(text, *changes):
    return edit(text.encode(), changes).decode()


@pytest.mark.parametrize(
    ("change", "before", "after"),
    [
        (Set(("description",), "Jo's"), "'Refunds'", "'Jo''s'"),
        (Set(("model",), "a/b"), '"mock/echo"', '"a/b"'),
        (Set(("instructions",), "Be kind.\nBe long.\n"), "Be brief.", "Be long."),
        (Set(("policies", 0, "budget", "max_eur_per_day"), 250.5), "500", "250.5"),
        (Set(("policies", 0, "budget"), {"per": "customer", "max_eur_per_day": 9}), "500", "9"),
        (Set(("policies", 0, "tool"), "*"), "tool: refund", 'tool: "*"'),
        (Set(("adapters", "tools"), ["lookup", "pay"]), "    - refund", "    - pay"),
        (Set(("adapters", "channels"), ["chat", "webchat", "webhook"]), "[web", "[chat, web"),
        (Append(("adapters", "channels"), "chat"), "webhook]", "webhook, chat]"),
        (Append(("adapters", "tools"), "agent:x"), "- refund\n", "- refund\n    - agent:x\n"),
        (Remove(("adapters", "channels", 0)), "webchat, ", ""),
        (Remove(("adapters", "tools", 0)), "    - lookup  # first\n", ""),
        (Remove(("policies", 0, "budget", "per")), ", per: customer", ""),
        (Remove(("policies", 0, "tool")), "tool: refund\n  ", ""),
        (Remove(("model",)), 'model: "mock/echo"\n', ""),
        (Remove(("memory", "notes")), "", ""),
        (
            Set(("description",), "One\nTwo"),
            "'Refunds'   # keep it short\n",
            "|-   # keep it short\n    One\n    Two\n",
        ),
        (Set(("chat", "people"), ["jo"]), "customer}\n", "customer}\n\nchat:\n    people: [jo]\n"),
        (
            Append(("policies",), {"tool": "lookup", "deny": True}),
            "customer}\n",
            "customer}\n- tool: lookup\n  deny: true\n",
        ),
    ],
)
def test_a_change_touches_only_its_own_place(change, before, after):
    assert edited(AGENT, change) == AGENT.replace(before, after, 1)


@pytest.mark.parametrize(
    ("text", "change", "expected"),
    [
        ("a: []  # none\n", Append(("a",), "x"), "a: [x]  # none\n"),
        ("a: []  # none\n", Append(("a",), {"b": 1}), "a:  # none\n  - b: 1\n"),
        ("a:  # none\nb: 1\n", Set(("a",), "x"), "a: x  # none\nb: 1\n"),
        ("a:\n  # why\n  - x\nb: 1\n", Remove(("a", 0)), "a: []\n  # why\nb: 1\n"),
        ("a: x\n", Append(("a",), "z"), "a: [x, z]\n"),
        ("a: x\n", Set(("a", 0), "z"), "a: z\n"),
        ("a: 1", Set(("b",), 2), "a: 1\nb: 2"),
        ("a: 1", Set(("a",), "x\nz\n"), "a: |\n  x\n  z\n"),
        ("a: |\n  x\n  z", Set(("b",), 2), "a: |-\n  x\n  z\nb: 2"),
        ("a: >\n  x\n\nb: 1\n", Set(("a",), "z\n"), "a: >\n  z\n\nb: 1\n"),
        ("a: x\n    # more\n", Set(("a",), "x\nz"), 'a: "x\\nz"\n    # more\n'),
        ("a:\n  k: {v: 1}\n", Set(("a", "m"), {"v": 2}), "a:\n  k: {v: 1}\n  m: {v: 2}\n"),
        ("a: [\n  x  # 1\n]\n", Append(("a",), "z"), "a: [\n  x,  # 1\n  z,\n]\n"),
        ("a: [\n  x,  # 1\n  z  # 2\n]\n", Remove(("a", 1)), "a: [\n  x,  # 1\n]\n"),
        ("---\na: 1\n...\n", Set(("b",), Decimal("12.50")), "---\na: 1\nb: 12.5\n...\n"),
        ("a: 1\n", Set(("a",), True), "a: true\n"),
        ("a: 500\n", Set(("a",), 500.0), "a: 500\n"),
        ("a: 1\n", Set(("a",), 0.00001), 'a: "0.00001"\n'),
        ("é: [😀, x]\n", Set(("é", 1), "z"), "é: [😀, z]\n"),
    ],
)
def test_each_way_of_writing_is_followed(text, change, expected):
    assert edited(text, change) == expected


@pytest.mark.parametrize(
    "text", ["NO", "0123", "*", "{x}", "a: b", "12:30", "2027-01-08", "null", "", " a", "a #1", "7"]
)
def test_text_is_text_to_every_reader(text):
    saved = edited("a: x\nb: [x]\n", Set(("a",), text), Set(("b", 0), text))

    assert read_document(saved.encode()) == yaml.safe_load(saved) == {"a": text, "b": [text]}


def test_values_are_read_as_typed():
    assert read_document(b"a: [NO, 0123, 1.10, 7, true]") == {"a": ["NO", "0123", "1.10", 7, True]}


@pytest.mark.parametrize("indent", [2, 4, "\t", None])
def test_json_stays_json(indent):
    value = {"😀": "😀", "adapters": {"tools": ["a", "b"]}, "policies": []}
    changes = [
        Remove(("adapters", "tools", 1)),
        Append(("policies",), {"tool": "*"}),
        Set(("instructions",), "One\nTwo"),
    ]
    value_after = {**value, "adapters": {"tools": ["a"]}, "policies": [{"tool": "*"}]}

    saved = edited(json.dumps(value, indent=indent), *changes)

    assert saved == json.dumps({**value_after, "instructions": "One\nTwo"}, indent=indent)


def test_shared_values_are_refused_only_where_they_are_in_the_way():
    text = "name: a\nbase: &b {deny: true}\nsame: *b\nmore:\n  <<: *b\n  tool: x\nlast: 1\n"

    assert "Line 2 shares a value" in why_not_editable(text.encode())
    assert edited(text, Set(("last",), 2)) == text.replace("1", "2")
    for key in ("base", "same", "more"):
        with pytest.raises(CannotEdit, match="shares a value"):
            edited(text, Set((key, "deny"), False))
    with pytest.raises(CannotEdit):
        edited(text, Remove(("base",)))


@pytest.mark.parametrize(
    ("content", "reason"),
    [
        (b"a: 'open\n", "cannot be read"),
        (b"a: 1\na: 2\n", "twice"),
        (b"- a\n", "keys with values"),
        (b"", "empty"),
        (b"\0\0\0\x01\x02", "not text"),
    ],
)
def test_a_faulty_file_says_why_it_cannot_be_edited(content, reason):
    assert reason in why_not_editable(content)
    with pytest.raises(CannotEdit, match=reason):
        edit(content, [Set(("b",), 1)])


def test_what_cannot_be_meant_is_refused():
    assert why_not_editable(AGENT.encode()) is None
    for change in (Remove(("policies", 3)), Set(("model", "x"), 1), Set((), [1])):
        with pytest.raises(CannotEdit):
            edited(AGENT, change)
    for value in ("a\0", "\ud83d", float("nan")):
        with pytest.raises(BadInput):
            edited(AGENT, Set(("model",), value))


def test_a_new_file_is_tidy():
    value = {
        "name": "a",
        "model": "x/z",
        "adapters": {"tools": ("b",)},
        "policies": [{"tool": "*"}],
    }

    assert write_document(value).decode() == (
        'name: a\nmodel: x/z\n\nadapters:\n  tools: [b]\n\npolicies:\n  - tool: "*"\n'
    )


@pytest.mark.parametrize(
    ("before", "text", "after"),
    [
        (None, "a\r\nb", b"a\nb"),
        (b"a\r\nb\nc\r\n", "a\r\nB\r\nc\r\nd\r\n", b"a\r\nB\nc\r\nd\r\n"),
        (b"a\rb\r\x1a", "a\nb\nc\n", b"a\rb\rc\r\x1a"),
        (codecs.BOM_UTF8 + b"a\n", "b\na\n", codecs.BOM_UTF8 + b"b\na\n"),
        (b"caf\xe9\r\n", "café\n€5\n", b"caf\xe9\r\n\x805\r\n"),
        (b"caf\xe9\r\n", "café\n😀\n", "café\r\n😀\r\n".encode()),
        (b"\xc3\xa9\n\xc3\xa9\ncaf\xe9\n", "é\nè\ncafé\n", b"\xc3\xa9\n\xc3\xa8\ncaf\xe9\n"),
        (b"a\n", "", b""),
    ],
)
def test_typed_text_is_saved_the_way_the_file_was(before, text, after):
    assert rewrite_text(before, text) == after
