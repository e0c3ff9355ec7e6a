"""Payment cards: an issuer's prefix, a length that this issuer uses, and the Luhn check."""

import re

from heddled.record.detecting.reading import GAP, GAPS, WIDEST_GAP, Places, Reading

# From and to which first four digits, and the lengths. Nothing starts with 1, as timestamps do.
_ISSUERS = (
    (2200, 2205, (16, 17, 18, 19)),  # Mir, Borica
    (2221, 2720, (16,)),  # Mastercard
    (3000, 3059, (14, 16, 17, 18, 19)),  # Diners Club
    (3095, 3095, (14, 16, 17, 18, 19)),
    (3600, 3699, (14, 15, 16, 17, 18, 19)),
    (3800, 3999, (14, 16, 17, 18, 19)),
    (3400, 3499, (15,)),  # American Express
    (3700, 3799, (15,)),
    (3528, 3589, (16, 17, 18, 19)),  # JCB
    (4000, 4999, (13, 16, 19)),  # Visa
    (5100, 5599, (16,)),  # Mastercard
    (5000, 5099, (13, 14, 15, 16, 17, 18, 19)),  # Maestro, Dankort, Elo, Verve
    (5600, 5899, (13, 14, 15, 16, 17, 18, 19)),
    (6000, 6999, (16, 17, 18, 19)),  # Discover, UnionPay, RuPay, Maestro, Bancontact
    (8100, 8171, (16, 17, 18, 19)),  # UnionPay
    (8600, 8600, (16,)),  # UzCard
    (9792, 9792, (16,)),  # Troy
    (9860, 9860, (16,)),  # Humo
)
_LENGTHS = {
    b"%d" % prefix: lengths for low, high, lengths in _ISSUERS for prefix in range(low, high + 1)
}
_DOUBLED = bytes.maketrans(b"0123456789", b"0246813579")

_GAP = rb" {1,%d}+" % WIDEST_GAP
_UNBROKEN = re.compile(b"0" * 13 + b"0*")
_GROUPED_RUN = re.compile(rb"0 [ 0]{11,}")
# Among other numbers, only groups that a card is printed or typed in: 4-4-4-4, 4-6-5, 8-8, 6-13.
_FIRST_GROUPS = re.compile(
    rb"[2-689](?<![0-9].)(?=([0-9]{3,11}+(?:%s{1,%d}+[0-9]{3,13}+(?![0-9])){1,4}+))"
    % (GAP, WIDEST_GAP)
)
_FRACTION = re.compile(rb"(?<![0-9/.-])[0-9]{1,2}\.\Z")
_EXPIRY_AND_CODE = re.compile(rb"(?:(?:0[1-9]|1[0-2])[2-4][0-9])?(?:[0-9]{3})?")

# On the shape: a number that stands alone may be grouped in any way, down to single digits.
_ALONE = re.compile(rb"0(?<!00)(?<!0 0)(?<!0  0)(?: {0,%d}+0){12,18}+(?! {0,2}0)" % WIDEST_GAP)
_DECIMAL = re.compile(rb"(?![0-9]{8}\.[0-9]{8}\Z)[0-9]+\.[0-9]+")
_DATE = re.compile(rb"[0-9]{1,2}([.-])[0-9]{1,2}\1[0-9]{4} |(?:[0-9]{1,3}\.){3}[0-9]{1,3}\b")
_GROUP = re.compile(rb"[0-9]+")


def find(reading: Reading) -> Places:
    yield from _unbroken(reading)
    yield from _in_usual_groups(reading)
    yield from _alone(reading)


def is_card(number: bytes) -> bool:
    return len(number) in _LENGTHS.get(number[:4], ()) and passes_luhn(number)


def passes_luhn(number: bytes) -> bool:
    total = sum(number[::-2] + number[-2::-2].translate(_DOUBLED))
    return (total - ord("0") * len(number)) % 10 == 0


def _unbroken(reading: Reading) -> Places:
    plain = reading.plain
    for match in _UNBROKEN.finditer(reading.shape):
        start, end = match.span()
        if plain[start : start + 4] not in _LENGTHS:
            continue
        number = plain[start:end]
        if (is_card(number) or (end - start > 18 and _is_card_and_more(number))) and not (
            _FRACTION.search(plain, max(0, start - 3), start)
        ):
            yield start, end


def _is_card_and_more(number: bytes) -> bool:
    """A card typed straight into its expiry date, its security code or a second card."""
    return any(
        (_EXPIRY_AND_CODE.fullmatch(number, cut) or is_card(number[cut:])) and is_card(number[:cut])
        for cut in (16, 15)
    )


def _in_usual_groups(reading: Reading) -> Places:
    plain = reading.plain
    for match in _FIRST_GROUPS.finditer(plain):
        start = match.start()
        if lengths := _LENGTHS.get(plain[start : start + 4]):
            number = b""
            for group in _GROUP.finditer(plain, start, match.end(1)):
                number += group[0]
                if (
                    len(number) in lengths
                    and passes_luhn(number)
                    and not _DECIMAL.fullmatch(plain, start, group.end())
                ):
                    yield start, group.end()


def _alone(reading: Reading) -> Places:
    for match in _ALONE.finditer(reading.shape):
        written = reading.plain[match.start() : match.end()]
        if (
            is_card(written.translate(None, GAPS))
            and not written.isdigit()
            and not (_DECIMAL.fullmatch(written) or _DATE.match(written))
        ):
            yield match.span()
