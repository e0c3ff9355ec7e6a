import re
from itertools import accumulate

import pytest
from hypothesis import given
from hypothesis import strategies as st

from heddled.web.markdown import LONGEST, Growing, markdown
from tests.support.fuzzing import examples


def tags(text):
    return set(re.findall(r"<(\w+)", markdown(text)))


@pytest.mark.parametrize(
    "text",
    [
        "<script>alert(1)</script>",
        "<img src=x onerror=alert(1)>",
        "[a](javascript:alert(1))",
        "[a](data:text/html,x)",
        "![a](javascript:alert(1))",
        "<b>" * LONGEST,
    ],
    ids=lambda text: text[:30],
)
def test_markup_and_code_in_links_stay_text(text):
    assert tags(text) == {"p"}


def test_a_picture_becomes_a_link_that_loads_nothing():
    html = markdown('![a "chart"](https://example.com/x.png?a=1&b=2)')
    assert 'href="https://example.com/x.png?a=1&amp;b=2"' in html
    assert 'rel="noopener noreferrer nofollow"' in html
    assert "<img" not in html


def test_a_table_is_aligned_without_an_inline_style():
    html = markdown("| Amount |\n|--:|\n| 5 |")
    assert '<td align="right">5</td>' in html
    assert "style" not in html


def test_a_heading_never_outranks_the_pages_own():
    assert markdown("# Total").strip() == '<p role="heading" aria-level="3">Total</p>'


def test_line_breaks_are_kept_in_a_message_and_not_in_a_wrapped_file():
    assert "<br>" in markdown("one\ntwo")
    assert "<br>" not in markdown("one\ntwo", breaks=False)


@pytest.mark.parametrize(
    "text",
    ["![a" * 2000, "|a" * 150 + "\n" + "|-" * 150 + "\n" + "a\n" * 500],
    ids=["brackets", "cells"],
)
def test_text_that_would_be_slow_to_parse_is_shown_whole_as_typed(text):
    assert markdown(text) == f'<p class="as-typed">{text}</p>'


PIECES = [
    *"ab1 ,.?'-/$€*_`#>|~&;:[]()<\\!=\n\té語",
    "  ",
    "\n\n",
    "word ",
    "\n- ",
    "\n1. ",
    "```\n",
]
PIECES += ["**", "[a]: b", "&amp", "\n> ", "\n-|-\n", "\n    ", "<a@b", "<http://a", "[a](b"]


@examples(500)
@given(st.lists(st.lists(st.sampled_from(PIECES), max_size=3).map("".join), max_size=15))
def test_a_text_that_grows_looks_as_it_would_if_it_had_come_whole(pieces):
    growing = Growing()
    for text in accumulate(pieces):
        assert growing.markdown(text) == markdown(text)


def test_a_growing_text_that_starts_again_keeps_nothing():
    growing = Growing()
    growing.markdown("The first try")
    assert growing.markdown("Another") == "<p>Another</p>\n"
