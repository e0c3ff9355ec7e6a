import io
import json
from datetime import datetime

import openpyxl
import pytest

from heddled.record.errors import BadInput
from heddled.workspace.writing import render


def book(content):
    return openpyxl.load_workbook(io.BytesIO(render("a.xlsx", content).content))


def values(sheet):
    return [list(row) for row in sheet.values]


def column(*cells, heading="Value"):
    return list(book([[heading], *([cell] for cell in cells)]).active["A"])[1:]


ROWS = [["name", "amount"], ["Jörg, jr.", -12.5], ["Zoë", 3]]


@pytest.mark.parametrize(
    "content",
    [
        ROWS,
        json.dumps(ROWS),
        [{"name": "Jörg, jr.", "amount": -12.5}, {"amount": 3, "name": "Zoë"}],
        json.dumps({"headers": ROWS[0], "rows": ROWS[1:]}),
        json.dumps({"sheets": [{"name": "Sales", "rows": ROWS}]}),
        f"```json\n{json.dumps(ROWS)}\n```",
        'name,amount\n"Jörg, jr.",-12.5\nZoë,3\n',
        "\ufeffname;amount\r\nJörg, jr.;-12,5\r\nZoë;3",
        "name\tamount\nJörg, jr.\t-12.5\nZoë\t3",
        '```csv\nname,amount\n"Jörg, jr.",-12.5\nZoë,3\n```',
        "## Sales\nname;amount\nJörg, jr.;-12,5\nZoë;3",
        "| name | amount |\n|---|--:|\n| **Jörg, jr.** | -12.5 |\n| Zoë | 3 |",
        "| name | amount |\n| Jörg, jr. | -12.5 |\n| Zoë | 3 |",
        ["name;amount", "Jörg, jr.;-12,5", "Zoë;3"],
    ],
)
def test_every_shape_of_a_table_gives_the_same_sheet(content):
    assert [values(sheet) for sheet in book(content)] == [ROWS]


@pytest.mark.parametrize(
    ("text", "value", "shape"),
    [
        ("42", 42, "0"),
        ("0.125", 0.125, "0.000"),
        ("1,234.50", 1234.5, "#,##0.00"),
        ("1.234,50", 1234.5, "#,##0.00"),
        ("1 234,50 €", 1234.5, '#,##0.00" €"'),
        ("-€12.50", -12.5, '"€"#,##0.00'),
        ("$1,234", 1234, '"$"#,##0'),
        ("21%", 0.21, "0%"),
        ("+2,5%", 0.025, "+0.0%;-0.0%;0.0%"),
        ("2026-03-01", datetime(2026, 3, 1), "yyyy-mm-dd"),
        ("2026-03-01 09:30", datetime(2026, 3, 1, 9, 30), "yyyy-mm-dd hh:mm"),
        ("25/12/2026", datetime(2026, 12, 25), r"dd\/mm\/yyyy"),
        (1.234, 1.234, "General"),
        (True, True, "General"),
    ],
)
def test_cells_are_typed(text, value, shape):
    [cell] = column(text)

    assert (cell.value, cell.number_format) == (value, shape)


def test_what_only_looks_like_a_number_or_a_formula_stays_text():
    texts = [
        *("007", "NL91ABNA0417164300", "+31612345678", "+31 6 1234 5678", "612 345 678"),
        *("4111111111111111", "1.234", "1,234", "03/04/2026", "2026-02-30", "1e5", "NaN"),
        *("192.168.100.200", "1.2.3", "٣", '=HYPERLINK("x")', "@SUM(A1)", "-1+1", "#N/A"),
    ]

    cells = book([texts, texts]).active[2]

    assert [(cell.value, cell.data_type) for cell in cells] == [(text, "s") for text in texts]


def test_a_column_settles_its_own_doubts():
    assert [cell.value for cell in column("1.234", "12,50")] == [1234, 12.5]
    assert [cell.value for cell in column("1.234", "12.50")] == [1.234, 12.5]
    assert column("1.234", "12.50", "12,50")[0].value == "1.234"
    assert column("03/04/2026", "25/12/2026")[0].value == datetime(2026, 4, 3)
    assert [cell.value for cell in column("007", "112")] == ["007", "112"]
    assert column("90210", heading="ZIP code")[0].value == "90210"
    assert column(12345678901234567890)[0].value == "12345678901234567890"


def test_the_model_hears_what_stayed_text():
    formulas, doubts = render("a.xlsx", [["a", "b"], ["=1+1", "1.234"]]).notes

    assert "not calculated" in formulas
    assert "1.234 can be read in two ways" in doubts


def test_the_header_is_bold_and_frozen_and_columns_fit():
    sheet = book([["n", "Customer", "Remark"], [1, "Lind & Zonen Holding BV", "word " * 60]]).active

    assert sheet["A1"].font.bold
    assert (sheet.freeze_panes, sheet.auto_filter.ref) == ("A2", "A1:C2")
    assert [sheet.column_dimensions[letter].width for letter in "ABC"] == [9, 26, 60]
    assert sheet["C2"].alignment.wrap_text


def test_each_table_has_a_sheet_and_the_text_between_is_kept():
    table = "\n\n| a |\n|---|\n| 1 |\n\n"
    names = ["Q1/Q2: [all]", "q1 q2 all", "History", "x" * 40]

    made = book("Figures are provisional.\n\n" + "".join(f"## {name}{table}" for name in names))

    assert made.sheetnames == ["Q1 Q2 all", "q1 q2 all (2)", "History (2)", "x" * 31, "Notes"]
    assert values(made["Notes"]) == [["Figures are provisional."], ["x" * 40]]


def test_no_cell_is_lost_from_uneven_rows():
    expected = [["a", None], [1, 2]]

    assert values(book("| a |\n|---|\n| 1 | 2 |").active) == expected
    assert values(book([["a"], [1, 2]]).active) == expected
    assert values(book([{"a": 1}, {"b": ["x", "y"]}]).active)[1:] == [[1, None], [None, "x, y"]]


def test_csv_opens_in_excel_and_runs_nothing():
    row = ['=HYPERLINK("x")', "-12.5", -12.5, "-5%", "+31 6", "-2+3", "a;=1+1;", "x\n- y", "Jörg"]

    written = render("a.csv", [row])

    assert written.content.decode() == (
        '\ufeff"\'=HYPERLINK(""x"")",-12.5,-12.5,-5%,"\'+31 6","\'-2+3",'
        '"a;\'=1+1;","x\n- y",Jörg\r\n'
    )
    assert "apostrophe" in written.notes[0]


def test_csv_keeps_semicolons_and_tsv_has_tabs():
    given = "id;amount\n007;1.234,50"

    assert render("a.csv", given).content.decode() == '\ufeffid;amount\r\n007;"1.234,50"\r\n'
    assert render("a.tsv", given).content.decode() == '\ufeffid\tamount\r\n007\t"1.234,50"\r\n'
    assert "Leading zeros" in render("a.csv", given).notes[0]


@pytest.mark.parametrize(
    ("content", "reason"),
    [
        ('{"a": [[1]], "b": [[2]]}', "holds one table, and the content has 2"),
        ('[{"a": 1},', "not valid JSON at line 1, column 11"),
        ('a,b\n"x,1\ny,2\n', "line 2: a quotation mark"),
    ],
)
def test_what_is_not_one_table_is_refused(content, reason):
    with pytest.raises(BadInput, match=reason):
        render("a.csv", content)
