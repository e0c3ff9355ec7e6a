import pytest

from tests.support.documents import text_of


@pytest.mark.parametrize(
    ("markup", "text"),
    [
        ("<title>T</title><h2>A <b>b</b></h2>c\n d<br>e&nbsp;&amp;", "## A b\n\nc d\ne &"),
        ("<ol start=3><li>a<ul><li>b</ul><li>c</ol>", "3. a\n   - b\n4. c"),
        (
            '<a href="https://example.com/x">go</a> <a href="#top">up</a>',
            "[go](https://example.com/x) up",
        ),
        ("<pre>a\n  b</pre><blockquote>c<br>d</blockquote>", "a\n  b\n\n> c\n> d"),
        ("<p>a</p></body></html><p>footer", "a\n\nfooter"),
        ("<del>€9</del> €5 per m<sup>2</sup>", "~~€9~~ €5 per m^2"),
        ("<input type=checkbox checked>ok<input type=hidden value=no><input value=Jo>", "☒ ok Jo"),
        ("<table><tr><td><table><tr><td>a</table><td>b</table>", "a\n\nb"),
        ('<div style="font-size:0">no<p style="font-size:14px">yes</p></div>', "yes"),
        ("<style>@media print{.a{display:none}}</style><p class=a>yes", "yes"),
        (
            "<table><tr><th colspan=2>a<th>b<tr><td rowspan=2>c<td>d<td>e<tr><td>f<td>g</table>",
            "| a |  | b |\n| --- | --- | --- |\n| c | d | e |\n| c | f | g |",
        ),
    ],
)
def test_a_page_reads_as_shown(markup, text):
    assert text_of(markup, "a.html") == text + "\n"


@pytest.mark.parametrize(
    "hidden",
    [
        "<script>no</script><!-- no --><template>no</template>",
        "<span hidden>no</span>",
        '<span style="DISPLAY: none !important"><b>no</b></span>',
        '<span style="max-height:0px;overflow:hidden">no</span>',
        '<span style="color:#fff;background:#fff">no</span>',
        '<span style="position:absolute;left:-9999px">no</span>',
        '<style>/* x */ .b, span.a {visibility:hidden}</style><span class="c a">no</span>',
    ],
)
def test_hidden_text_is_left_out(hidden):
    assert text_of(f"<div>one {hidden}two</div>", "a.html") == "one two\n"


def test_tags_that_are_never_closed():
    words = [f"w{n}" for n in range(600)]
    assert text_of("".join(f"<font>{word} " for word in words), "a.html").split() == words
