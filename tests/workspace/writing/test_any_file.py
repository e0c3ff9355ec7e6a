import asyncio
import io
import json
import zipfile
from contextlib import suppress
from xml.etree import ElementTree

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from heddled.record.errors import BadInput, TooLarge
from heddled.workspace.writing import Written, render
from heddled.workspace.writing.apart import render_apart


def parts(content):
    archive = zipfile.ZipFile(io.BytesIO(content))
    return [ElementTree.fromstring(archive.read(name)) for name in archive.namelist()]


@pytest.mark.parametrize("name", ["a.md", "a.html", "notes", "a.b/c.LOG"])
def test_text_is_written_as_given(name):
    assert render(name, "=é\r\n\t# x") == Written("=é\r\n\t# x".encode())


def test_rows_take_the_form_of_their_text_file():
    rows = [{"a": "x|é"}]

    assert json.loads(render("a.json", rows).content) == rows
    assert render("a.jsonl", rows).content.decode() == '{"a": "x|é"}\n'
    assert render("a.md", rows).content.decode() == "| a |\n| --- |\n| x\\|é |\n"
    assert "not valid JSON" in render("a.json", "{a}").notes[0]


@pytest.mark.parametrize(
    ("name", "instead"),
    [
        ("a.doc", ".docx"),
        ("a.XLS", ".xlsx"),
        ("a.png", ".svg"),
        ("a.pptx", ".pdf"),
        ("a.zip", "each"),
    ],
)
def test_a_kind_that_cannot_be_made_is_refused_with_what_can(name, instead):
    with pytest.raises(BadInput, match=f"cannot be made.*{instead}"):
        render(name, "x")


@pytest.mark.parametrize("name", ["a.docx", "a.xlsx"])
@pytest.mark.parametrize("text", ["a\0b\x07c\ud83d\x1b[31m中\uffff", "# abc\ufffd中&#12;\x01"])
def test_control_characters_corrupt_nothing(name, text):
    for content in (text, [[text]]):
        written = render(name, content)

        assert any("abc\ufffd中" in "".join(part.itertext()) for part in parts(written.content))
        assert written.notes == ("Invisible control characters were left out.",)


@pytest.mark.parametrize(
    ("name", "start"),
    [("a.docx", b"PK"), ("a.xlsx", b"PK"), ("a.pdf", b"%PDF"), ("a.csv", b"\xef")],
)
def test_nothing_makes_an_empty_file(name, start):
    assert render(name, "").content.startswith(start)


@pytest.mark.parametrize(
    ("name", "content", "reason"),
    [
        ("a.txt", "x" * 2_000_001, "2,000,001 characters, and the limit is 2,000,000"),
        ("a.pdf", "x" * 300_001, "limit is 300,000"),
        ("a.docx", [[1] * 21], "21 columns on a page.*xlsx"),
        ("a.pdf", [[1] * 10] * 1001, "10,010 table cells"),
        ("a.xlsx", [["x" * 32_768]], "characters in one cell"),
        ("a.xlsx", [[1] * 1000, *[[1]] * 100], "101,000 cells"),
        ("a.docx", "> " * 200 + "x", "inside each other"),
        ("a.docx", "*" * 999 + "x" + "*" * 999, "inside each other"),
    ],
    ids=range(8),
)
def test_limits_are_stated(name, content, reason):
    with pytest.raises(TooLarge, match=reason):
        render(name, content)


PIECES = [*'\n\n\n|-*`>#,;"[]{}=1. \t\0\ud800aש', "|---|", "- ", "1. ", "](http://a)", "```", "!["]
TEXTS = st.lists(st.sampled_from(PIECES), max_size=30).map("".join)
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | TEXTS,
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(st.sampled_from(["name", "rows", "headers", "a"]), inner, max_size=3)
    ),
    max_leaves=8,
)


@settings(derandomize=True, max_examples=25, deadline=None, database=None)
@given(TEXTS | st.lists(VALUES, max_size=3) | VALUES.map(json.dumps))
def test_any_content_gives_a_sound_file_or_a_plain_refusal(content):
    for name in ("a.docx", "a.xlsx"):
        with suppress(BadInput):
            assert parts(render(name, content).content)
    for name in ("a.csv", "a.md"):
        with suppress(BadInput):
            assert "\0" not in render(name, content).content.decode()


@pytest.mark.anyio
async def test_a_child_process_makes_the_file_or_gives_the_refusal():
    rows = [["a", "b"]] + [["=1", "Łódź"]] * 6000
    made, wide, slow = await asyncio.gather(
        render_apart("a.csv", rows),
        render_apart("a.docx", [list("abc") * 7] * 2),
        render_apart("a.pdf", "# Hi", seconds=0),
        return_exceptions=True,
    )
    assert made == render("a.csv", rows)
    assert (type(wide), type(slow)) == (TooLarge, TooLarge)
    assert "21 columns" in str(wide) and "0 seconds" in str(slow)
