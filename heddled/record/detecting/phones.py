"""Phone numbers. They have no checksum, so their form or a word before them has to tell."""

import re

from heddled.record.detecting.reading import Places, Reading

_GAP = r"(?:[ .()/-]{0,3}+|\+)"
_DIGIT = rf"(?:{_GAP}\d)"
_WRAPPED_DIGIT = r"(?:[ \n.()/-]{0,4}+\d)"
# A number stops short of the next one, or the rest of that would be too short to find.
_LAST_DIGIT = rf"(?:(?![ /-]{{1,3}}\(?0{_DIGIT}{{8}}){_DIGIT})"
_END = r"(?!\d|:\d\d)"
# What follows the first digit of something that is not a phone number.
_LOOKS_ALIKE = "|".join(
    (
        r"\d?[./ -]\d\d?[./ -](?:19|20)\d\d\b",  # 08-01-2027
        r"\d?[./-]\d\d?[./-]\d\d(?![\d./-])",  # 08-01-27
        r"\d{3}[./-]\d\d[./-]\d\d(?![\d./-])",  # 2027-01-08
        r"\d?\.\d\d ?- ?\d\d\.\d\d",  # 09.00-17.30
        r"\d{0,2}(?:\.\d{1,3}){3}(?![\d.]\d|\d)",  # An IP address.
        r"\d*+\.\d\d?(?![\d.-]\d|\d)",  # An amount.
    )
)

_INTERNATIONAL = re.compile(
    (
        r"\+(?<![a-z\d]\+)(?:\(| (?=\d\d?[ (]))?[1-9]"
        rf"(?!\d*+\.\d{{1,8}}+(?![\d. -]\d|\d)|\d{{0,2}}\.\d{{3}}\.\d{{3}}(?!\.?\d))"
        rf"(?:{_DIGIT}{{7}}{_LAST_DIGIT}{{0,8}}|{_WRAPPED_DIGIT}{{9,12}}){_END}"
    ).encode()
)
_FROM_ZERO = re.compile(
    (
        r"0(?<![a-z0-9#]0)(?=0?[1-9])(?<!\d[.:]0)(?<![a-z\d]-0)(?<!\d/0(?=\d/))"
        r"(?<!\d 0(?=\d\d \d{3} \d{3}\b))"  # 1 050 000 000
        rf"(?=[\d .()/+-]{{8}})(?!{_LOOKS_ALIKE}|\d{{3}}[ .-]\d{{4}}[ .-]\d{{4}}\b)"
        rf"(?:0\d{_DIGIT}{{8}}{_LAST_DIGIT}{{0,5}}"  # 0031 6 12345678
        rf"|\d{{9,10}}|\d{{5}}{_DIGIT}{{4,5}}"  # 0612345678
        rf"|(?=\d{{1,4}}[ .()/+-]){_DIGIT}{{8}}{_LAST_DIGIT}{{0,3}}"  # 06-12 34 56 78
        rf"){_END}(?![a-z]{{1,3}}\d|-[a-f\d]{{4}}-)"
    ).encode()
)
# On the shape: 415-555-0123 and (415) 555-0123.
_NORTH_AMERICAN = re.compile(
    rb"100(?<![a-z]...)(?:(?<=\(...)\) ?100[ .-]?[01]000|(?<![a-z]-...)[ .+-]100[ .+-]1000)(?!0)"
)
_AFTER_A_NAME = (
    r"(?:[ _-]?(?:number|nummer|nr|no))?(?: (?:me|us|mij|ons))?(?: (?:is|on|at|op))?[^a-z\d]{0,8}+"
    rf"(\d(?!{_LOOKS_ALIKE}){_DIGIT}{{6,14}}){_END}"
)
_NAMED = tuple(
    re.compile((name + _AFTER_A_NAME).encode())
    for name in (
        r"phone",
        r"tel(?<![a-z]tel)(?:efoo?n[eo]?)?",
        r"mobi(?:le?|el)",
        r"ll(?<=\bc[ae]ll)",
        r"fax",
        r"gsm",
        r"whatsapp",
    )
)
_OTHER_NUMBER = re.compile(
    rb"(?:invoice|order|factuur|rechnung|kvk|ref|reference|tracking)"
    rb"(?:[ _]?(?:number|nummer|nr|no|id))?[ .:#=\"']{0,4}\Z|\b(?:inv|po)[ -]\Z"
)


def find(reading: Reading) -> Places:
    plain = reading.plain
    for match in _INTERNATIONAL.finditer(plain):
        yield _with_bracket(plain, *match.span())
    for match in (*_FROM_ZERO.finditer(plain), *_NORTH_AMERICAN.finditer(reading.shape)):
        start, end = match.span()
        if not _OTHER_NUMBER.search(plain, max(0, start - 20), start):
            yield _with_bracket(plain, start, end)
    for name in _NAMED:
        for match in name.finditer(plain):
            yield _with_bracket(plain, *match.span(1))


def _with_bracket(plain: bytes, start: int, end: int) -> tuple[int, int]:
    opens_before = plain[start - 1 : start] == b"(" and b")" in plain[start:end]
    return start - opens_before, end
