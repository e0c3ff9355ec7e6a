"""Any change to any file, however it is written and saved, does that and nothing else."""

import copy
import json
import re

import yaml
from hypothesis import given
from hypothesis import strategies as st

from heddled.definitions.decoding import decode
from heddled.definitions.editing import (
    Append,
    Remove,
    Set,
    edit,
    read_document,
    rewrite_text,
    write_document,
)
from tests.support.fuzzing import examples

seeded = examples(100)

AWKWARD = ["NO", "0123", "*", "{x}", "a: b", "- a", "1.10", "café", "it's", "a, b", "~", ""]
words = st.text("abc", min_size=1, max_size=3)
lines = st.sampled_from(AWKWARD) | words
any_text = lines | st.text(" \n\t\r#:-|>'\"\\a€😀\x85\xa0\u2028\ufeff", max_size=8)


def values(texts):
    return st.recursive(
        texts | st.integers(-9, 999) | st.sampled_from([True, False, None, 2.5]),
        lambda inner: st.lists(inner, max_size=3) | st.dictionaries(words, inner, max_size=3),
        max_leaves=6,
    )


@st.composite
def files(draw):
    """A value, and a file that says it in some style, with a numbered comment on every line."""
    value = {"café": "x", **draw(st.dictionaries(words, values(lines), min_size=1, max_size=4))}
    indent, style = draw(st.sampled_from([2, 4])), draw(st.sampled_from([False, None, "json"]))
    if style == "json":
        text = json.dumps(value, indent=indent, ensure_ascii=False)
    else:
        options = {"allow_unicode": True, "sort_keys": False, "width": 999, "indent": indent}
        dumped = yaml.safe_dump(json.loads(json.dumps(value)), default_flow_style=style, **options)
        text = "\n".join(f"{line}  # note {n}." for n, line in enumerate(dumped.splitlines()))
    text = (text + draw(st.sampled_from(["\n", ""]))).replace(
        "\n", draw(st.sampled_from(["\n", "\r\n", "\r"]))
    )
    encoding = draw(st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "cp1252"]))
    return value, text.encode(encoding), encoding


def places(value, path=()):
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield (*path, key), value[key]
            yield from places(value[key], (*path, key))


def parent_in(value, path):
    for key in path[:-1]:
        value = value[key]
    return value


def exactly(value):
    return json.dumps(value, sort_keys=True)


@seeded
@given(files(), st.data())
def test_one_changed_field_is_one_changed_line(file, data):
    value, content, encoding = file
    fields = [(p, v) for p, v in places(value) if not isinstance(v, dict | list)]
    path, old = data.draw(st.sampled_from(fields))
    new = data.draw(lines.filter(lambda text: text != old))

    saved = edit(content, [Set(path, new)])

    before, after = (each.decode(encoding).splitlines(keepends=True) for each in (content, saved))
    [(was, now)] = [pair for pair in zip(before, after, strict=True) if pair[0] != pair[1]]
    ending = r"(  # note \d+\.)?[\r\n]*\Z"
    assert re.search(ending, was)[0] == re.search(ending, now)[0]
    assert "".join(after).encode(encoding) == saved
    assert edit(content, [Set(path, old), Set((), value)]) == content


@seeded
@given(files(), st.data())
def test_any_changes_read_back_as_meant(file, data):
    value, content, _ = file
    value, is_json = copy.deepcopy(value), decode(content).startswith("{\n")
    for _ in range(3):
        path, old = data.draw(st.sampled_from(list(places(value)) or [(("z",), None)]))
        parent, new = parent_in(value, path), data.draw(values(any_text))
        kind = data.draw(st.sampled_from(["set", "add", "remove"]))
        comments = set(re.findall(r"# note \d+\.", decode(content)))
        if kind == "add" and isinstance(old, list):
            change, parent[path[-1]] = Append(path, new), [*old, new]
        elif kind == "add" and isinstance(old, dict):
            key = data.draw(any_text.filter(lambda text, old=old: text not in old))
            change, old[key] = Set((*path, key), new), new
        elif kind == "remove" and value:
            change, comments = Remove(path), set()
            del parent[path[-1]]
        else:
            change, parent[path[-1]] = Set(path, new), new
            comments = set() if isinstance(old, dict | list) else comments

        content = edit(content, [change])

        assert exactly(read_document(content)) == exactly(value)
        assert comments <= set(re.findall(r"# note \d+\.", decode(content)))
        if is_json:
            assert exactly(json.loads(decode(content))) == exactly(value)


@seeded
@given(st.dictionaries(any_text, values(any_text), max_size=4))
def test_a_new_file_reads_back_as_meant(value):
    content = write_document(value)

    assert exactly(read_document(content)) == exactly(yaml.safe_load(content)) == exactly(value)


@seeded
@given(files(), st.data())
def test_typing_a_line_changes_no_other(file, data):
    _, content, encoding = file
    typed = decode(content).split("\n")
    assert rewrite_text(content, "\r\n".join(typed)) == content
    at = data.draw(st.integers(0, len(typed) - 1))

    saved = rewrite_text(content, "\r\n".join([*typed[:at], "# née", *typed[at:]]))

    assert re.sub(r"# née(\r\n|\r|\n)", "", saved.decode(encoding)).encode(encoding) == content
