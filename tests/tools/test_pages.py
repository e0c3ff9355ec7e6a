import pytest
from fpdf import FPDF

from heddled.net.messages import Answer
from heddled.net.outbound import Outbound
from heddled.record.errors import BadInput, HeddledError, TooLarge, Unavailable
from heddled.tools.page_text import BUILDS_ITSELF, MAX_LENGTH, NO_TEXT, text_of
from heddled.tools.pages import page_from, read_page

URL = "https://docs.example/api/invoices"
ARTICLE = """<html><head><title> Invoices
– API</title><script>track("visit")</script></head><body>
<nav><a href="/">Home</a> <a href="/shop">Visit the shop</a></nav>
<article><h1>Invoices</h1>
<p>An invoice is made for every order that a café places, and it can be fetched by its number for
seven years. A reminder costs €5. See <a href="errors.html">the errors</a> for what may fail.</p>
<p>Each call needs a token in its header, and answers with one invoice at a time.</p>
<pre><code>GET /invoices/{number}
  Accept: application/json</code></pre>
<table><tr><th>Field</th><th>Meaning</th></tr><tr><td>total</td><td>In cents</td></tr></table>
</article><footer>All rights reserved</footer></body></html>"""


@pytest.mark.parametrize(
    ("encoding", "content_type"),
    [
        ("utf-8", "text/html"),
        ("utf-8-sig", ""),
        ("utf-8", "text/html; charset=iso-8859-1"),
        ("cp1252", "text/html; charset=ISO-8859-1"),
        ("utf-16", "text/html; charset=utf-16"),
        ("utf-8", "text/html; charset=nonsense"),
    ],
)
def test_an_article_comes_without_what_surrounds_it(encoding, content_type):
    title, text, cut = text_of(ARTICLE.encode(encoding), content_type, URL)

    assert (title, cut) == ("Invoices – API", False)
    for kept in ("café", "€5", "(https://docs.example/api/errors.html)", "{number}", "In cents"):
        assert kept in text
    assert "shop" not in text and "track" not in text


def test_a_page_names_its_own_encoding():
    page = '<html><head><meta charset="windows-1250"></head><body><p>Łódź</p></body></html>'

    assert text_of(page.encode("cp1250"), "text/html", URL)[1] == "Łódź"


@pytest.mark.parametrize(
    ("body", "text"),
    [
        ('<div id="root"></div><script src="app.js"></script>', BUILDS_ITSELF),
        ("<p>Closed today.</p>", "Closed today."),
        ("", NO_TEXT),
    ],
)
def test_a_thin_page_says_why(body, text):
    assert text_of(f"<html><body>{body}</body></html>".encode(), "text/html", URL)[1] == text


def test_text_and_documents_are_read_as_files_are():
    pdf = FPDF()
    pdf.add_page()
    pdf.set_font("helvetica")
    pdf.cell(text="Net thirty days")

    assert "Net thirty days" in text_of(bytes(pdf.output()), "application/octet-stream", URL)[1]
    assert text_of(b"<html> is a tag", "text/plain", URL) == ("invoices", "<html> is a tag", False)
    with pytest.raises(BadInput, match="a picture"):
        text_of(b"\x89PNG\r\n\x1a\n\0\0", "image/png", URL)


@pytest.mark.parametrize("content_type", ["text/plain", "text/html"])
def test_a_long_page_is_cut_and_says_so(content_type):
    body = "".join(f"<p>Paragraph {n} of the terms. {'More. ' * 50}</p>\n" for n in range(200))

    _, text, cut = text_of(f"<html><body>{body}".encode(), content_type, URL)

    assert cut and MAX_LENGTH // 2 < len(text) <= MAX_LENGTH


@pytest.mark.anyio
async def test_an_answer_becomes_a_page_or_a_reason():
    page = await page_from(URL, Answer(200, {}, ARTICLE.encode(), whole=False))

    assert (page.url, page.title, page.cut) == (URL, "Invoices – API", True)
    assert "seven years" in page.text
    with pytest.raises(Unavailable, match=r"404 \(Not Found\)"):
        await page_from(URL, Answer(404, {}, b"Gone"))
    with pytest.raises(TooLarge, match="10 MB"):
        await page_from(URL, Answer(200, {}, b"%PDF-1.7", whole=False))


@pytest.mark.anyio
@pytest.mark.parametrize(
    ("address", "words"),
    [
        ("http://127.0.0.1:{port}/", "not on the public internet"),
        (" <localhost:{port}/page> ", "not on the public internet"),
        ("http://name:word@127.0.0.1:{port}/", "Leave the name and password out"),
        ("ftp://127.0.0.1:{port}/", "starts with http"),
        ("http://[", "not a web address"),
        ("", "Type the address"),
    ],
)
async def test_only_public_pages_are_fetched(far, address, words):
    outbound = Outbound()

    with pytest.raises(HeddledError, match=words):
        await read_page(outbound, address.format(port=far.port))

    await outbound.aclose()
    assert far.requests == []


@pytest.mark.anyio
async def test_a_redirect_is_checked_too(far):
    far.answer(302, headers={"Location": f"http://localhost:{far.port}/inside"})
    outbound = Outbound(is_public=lambda _: not far.requests)  # public for the first request only

    with pytest.raises(Unavailable, match="own network cannot be read"):
        await read_page(outbound, far.url)

    await outbound.aclose()
    assert [request.path for request in far.requests] == ["/"]
