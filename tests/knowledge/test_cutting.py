import docx
import openpyxl
import pytest

from heddled.knowledge.cutting import LENGTH
from heddled.knowledge.extracting import extract
from tests.support.documents import saved


def passages(content, name):
    (found,) = extract([(name, content)], "secret")
    return [(passage.place, passage.text) for passage, _ in found.passages]


def test_a_word_file_is_cited_by_its_headings():
    document = docx.Document()
    for title, level, text in [
        ("Leave", 1, ""),
        ("Illness", 2, "Call in."),
        ("Pay", 1, "Monthly."),
    ]:
        document.add_heading(title, level)
        document.add_paragraph(text)

    assert passages(saved(document), "a.docx") == [
        ("Leave › Illness", "Call in."),
        ("Pay", "Monthly."),
    ]


def test_a_sheet_is_cited_by_the_rows_that_excel_shows():
    book = openpyxl.Workbook()
    sheet = book.active
    sheet.title, sheet["A3"], sheet["B3"] = "Prices", "Item", "Price"
    for row in range(7, 207):
        sheet[f"A{row}"], sheet[f"B{row}"] = f"item in row {row}", row
    sheet.row_dimensions[7].hidden = True

    found = passages(saved(book), "a.xlsx")

    assert found[0][0].startswith("sheet Prices, rows 8–") and len(found) > 2
    for place, text in found:
        headings, _, first, *_, last = text.split("\n")
        assert headings == "| Item | Price |"
        assert place == f"sheet Prices, rows {first.split()[-2]}–{last.split()[-2]}"


def test_a_pdf_is_cited_by_page():
    import typst

    pdf = typst.compile(b"First things.\n#pagebreak()\n#pagebreak()\nLast things.")

    assert passages(pdf, "a.pdf") == [("page 1", "First things."), ("page 3", "Last things.")]


@pytest.mark.parametrize(
    ("name", "text", "expected"),
    [
        ("a.txt", "\r\n# no heading\r\ntwo\r\n", [("lines 2–3", "# no heading\ntwo")]),
        (
            "a.md",
            "Top\n# A\n```\n# code\n```\n# Alone",
            [("line 1", "Top"), ("A", "```\n# code\n```"), ("Alone", "Alone")],
        ),
        ("a.csv", "a;b\n\n1;2\n", [("row 3", "| a | b |\n| --- | --- |\n| 1 | 2 |")]),
        ("a.csv", "only;headings\n", [("row 1", "only headings")]),
        ("a.html", "<h2>Tea</h2><p>Hot</p>", [("Tea", "Hot")]),
        ("a.txt", " \n", []),
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_text_is_cited_by_heading_line_or_row(name, text, expected, encoding):
    assert passages(text.encode(encoding), name) == expected


def test_a_long_line_is_cut_between_words_and_loses_none():
    words = [f"word{number}" for number in range(2000)]

    texts = [text for _, text in passages(" ".join(words).encode(), "a.txt")]

    assert " ".join(texts).split() == words and max(map(len, texts)) <= LENGTH
