import re

import docx
import pytest

from heddled.record.errors import BadInput
from heddled.workspace.reading import read_part
from tests.support.documents import office_file, saved, text_of


def typed(body, **parts):
    """`{words}` stands for a run of text."""

    def xml(text):
        return re.sub(r"\{(.*?)\}", r"<r><t>\1</t></r>", text)

    parts = {name: xml(f"<part>{text}</part>") for name, text in parts.items()}
    return office_file("word", xml(f"<document><body>{body}</body></document>"), **parts)


def field(code, shown):
    begin, middle, end = (
        f'<r><fldChar fldCharType="{step}"/></r>' for step in ("begin", "separate", "end")
    )
    return f"{begin}<r><instrText>{code}</instrText></r>{middle}{shown}{end}"


def test_a_document_in_order():
    document = docx.Document()
    document.sections[0].header.paragraphs[0].text = "Acme"
    document.sections[0].footer.paragraphs[0].text = "Bank 12"
    document.add_heading("Terms", 2)
    for text, style in (("Order", "List Number"), ("Pay", "List Number"), ("Soon", "List Bullet")):
        document.add_paragraph(text, style)
    table = document.add_table(3, 3)
    table.cell(0, 0).merge(table.cell(0, 1)).text = "Wide"
    table.cell(1, 0).merge(table.cell(2, 0)).text = "Tall"
    inner = table.cell(2, 2).add_table(1, 2)
    inner.cell(0, 0).text, inner.cell(0, 1).text = "a", "b"
    document.add_comment(document.add_paragraph("End").runs, "Sure?", author="Jo")
    assert text_of(saved(document), "a.docx") == (
        "[Header: Acme]\n\n## Terms\n\n1. Order\n2. Pay\n- Soon\n\n"
        "| Wide |  |  |\n| --- | --- | --- |\n| Tall |  |  |\n| Tall |  | [a; b] |\n\n"
        "End[^comment 1]\n\n[^comment 1]: (Jo) Sure?\n\n[Footer: Bank 12]\n"
    )
    with pytest.raises(BadInput, match="damaged"):
        text_of(saved(document)[:-300], "a.docx")


INNER = field("A", "{no}")
BOX = "<drawing><txbxContent><p>{Urgent}</p></txbxContent></drawing>"


@pytest.mark.parametrize(
    ("body", "text"),
    [
        (
            "<sdt><sdtContent><p>{To }<sdt><sdtContent>{Jo}</sdtContent></sdt></p>"
            "</sdtContent></sdt>",
            "To Jo",
        ),
        (
            f"<p>{{Hi}}<r><AlternateContent><Choice>{BOX}</Choice><Fallback>{BOX}</Fallback>"
            "</AlternateContent></r></p>",
            "Hi\n\n[Text box: Urgent]",
        ),
        ("<p>{a}<r><rPr><vanish/></rPr><t>no</t></r><r><tab/><t>b</t><br/></r>{c}</p>", "a\tb\nc"),
        ('<p>{10}<r><rPr><vertAlign val="superscript"/></rPr><t>2</t></r></p>', "10^2"),
        ("<p><r><rPr><strike/></rPr><t>9</t></r>{ 5}</p>", "~~9~~ 5"),
        (f"<p>{field('HYPERLINK https://example.com', '{go}')}</p>", "go (https://example.com)"),
        (
            f"<p>{field('IF </instrText></r>' + INNER + '<r><instrText>', '{yes}')}</p>",
            "yes",
        ),
        (
            '<p><r><fldChar fldCharType="begin"><ffData><checkBox><checked/></checkBox>'
            "</ffData></fldChar></r></p>",
            "☒",
        ),
        ('<p><r><drawing><docPr descr="A map"/><blip/></drawing></r></p>', "[picture: A map]"),
    ],
)
def test_what_a_paragraph_can_hold(body, text):
    assert text_of(typed(body), "a.docx") == text + "\n"


def test_tracked_changes_read_as_accepted():
    part = read_part(
        typed(
            "<p><pPr><rPr><del/></rPr></pPr>{Pay in }<del><r><delText>30</delText></r></del></p>"
            "<p><ins>{14}</ins>{ days}</p>"
        ),
        "a.docx",
    )
    assert part.text == "Pay in 14 days\n"
    assert "tracked changes" in part.notes[0]


def test_footnotes_and_only_the_headers_that_show():
    content = typed(
        '<p>{Soon}<r><footnoteReference id="7"/></r></p>'
        '<sectPr><headerReference type="first" id="header"/></sectPr>',
        footnotes='<footnote id="0"><p>{no}</p></footnote><footnote id="7"><p>{May}</p></footnote>',
        header="<p>{Draft}</p>",
    )
    assert text_of(content, "a.docx") == "Soon[^1]\n\n[^1]: May\n"


def test_lists_count_as_word_does():
    numbering = (
        '<abstractNum abstractNumId="0"><lvl ilvl="0"><start val="4"/><numFmt val="upperRoman"/>'
        '<lvlText val="%1."/></lvl><lvl ilvl="1"><numFmt val="lowerLetter"/>'
        '<lvlText val="%1.%2)"/></lvl></abstractNum><num numId="1"><abstractNumId val="0"/></num>'
        '<num numId="2"><abstractNumId val="0"/>'
        '<lvlOverride ilvl="0"><startOverride val="1"/></lvlOverride></num>'
    )
    body = "".join(
        f'<p><pPr><numPr><ilvl val="{depth}"/><numId val="{which}"/></numPr></pPr>{{x}}</p>'
        for which, depth in ((1, 0), (1, 1), (1, 1), (1, 0), (1, 1), (2, 0), (2, 0))
    )
    labels = text_of(typed(body, numbering=numbering), "a.docx").split()[::2]
    assert labels == ["IV.", "IV.a)", "IV.b)", "V.", "V.a)", "I.", "II."]
