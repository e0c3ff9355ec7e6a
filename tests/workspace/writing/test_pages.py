import io

import docx
import pypdf
import pytest

from heddled.workspace.writing import render

REPORT = """\
# Report

Some **bold**, *slanted* and `fixed` text, 2*3*4, <b>tags</b> and [a link](https://example.com/?a&b).

1. One
   - Inner
2. Two

> Quoted

1. Again

Then:

7. Seventh

```
#panic("run") $x$
```

| Item | Amount |
|---|---|
| Tea<br>green | 12.50 |

![Logo](logo.png) [local](/etc/notes)
"""
ALPHABETS = [
    "Łódź",
    "Ελληνικά",
    "Русский",
    "مرحبا",
    "שלום",
    "कमल",
    "ภาษา",
    "中文",
    "です",
    "한국어",
]


def word(content):
    return docx.Document(io.BytesIO(render("a.docx", content).content))


def pdf(content):
    written = render("a.pdf", content)
    return pypdf.PdfReader(io.BytesIO(written.content)), written.notes


@pytest.fixture(scope="module")
def report():
    return word(REPORT)


def test_word_uses_real_styles(report):
    styles = {paragraph.text: paragraph.style.name for paragraph in report.paragraphs}
    [table] = report.tables

    assert [styles[text] for text in ("Report", "One", "Inner", "Quoted", '#panic("run") $x$')] == [
        *("Heading 1", "List Number", "List Bullet", "Quote", "Code")
    ]
    assert [[cell.text for cell in row.cells] for row in table.rows] == [
        ["Item", "Amount"],
        ["Tea\ngreen", "12.50"],
    ]
    assert table.style.name == "Report Table"
    assert len(table._tbl.xpath(".//w:tblHeader")) == 1
    assert report.core_properties.title == "Report"


def test_word_keeps_marks_and_only_web_links(report):
    paragraph = report.paragraphs[1]
    runs = {run.text: run for run in paragraph.runs}

    assert paragraph.text == "Some bold, slanted and fixed text, 2*3*4, <b>tags</b> and a link."
    assert runs["bold"].bold and runs["slanted"].italic
    assert runs["fixed"].style.name == "Inline Code"
    assert [link.url for p in report.paragraphs for link in p.hyperlinks] == [
        "https://example.com/?a&b"
    ]
    assert report.paragraphs[-1].text == "[Image: Logo] (logo.png) local (/etc/notes)"


def test_word_lists_nest_and_restart(report):
    marks = {p.text: p._p.pPr.numPr for p in report.paragraphs}
    numbering = report.part.numbering_part.element

    def start(text):
        own = numbering.num_having_numId(marks[text].numId.val)
        return own.xpath(".//w:startOverride/@w:val")

    assert marks["One"].numId.val == marks["Two"].numId.val != marks["Again"].numId.val
    assert marks["Inner"].ilvl.val == 1
    assert (start("Again"), start("Seventh")) == (["1"], ["7"])


def test_word_marks_what_runs_right_to_left():
    hebrew, english = word("Acme שלום עולם!\n\nThe word שלום is a greeting.").paragraphs

    assert hebrew._p.xpath("w:pPr/w:bidi") and not english._p.xpath("w:pPr/w:bidi")
    assert [run.text for run in hebrew.runs if run.font.rtl] == [" שלום עולם!"]
    assert [run.text for run in english.runs if run.font.rtl] == ["שלום"]


def test_rows_become_a_table_and_a_letter_does_not():
    for content in ("a,b\n1,2", [{"a": 1, "b": 2}], '[["a", "b"], [1, 2]]'):
        assert [cell.text for cell in word(content).tables[0].rows[1].cells] == ["1", "2"]
    for letter in ("Dear Ann,\nThanks, Bob", "Yes, we can\nNo, we cannot"):
        assert [paragraph.text for paragraph in word(letter).paragraphs] == [letter]


def test_a_wide_table_turns_the_page():
    narrow, wide = (word([["Description"] * count] * 2).sections[0] for count in (3, 10))

    assert narrow.page_width < narrow.page_height
    assert wide.page_width > wide.page_height


def test_pdf_has_the_text_an_outline_and_links():
    reader, notes = pdf(REPORT)
    [page] = reader.pages
    text = " ".join(page.extract_text().split())

    for expected in ("2*3*4, <b>tags</b>", "1. Again", "7. Seventh", '#panic("run") $x$', "12.50"):
        assert expected in text
    assert [entry.title for entry in reader.outline] == ["Report"]
    assert {link["/A"]["/URI"] for link in page.annotations} == {"https://example.com/?a&b"}
    assert notes == ("Images are not included. Each is named where it would have stood.",)


def test_pdf_tables_wrap_and_run_on_under_their_header():
    rows = [[f"row{number}", "Ж" * 150] for number in range(30)]
    reader, _ = pdf([["Key", "Remark"], *rows, ["tall", "word " * 1500]])
    pages = [page.extract_text() for page in reader.pages]
    text = "\n".join(pages)

    assert len(pages) > 2
    for number, page in enumerate(pages, 1):
        assert page.startswith("Key") and page.endswith(f"{number} / {len(pages)}")
    assert (text.count("Ж"), text.count("word")) == (30 * 150, 1500)
    assert max(line.count("Ж") for line in text.split("\n")) < 80


def test_pdf_shows_any_alphabet_with_the_fonts_it_brings():
    reader, notes = pdf("\n\n".join([*ALPHABETS, "☐ ✅ €"]))
    [page] = reader.pages
    fonts = " ".join(font["/BaseFont"] for font in page["/Resources"]["/Font"].values())

    assert notes == ()
    assert set("".join(ALPHABETS)) <= set(page.extract_text())
    for script in ("Arabic", "Hebrew", "Devanagari", "Thai", "CJK"):
        assert f"NotoSans{script}" in fonts


def test_pdf_says_what_it_cannot_show():
    reader, [note] = pdf("a\U000dfff0b\ue000c")  # One is unassigned, and one is private.

    assert "a[U+DFFF0]b[U+E000]c" in reader.pages[0].extract_text()
    assert "No font on this machine can show U+E000, U+DFFF0." in note
