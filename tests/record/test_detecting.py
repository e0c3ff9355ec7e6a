"""In the tables, «…» marks what must be hidden; a row without it must be left alone."""

import re

import pytest

from heddled.record.detecting import KINDS, Span, find, own_patterns
from heddled.record.errors import BadInput


def marked(row, kinds, patterns=()):
    text = re.sub("[«»]", "", row)
    for span in reversed(find(text, kinds, patterns)):
        text = f"{text[: span.start]}«{text[span.start : span.end]}»{text[span.end :]}"
    return text


FOUND = {
    "creditcard": [
        "«4111111111111111»",
        "«4111111111111111».0",
        "visa«4111111111111111»exp",
        "«4111 1111 1111 1111» 12/27 123",
        "12/27 «4111 1111 1111 1111»",
        "1227 123 «4111-1111-1111-1111» 249.00",
        "249.00 «4111111111111111» 123",
        "123.«4111111111111111»",
        "«4111 1111 1111 1111» «5555 5555 5555 4444»",
        "«4111111111111111»,«5555555555554444»",
        "«41111111111111115555555555554444»",
        "«41111111111111111227123»",
        "«3782 822463 10005» 1234",
        "«3782 8224 6310 005»",
        "«3056 930902 5904»",
        "«4222 2222 2222 2»",
        "«6205 5000 0000 0000 004»",
        "«2223003122003222»",
        "«41111111.11111111»",
        "«41 11 11 11 11 11 11 11» 12/27",
        "«4 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1»",
        "«4111 - 1111 - 1111 - 1111»",
        "«4111 1111\r\n    1111 1111»",
        "«４１１１　１１１１　１１１１　１１１１»",
        "«٤١١١١١١١١١١١١١١١»",
        r"ValueError('«4111\xa01111\xa01111\xa01111»')",
        r"b'«4111\xc2\xa01111\xc2\xa01111\xc2\xa01111»'",
        r"\u20ac«4111111111111111»",
        "?q=card%20«4111%201111%201111%201111»%22",
        "%22«4111111111111111»%22",
        r"«4111\u0026nbsp;1111%26nbsp%3B1111&amp;nbsp;1111»",
        "5%«4111111111111111»",
        "\ud83d «4111111111111111»\0",
    ],
    "iban": [
        "«NL91ABNA0417164300»",
        "«nl91 abna 0417 1643 00»",
        "«NL 91 ABNA 0417164300».",
        "1«NL91ABNA0417164300»«DE89370400440532013000»",
        "IBAN«NL91ABNA0417164300»BIC",
        "«BE68 5390 0754 7034» then more",
        "«BE68 5390 0754 7034» «NO93 8601 1117 947»",
        "«FR14 2004 1010 0505 0001 3M02 606» 1234",
        "https://bank.test/«DE89370400440532013000»/pay?to=«GB82+WEST+1234+5698+7654+32»&x=1",
        "«MT84 MALT 0110 0001 2345 MTLC AST0 01S»",
    ],
    "email": [
        "Write to «kim@example.com».",
        "Kim <«kim.o'neil+bills@mail.example.co.uk»>",
        "'«kim@example.com»',«lee@example.org»",
        "“«jörg@bücher.example»”",
        "«jo\u0308rg@example.de» «иван@пример.рф» «संपर्क@उदाहरण.भारत»",
        "«kim@example.xn--p1ai»",
        "?to=«kim%2Bbills%40example.com»&cc=«j%C3%B6rg%2540example.com»",
        r"Hello\n«j\u00f6rg\u0040example.com»\nBye",
        "«kim&#64;example.com» «kim&commat;example.com» «kim＠example.com»",
        '«"kim lee"@example.com»',
        "mailto:«kim@example.com»",
    ],
    "phone": [
        "«+31612345678»",
        "«+31 (0)20 123 4567»,",
        "«+33 6 12 34 56 78»",
        "«+1 (415) 555-0123»",
        "«(+44) 20 7946 0958»",
        "«+45 20 12 34 56»",
        "«+31.6.12345678»",
        "«+31 6\n12345678»",
        "«+31612345678»\n2. Next",
        "«+31612345678» «+31 6 8765 4321»",
        "«+31612345678» 10:30",
        "?to=«%2B31+6+12345678»",
        "«0031 6 12345678»",
        "«0612345678»",
        "7,«0612345678»,25",
        "«06-12345678» / «020-1234567»",
        "«06 12345678» «06 87654321»",
        "«(020) 123 45 67»",
        "«06.12.34.56.78»",
        "«06 12 19 85 78»",
        "«020 7946 0958»",
        "«07700 900123»",
        "«0171/2345678»",
        "«02 123 45 67»",
        "Tel.«0612345678»",
        "«415-555-0123», «(415) 555-0123» or «415.555.0123»",
        "1-«800-555-0123»",
        "Phone: «612 345 678»",
        '{"mobile_number": "«4155550123»"}',
        "call me on «555-0123»",
    ],
    "bsn": [
        "«111222333»",
        "«111222333».0",
        "7,«111222333»,25",
        "«1112.22.333» «111 222 333», «111.222.333»",
        "BSN«111222333»",
        "burgerservicenummer: «12345672»",
        "bsn «11 12 22 33 3»",
    ],
    "ssn": [
        "«536-22-1234»",
        "«536 22 1234» and «536.22.1234»",
        "SSN: «536221234»",
        '{"customer_ssn": «536221234»}',
        "My social security number is «536221234».",
        "«536221234» (SSN)",
    ],
}
LEFT_ALONE = [
    "",
    "Order 4111111111111112",
    "Order 4111 1111 1111 1112",
    "Order 1234 0567 8901 2345",
    "9111111111111110",
    "1798194258001 1798194258000009",
    "0.4111111111111111, -0.4111111111111111 and 52.4111111111111111",
    "4111.111111111111",
    "NL92ABNA0417164300 NL91ABNA041716430 XX91ABNA0417164300",
    "It is 25 degrees, so be 10 minutes early at 12 o'clock",
    "@kim, left-pad@1.3.0, logo@2x.png, 3@4.50, root@localhost",
    "2027-01-08, 08-01-2027 10:30, 08.01.2027 1200, 08/01/27 1030",
    "2027-01-08T10:30:00.012345678+01:00",
    "Fri, 08 Jan 2027 09:05:01 +0100",
    "Open 09.00-17.30, 0900-1700 or 09:00 - 17:30",
    "€1.234.567,89 +1234567.89 +12.345.678,90 1 050 000 000",
    "€ 111222333, 111.222.333,00 and 111222333.50",
    "1112.22\n333.10\n536.22\n1234.00",
    "F-2231, INV-0123456789, 2027-0123456789, invoice no. 0123456789, #0123456789",
    "v1.20.3+20270108, 10.0.19045.3803",
    "192.168.100.200 010.001.002.003 +52.3676543",
    "111.222.333.1",
    "called on 2027-01-08, call 08-01-2027, hotel 1234567",
    "550e8400-e29b-41d4-a716-046655440000 f111222333a",
    "111222334 000000000 536221234 classname 536221234",
    "000-22-1234 666-22-1234 936-22-1234 536-00-1234 536-22-0000",
    r"100% C:\new\x &amp; %zz &#99999; \ud83d %25 %e0%80%80 1",
]


