import io
import zipfile
from datetime import date, datetime, time, timedelta

import openpyxl
import pytest

from heddled.record.errors import BadInput, TooLarge
from heddled.workspace.tables import read_table


def records(content, heading=None):
    table = read_table(content.encode() if isinstance(content, str) else content, "f", heading)
    return [table.record(at) for at in range(len(table.rows))]


def saved(book):
    book.save(file := io.BytesIO())
    return file.getvalue()


def workbook(*rows):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    return book


@pytest.mark.parametrize("heading", ["id", None])
@pytest.mark.parametrize(
    "text",
    [
        'id,name,sum\n007,Jo,"1,50"\n8,Al,"2,00"',
        "id;name;sum\r\n007;Jo;1,50\r\n8;Al;2,00\r\n",
        "id\tname\tsum\r007\tJo\t1,50\r8\tAl\t2,00\r",
        "id | name | sum\n007 | Jo | 1,50\n8 | Al | 2,00\n",
        "sep=:\nid:name:sum\n007:Jo:1,50\n8:Al:2,00\n",
        "ID\nExported:;2027-01-08\n\nid;name;sum\n;;\n007;Jo;1,50\n\n8;Al;2,00\n;;\n",
        "Debtors, January;;;;\n;id;name;sum;\n;007;Jo;1,50;\n;id;name;sum;\n;8;Al;2,00;\n",
    ],
)
def test_csv_as_people_save_it(text, heading):
    assert records(text, heading) == [
        {"id": "007", "name": "Jo", "sum": "1,50"},
        {"id": "8", "name": "Al", "sum": "2,00"},
    ]


def test_one_column_may_hold_commas():
    assert [row["name"] for row in records("name\nAcme, Inc\nING\n")] == ["Acme, Inc", "ING"]


def test_no_cell_is_lost_to_odd_headings_or_ragged_rows():
    assert records('a,,a\n1,2,"x\ny"\n4,5,6,7\n8\n', "a") == [
        {"a": "1", "column 2": "2", "a (column 3)": "x\ny", "column 4": ""},
        {"a": "4", "column 2": "5", "a (column 3)": "6", "column 4": "7"},
        {"a": "8", "column 2": "", "a (column 3)": "", "column 4": ""},
    ]


def test_a_value_that_reads_like_the_heading_is_not_taken_for_it():
    assert records("word,meaning\nant,insect\ncode,rules\nzip,fastener\n", "code")[0] == {
        "word": "ant",
        "meaning": "insect",
    }


@pytest.mark.parametrize(
    ("content", "why"),
    [
        (b"\n \n", "is empty"),
        (b'id,n\n1,"Jo\n2,Al\n3,"Bo"\n', "line 2: a quotation mark"),
        (b"\x89PNG\0\0", "not a table"),
        (b"<html><table>", "holds HTML"),
        (b"\xd0\xcf\x11\xe0", "password"),
        (saved(workbook(["a"]))[:-200], "damaged"),
        (saved(workbook(["a"], ["=1+1"])), "formula in A2 has never been calculated"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_file_that_cannot_be_read_says_what_it_is(content, why):
    with pytest.raises(BadInput, match=why):
        records(content)


def test_a_sheet_reads_as_the_person_sees_it():
    book = workbook(
        ["Price list"], [], ["id", "vat", "price"], [7001, 0.21, 49.5], [], [7002.0, None, 3]
    )
    book.active["B4"].number_format = "0%"
    book.active["C4"].number_format = '"€"#,##0.00'
    assert records(saved(book)) == [
        {"id": "7001", "vat": "21%", "price": "€49.50"},
        {"id": "7002", "vat": "", "price": "3"},
    ]


@pytest.mark.parametrize(
    ("value", "number_format", "text"),
    [
        (0.1 + 0.2, "General", "0.3"),
        (8712345678906, "General", "8712345678906"),
        (0.00001, "General", "0.00001"),
        (7, "000", "007"),
        (5551234, "000-0000", "555-1234"),
        (42, '"INV-"0000', "INV-0042"),
        (2.675, "0.00", "2.68"),
        (2.5, "0.0#", "2.5"),
        (0.075, "0.0%", "7.5%"),
        (1234.5, "#,##0.00\\ [$€-407]", "1,234.50 €"),
        (-5, "[$€-2]\\ #,##0.00", "-€ 5.00"),
        (-5, "0.00;[Red]0.00", "-5.00"),
        (-5, "#,##0_);\\(#,##0\\)", "(5)"),
        (49.5, '_-"£"* #,##0.00_-;\\-"£"* #,##0.00_-;_-"£"* "-"??_-;_-@_-', "£49.50"),
        (3, 'General" kg"', "3 kg"),
        (1.5, "# ?/?", "1.5"),
        (1500, "#,##0,", "1500"),
        (True, "General", "TRUE"),
        (date(2027, 1, 8), "mm-dd-yy", "2027-01-08"),
        (datetime(2027, 1, 8, 9, 30), "d/m/yyyy h:mm", "2027-01-08 09:30"),
        (time(12, 30), "h:mm", "12:30"),
        (timedelta(hours=37, minutes=5), "[h]:mm", "37:05"),
    ],
)
def test_number_formats(value, number_format, text):
    book = workbook(["a"], [value])
    book.active["A2"].number_format = number_format
    assert records(saved(book)) == [{"a": text}]


def test_a_cover_and_hidden_sheets_are_passed_over():
    book = workbook(["Read me"], ["Ask Jo"])
    for title in ("old", "new"):
        book.create_sheet(title).append(["id", "from"])
        book[title].append([1, title])
    book["old"].sheet_state = "hidden"
    assert records(saved(book), "id") == records(saved(book)) == [{"id": "1", "from": "new"}]


def test_an_archive_that_inflates_is_refused():
    file = io.BytesIO(saved(workbook(["a"])))
    with zipfile.ZipFile(file, "a", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("xl/filler.xml", bytes(101_000_000))
    with pytest.raises(TooLarge, match="100 MB"):
        records(file.getvalue())
