import pytest

from heddled.record.errors import BadInput
from heddled.record.in_full import in_full
from heddled.record.invisible import has_invisible
from heddled.web.console.numbers import read_number
from heddled.web.exact_text import chips, exact
from heddled.web.markdown import markdown


@pytest.mark.parametrize(
    ("typed", "number"),
    [
        ("40", 40),
        (" 40,50 ", 40.5),
        ("40.5", 40.5),
        ("40,00", 40),
        ("€ 40,-", 40),
        ("40 EUR", 40),
        (",5", 0.5),
        ("0,125", 0.125),
        ("1.250,50", 1250.5),
        ("1,250.50", 1250.5),
        ("1\u00a0250,50", 1250.5),
        ("1'250", 1250),
        ("1.250.000", 1_250_000),
        ("1234,567", 1234.567),
        ("1,1250", 1.125),
        ("\u221240", -40),
    ],
)
def test_a_number_is_read_as_people_type_it(typed, number):
    read = read_number(typed, euros=True)
    assert (read, type(read)) == (number, type(number))


@pytest.mark.parametrize(
    ("typed", "cause"),
    [
        ("1,250", "Write 1250 or 1,25."),
        ("1.125", "Write 1125 or 1.1250."),
        ("1" * 16, "at most 15 digits"),
        ("0." + "0" * 200 + "1", "at most 15 digits"),
        *[
            (typed, "not a number")
            for typed in ("1,2,3", "1.250.50", "40 50", "1e3", "NaN", "-", ",-", "$40", "4o", "٤٠")
        ],
    ],
)
def test_an_unclear_number_is_refused_with_the_cause(typed, cause):
    with pytest.raises(BadInput, match=cause):
        read_number(typed, euros=True)


@pytest.mark.parametrize("character", "\u202e\u2066\u200b\u200d\u00ad\u3164\u2028\x1b\r\U000e0041")
def test_an_invisible_character_is_named_in_its_place(character):
    shown = exact(f"F-22{character}31")
    assert character not in shown
    assert f">U+{ord(character):04X}</span>31" in shown


@pytest.mark.parametrize("text", ["Zoë\r\n\tŁódź", "שלום 中文", "❤️ 👩‍💻", "1\u00a0250"])
def test_ordinary_text_is_left_alone(text):
    assert (exact(text), has_invisible(text)) == (text, False)


def test_spaces_around_a_value_show():
    assert exact(" F-1  ").striptags() == "spaceF-12 spaces"


def test_a_marker_is_a_chip_in_text_but_never_inside_a_tag():
    marker = "[iban #abcdefghij]"
    assert chips(f"<b>{marker}").striptags() == "<b>hidden IBAN"
    assert chips(markdown(f"[{marker}](<https://example.com/{marker}>)")).count("<span") == 1


def test_arguments_are_neither_rounded_nor_merged():
    arguments = {"amount_eur": 1040.004, "amount": 7, "to": ["a, b", "c"], "x": {"fee_eur": "2"}}
    rows = [row for rows in in_full(arguments, {"amount_eur"}).values() for row in rows]
    assert [(row.label, row.value) for row in rows] == [
        ("amount_eur", "€1,040.004"),
        ("amount", "7"),
        ("To 1", "a, b"),
        ("To 2", "c"),
        ("X › Fee", "€2.00"),
    ]