@pytest.mark.parametrize(
    ("kind", "row"), [(kind, row) for kind, rows in FOUND.items() for row in rows], ids=ascii
)
def test_a_value_is_found_and_no_more(kind, row):
    assert marked(row, [kind]) == row


@pytest.mark.parametrize("text", LEFT_ALONE)
def test_ordinary_text_is_left_alone(text):
    assert marked(text, KINDS) == text


def test_each_kind_is_named_and_found_only_when_asked_for():
    text = "NL91 ABNA 0417 1643 00, 4111111111111111, a@b.nl, 0612345678, 111222333, 536-22-1234"
    assert tuple(span.kind for span in find(text, KINDS)) == KINDS
    assert [span.kind for span in find(text, ["email"])] == ["email"]
    assert find(text, []) == []


def test_finds_that_overlap_become_one():
    assert find("4111111111111111@example.com", KINDS) == [Span(0, 28, "email")]
    assert find("ID 4111 1111 1111 1111", KINDS, [r"ID \d+"]) == [Span(0, 22, "pattern")]


@pytest.mark.parametrize(
    "row", ["«EMP-123456» «EMP-654321»", "é😀\ud83d «EMP-123456»", r"a\n«EMP%2D123456»", "EMP-123"]
)
def test_an_owners_pattern(row):
    assert marked(row, [], [r"\bEMP-\d{6}"]) == row


def test_a_pattern_never_gives_an_empty_span():
    assert find("ab", [], ["b*"]) == [Span(1, 2, "pattern")]


def test_a_pattern_that_would_backtrack_for_ever_does_not():
    assert find("a" * 10_000, [], ["(a+)+b"]) == []


def test_a_pattern_that_outruns_its_time_hides_the_rest():
    text = "a " * 100_000
    assert find(text, [], ["a.*z|a"])[-1][1:] == (len(text), "pattern")


@pytest.mark.parametrize(
    ("pattern", "reason"),
    [
        ("(a", "round bracket is never closed"),
        ("[a", "square bracket is never closed"),
        ("*a", "nothing before it"),
        ("a{2000}", "more than 1000"),
        ("a(?=b)", "looks ahead or behind"),
        ("(?<!a)b", "looks ahead or behind"),
        (r"(a)\1", "refers back"),
        (r"a\Z", r"'\\Z' is not something"),
        ("a|", "no text"),
        (r"\b", "no text"),
        ("a" * 1001, "longer than 1000"),
    ],
)
def test_a_pattern_that_cannot_be_used_says_why(pattern, reason, capfd):
    with pytest.raises(BadInput, match=reason):
        own_patterns.check(pattern)
    assert capfd.readouterr().err == ""
