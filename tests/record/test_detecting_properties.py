import json
import re
from itertools import pairwise
from string import ascii_uppercase, digits
from urllib.parse import quote, quote_plus

from hypothesis import example, given
from hypothesis import strategies as st
from stdnum import iban, luhn, numdb
from stdnum.nl import bsn
from stdnum.us import ssn

from heddled.record.detecting import KINDS, cards, find, identities
from tests.support.fuzzing import examples

quick = examples(200)

GAPS = st.sampled_from(
    ["", " ", "  ", "-", ".", "\xa0", "\u2009", "\u202f", "–", "\n", "\r\n", "&nbsp;", "&#160;"]
)
ENCODERS = st.sampled_from(
    [
        str,
        quote,
        quote_plus,
        lambda text: quote(quote(text)),
        lambda text: ascii(text)[1:-1],
        lambda text: repr(text.encode())[2:-1],
        lambda text: json.dumps(text)[1:-1],
        lambda text: json.dumps(json.dumps(text)[1:-1])[1:-1],
    ]
)
WORDS = ["", "Pay with ", "é€ (", '{"a": "', "line\n", "7, "]
BEFORE = st.sampled_from([*WORDS, "ref", "12/27 ", "123 ", "249.00 ", "5555 5555 5555 4444 "])
AFTER = st.sampled_from(["", ".", ".0", "exp", " then", " 12/27", " 1227 123", "-123", "\n249.00"])
CARD_KINDS = [
    ("4", (4, 4, 4, 4)),
    ("4", (4, 4, 4, 4, 3)),
    ("4", (4, 3, 3, 3)),
    ("53", (4, 4, 4, 4)),
    ("25", (4, 4, 4, 4)),
    ("37", (4, 6, 5)),
    ("36", (4, 6, 4)),
    ("6011", (8, 8)),
]
COUNTRIES = {entry[1]: entry[3]["bban"] for entry in numdb.get("iban").prefixes}


def figures(count, alphabet=digits):
    return st.text(alphabet, min_size=count, max_size=count)


@st.composite
def written_cards(draw):
    prefix, sizes = draw(st.sampled_from(CARD_KINDS))
    number = prefix + draw(figures(sum(sizes) - len(prefix) - 1))
    number += luhn.calc_check_digit(number)
    full_width = {ord(digit): ord(digit) + 0xFEE0 for digit in digits}
    rest = iter(number.translate(full_width) if draw(st.booleans()) else number)
    return draw(GAPS).join("".join(next(rest) for _ in range(size)) for size in sizes)


@st.composite
def written_ibans(draw):
    country = draw(st.sampled_from(sorted(COUNTRIES)))
    alphabets = {"n": digits, "a": ascii_uppercase, "c": digits + ascii_uppercase}
    fields = re.findall(r"(\d+)!(.)", COUNTRIES[country])
    account = "".join(draw(figures(int(count), alphabets[kind])) for count, kind in fields)
    number = country + iban.calc_check_digits(f"{country}00{account}") + account
    case = draw(st.sampled_from([str.upper, str.lower, str.title]))
    return draw(GAPS).join(case(group) for group in re.findall(".{1,4}", number))


def assert_covered(kind, encode, before, value, after):
    before, value, after = encode(before), encode(value), encode(after)
    spans = find(before + value + after, [kind])
    assert any(s.start <= len(before) and s.end >= len(before + value) for s in spans)


@quick
@given(ENCODERS, BEFORE, written_cards(), AFTER)
def test_a_card_is_wholly_covered(encode, before, card, after):
    assert_covered("creditcard", encode, before, card, after)


@quick
@given(ENCODERS, BEFORE, written_ibans(), AFTER)
@example(str, "", "BH24AAAA0AAAAAAAAAAAAA", "")
def test_an_iban_is_wholly_covered(encode, before, account, after):
    assert_covered("iban", encode, before, account, after)


@quick
@given(
    ENCODERS,
    st.sampled_from(WORDS),
    st.from_regex(r"[a-zé9][a-z0-9ø._+'-]{0,20}@([a-zü0-9]{1,9}\.){1,3}[a-z]{4,6}", fullmatch=True),
    AFTER,
)
def test_an_email_address_is_wholly_covered(encode, before, address, after):
    assert_covered("email", encode, before, address, after)


@quick
@given(
    st.sampled_from([str, quote, quote_plus]),
    st.sampled_from(WORDS),
    st.from_regex(r"(\+31 ?|0031 ?|0)[1-9][ -]?([0-9]{2} ?){3}[0-9]{2}", fullmatch=True),
    st.sampled_from(["", ".", " then", ", 12", "\n249.00"]),
)
def test_a_phone_number_is_wholly_covered(encode, before, number, after):
    assert_covered("phone", encode, before, number, after)


@quick
@given(st.integers(10**12, 2 * 10**12 - 1), st.sampled_from([0, 3, 6]).flatmap(figures))
def test_a_timestamp_is_left_alone(milliseconds, finer):
    assert find(f'{{"at": {milliseconds}{finer}}}', KINDS) == []


@quick
@given(st.integers(13, 19).flatmap(figures), figures(9))
def test_the_checks_agree_with_stdnum(long, nine):
    for last in digits:
        assert cards.passes_luhn((long + last).encode()) == luhn.is_valid(long + last)
        number = nine[:8] + last
        assert identities.is_bsn(number.encode()) == bsn.is_valid(number)
        assert identities.is_ssn(number.encode()) == ssn.is_valid(number)


PIECES = ["4111", "1111 ", "06", "+", "%", "%25", "20", "\\", "x", "u00", "a0", "&", "#", ";", "@"]


@quick
@given(st.lists(st.sampled_from([*PIECES, "b.nl", "ssn"]) | st.characters(), max_size=60))
def test_spans_are_in_order_apart_and_never_empty(pieces):
    text = "".join(pieces)
    spans = find(text, KINDS, ["1 ?4*"])
    assert all(0 <= span.start < span.end <= len(text) for span in spans)
    assert all(one.end <= other.start for one, other in pairwise(spans))
