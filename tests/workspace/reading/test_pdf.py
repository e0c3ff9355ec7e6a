import io

import pypdf
import pytest
from fpdf import FPDF
from PIL import Image
from pypdf.generic import ArrayObject, DictionaryObject, NameObject, NumberObject, TextStringObject

from heddled.record.errors import BadInput
from heddled.workspace.reading import read_part
from tests.support.documents import text_of

SCAN = object()


def pdf(*pages, password=None, turned=0):
    """A page is a list of (x, y, text), in millimetres from its top left corner."""
    document = FPDF()
    document.set_font("helvetica", size=10)
    if password is not None:
        document.set_encryption("owner", password)
    for page in pages:
        document.add_page()
        with document.rotation(turned, 105, 105):
            for item in page:
                if item is SCAN:
                    document.image(Image.new("L", (8, 8)), 0, 0, 210, 297)
                else:
                    document.text(*item)
    return bytes(document.output())


def rows(*table):
    cells = ((at, n, text) for n, row in enumerate(table) for at, text in enumerate(row) if text)
    return [(20 + at * 40, 20 + n * 6, text) for at, n, text in cells]


STATEMENT = rows(["What", "Debit", "Credit"], ["Rent May", "900", ""], ["Sale", "", "49.50"])
TABLE = (
    "| What | Debit | Credit |\n| --- | --- | --- |\n| Rent May | 900 |  |\n| Sale |  | 49.50 |\n"
)


@pytest.mark.parametrize("turned", [0, 90, 270])
@pytest.mark.parametrize("cells", [STATEMENT, sorted(STATEMENT)], ids=["by row", "by column"])
def test_a_table_keeps_its_empty_cells(cells, turned):
    assert text_of(pdf(cells, turned=turned), "a.pdf") == TABLE


def test_a_table_keeps_its_columns_on_the_next_page():
    text = text_of(pdf(STATEMENT, rows(["Tip", "", "1"], ["Gift", "", "2"])), "a.pdf")
    assert text.endswith("[Page 2 of 2]\n| Tip |  | 1 |\n| --- | --- | --- |\n| Gift |  | 2 |\n")


def test_cells_centred_in_a_tall_row_are_one_row():
    page = [*rows(["What", "Qty", "Sum"]), (20, 26, "A long"), (20, 31, "name"), (100, 28.5, "5")]
    page += [(20, 37, "Nut"), (60, 37, "2"), (100, 37, "6")]
    assert text_of(pdf(page), "a.pdf").endswith("| A long name |  | 5 |\n| Nut | 2 | 6 |\n")


def test_a_heading_stays_above_figures_set_to_the_right():
    cells = [(20, 20, "What"), (60, 20, "Sum"), (20, 26, "Rent"), (80, 26, "900")]
    assert text_of(pdf(cells), "a.pdf") == "| What | Sum |\n| --- | --- |\n| Rent | 900 |\n"


def test_columns_of_running_text_are_read_one_after_the_other():
    lines = [f"This is line {n} of a long article in columns" for n in range(12)]
    page = [(20 + n // 6 * 90, 20 + n % 6 * 4.5, line) for n, line in enumerate(lines)]
    assert list(filter(None, text_of(pdf(page), "a.pdf").splitlines())) == lines


def test_a_raised_figure_does_not_join_the_number_before_it():
    document = FPDF()
    document.add_page()
    document.set_font("helvetica")
    document.write_html("<p>Pay 120<sup>1</sup></p>")
    assert text_of(bytes(document.output()), "a.pdf") == "Pay 120^1\n"


def test_a_form_gives_what_was_filled_in():
    writer = pypdf.PdfWriter(clone_from=io.BytesIO(pdf([(20, 20, "Name:")])))
    entries = {"/Subtype": NameObject("/Widget"), "/FT": NameObject("/Tx")}
    entries |= {"/T": TextStringObject("Text1"), "/V": TextStringObject("Jörg Lind")}
    entries["/Rect"] = ArrayObject(map(NumberObject, (100, 780, 300, 796)))
    box = writer.add_annotation(0, DictionaryObject({NameObject(k): v for k, v in entries.items()}))
    form = DictionaryObject({NameObject("/Fields"): ArrayObject([box.indirect_reference])})
    writer.root_object[NameObject("/AcroForm")] = form
    writer.write(file := io.BytesIO())
    assert text_of(file.getvalue(), "a.pdf") == "Name:   [Text1: Jörg Lind]\n"


def test_a_scanned_page_among_others_is_marked():
    part = read_part(pdf([SCAN], [(20, 20, "Hello")], [SCAN, (20, 20, "Received")], []), "a.pdf")
    assert "[Page 1 of 4]\n[This page is a scan" in part.text
    assert "[Page 2 of 4]\nHello\n" in part.text
    assert [note[:21] for note in part.notes] == [
        "Page 1 is a scan or a",
        "Page 3 is mostly a sc",
        "Page 4 is blank, or w",
    ]


def test_a_lock_on_printing_alone_does_not_stop_reading():
    assert text_of(pdf(STATEMENT, password=""), "a.pdf") == TABLE


@pytest.mark.parametrize(
    ("content", "what"),
    [
        (pdf([SCAN], [SCAN]), "is a scan"),
        (pdf(STATEMENT, password="secret"), "locked with a password"),
        (pdf(STATEMENT)[:300], "damaged"),
    ],
    ids=["scan", "locked", "cut short"],
)
def test_what_cannot_be_read_says_why(content, what):
    with pytest.raises(BadInput, match=what):
        read_part(content, "a.pdf")
