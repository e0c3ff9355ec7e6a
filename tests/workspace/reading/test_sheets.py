from datetime import date

import openpyxl
import pytest
from openpyxl.comments import Comment

from heddled.record.errors import BadInput
from heddled.workspace.cell_formats import formatter
from heddled.workspace.reading import read_part
from heddled.workspace.tables import read_table
from tests.support.documents import office_file, saved, text_of


def typed(rows, settings="", **parts):
    book = f'<workbook>{settings}<sheets><sheet name="S" id="worksheet"/></sheets></workbook>'
    sheet = f'<x:worksheet xmlns:x="any"><x:sheetData>{rows}</x:sheetData></x:worksheet>'
    return office_file(
        "xl", book, worksheet=sheet.replace("xmlns:x", 'xmlns="any" xmlns:x'), **parts
    )


def test_every_visible_sheet_as_it_is_shown():
    book = openpyxl.Workbook()
    sheet = book.active
    for row in (["Prices"], [], ["id", "vat", "price"], [7001, 0.21, 49.5], [], [7002.0]):
        sheet.append(row)
    sheet["B4"].number_format, sheet["C4"].number_format = "0%", '"€"#,##0.00'
    sheet["A4"].comment = Comment("Call first", "Jo")
    book.create_sheet("Old").sheet_state = "hidden"
    book.create_sheet("Days").append([date(2027, 1, 8), True])
    part = read_part(saved(book), "a.xlsx")
    assert part.text == (
        "## Sheet: Sheet\n\nPrices\n\n| id | vat | price |\n| --- | --- | --- |\n"
        "| 7001 | 21% | €49.50 |\n|  |  |  |\n| 7002 |  |  |\n\n[Comment on A4: Call first]\n"
        "\n## Sheet: Days\n\n| 2027-01-08 | TRUE |\n| --- | --- |\n"
    )
    assert part.notes == ("Hidden sheets are left out: Old.", "The sheets are: Sheet, Days.")


def test_what_is_filtered_out_is_noted_and_can_still_be_looked_up():
    book = openpyxl.Workbook()
    for row in (["id", "cost", "name"], [1, 5, "Jo"], [2, 6, "Al"]):
        book.active.append(row)
    book.active.row_dimensions[2].hidden = book.active.column_dimensions["B"].hidden = True
    part = read_part(saved(book), "a.xlsx")
    assert part.text.endswith("| id | name |\n| --- | --- |\n| 2 | Al |\n")
    assert ["filtered rows" in part.notes[0], "hidden columns" in part.notes[1]] == [True, True]
    assert read_table(saved(book), "a").rows == [("1", "5", "Jo"), ("2", "6", "Al")]


def test_a_formula_gives_its_result_or_else_itself():
    part = read_part(
        typed(
            '<row><c r="A1"><f>1+1</f><v>2</v></c><c r="B1" t="str"><f>""</f><v/></c>'
            '<c r="C1"><f t="shared" si="0">A1*2</f></c><c r="D1"><f t="shared" si="0"/></c>'
            '<c r="E1" t="e"><f>1/0</f><v>#DIV/0!</v></c></row>'
        ),
        "a.xlsx",
    )
    assert "| 2 |  | =A1*2 | =B1*2 | #DIV/0! |" in part.text
    assert "never calculated" in part.notes[0]


def test_a_zero_that_stands_in_for_a_result_is_not_believed():
    row = "<row><c><f>SUM(B1:B9)</f><v>0</v></c></row>"
    assert "| 0 |" in text_of(typed(row), "a.xlsx")
    assert "| =SUM(B1:B9) |" in text_of(typed(row, '<calcPr fullCalcOnLoad="1"/>'), "a.xlsx")


def test_text_as_other_programs_store_it():
    texts = "<sst><si><r><t>Jö</t></r><r><t>rg_x000D_\nL</t></r><rPh><t>no</t></rPh></si></sst>"
    row = '<row><c t="s"><v>0</v></c><c t="inlineStr"><is><t>007</t></is></c></row>'
    assert "| Jörg<br>L | 007 |" in text_of(typed(row, sharedStrings=texts), "a.xlsx")


@pytest.mark.parametrize(
    ("stored", "number_format", "from_1904", "text"),
    [
        ("46395", "d mmmm yyyy", False, "2027-01-08"),
        ("44933", "d/m/yy", True, "2027-01-08"),
        ("46395", "mmm-yy", False, "2027-01"),
        ("46395", "[$-409]dddd", False, "Friday"),
        ("46395.39583333333", "h:mm AM/PM", False, "09:30"),
        ("9e99", "d/m/yy", False, "9" + "0" * 99),
        ("5", "0.00 USD", False, "5.00 USD"),
        ("-0.001", "0.00", False, "0.00"),
        ("NaN", "0.00", False, "NaN"),
        ("7001.0", "General", False, "7001"),
    ],
)
def test_formats(stored, number_format, from_1904, text):
    assert formatter(number_format, from_1904)(stored) == text


def test_the_first_part_does_not_need_the_whole_sheet():
    content = typed("<row><c><v>123456789</v></c></row>" * 5000 + "<broken")
    assert read_part(content, "a.xlsx").next_offset
    with pytest.raises(BadInput, match="damaged"):
        read_part(content, "a.xlsx", 60_000)
